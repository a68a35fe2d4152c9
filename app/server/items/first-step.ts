// The step at which work on an item starts. It is made from the item's link or file, because the ledger may keep no input.
import type { Kind } from "../../../db/content/facts.js";
import type { StoredFile } from "../../../db/content/files.js";
import type { ItemState, Original } from "../../../db/content/item-state.js";
import { WORD } from "../../../trigger/extract/files/file-type.js";
import type { StepSpec } from "../../../trigger/index.js";
import {
  analyzeDocument,
  analyzeImage,
  classifyUrl,
  fetching,
  readFile,
  readPage,
} from "../../../trigger/tasks/steps.js";

type File = Pick<StoredFile, "id"> & Partial<Pick<StoredFile, "name" | "mediaType" | "pageList">>;
type PageOptions = { forcedKind?: Kind | null; keepAnyway?: boolean; offline?: boolean };

export function firstStepOfLink(url: string, forcedKind?: Kind | null): StepSpec {
  return classifyUrl.with({ url, forcedKind: forcedKind ?? undefined }, fetching(url));
}

/** The bytes decide. A file of no known kind goes to the task that its name suggests, which says what is wrong with it. */
export function firstStepOfFile(file: File, { forcedKind, ...options }: PageOptions = {}): StepSpec {
  const { id: fileId, name, mediaType, pageList } = file;
  if (pageList) return readPage.with({ fileId, forcedKind: forcedKind ?? undefined, ...options });
  if (mediaType?.startsWith("image/")) return analyzeImage.with({ fileId });
  if (mediaType === "application/pdf" || (mediaType !== WORD.mediaType && /\.pdf$/i.test(name ?? "")))
    return analyzeDocument.with({ fileId });
  return readFile.with({ fileId, offline: options.offline });
}

/** A page that has been published, or that the user wants kept, is not judged again. */
export function firstStepOfOriginal(original: Original, { forcedKind }: ItemState, offline?: boolean): StepSpec {
  const keepAnyway = original.version !== null || original.verdict === "kept";
  return firstStepOfFile(original, { forcedKind, keepAnyway, offline });
}

/** Reprocessing is of what the item shows: the user's file, or else its link. */
export function reprocessingStepOf(item: ItemState): StepSpec | undefined {
  const { url, forcedKind, original } = item;
  if (original?.isUpload) return firstStepOfOriginal(original, item);
  return url ? firstStepOfLink(url, forcedKind) : undefined;
}

/** Starts an item over: from the file that the user last gave it, or else as reprocessing would. */
export function firstStepOf(item: ItemState): StepSpec | undefined {
  const upload = item.unpublished.find(({ isUpload }) => isUpload);
  return upload ? firstStepOfOriginal(upload, item) : reprocessingStepOf(item);
}
