// The step at which work on an item starts. It is made from the item's link or file, because the ledger may keep no input.
import type { Kind } from "../../../db/content/facts.js";
import type { StoredFile } from "../../../db/content/files.js";
import type { Sources } from "../../../db/content/sources.js";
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

/** Starts an item over: from the file that the user last gave it, or else from its link. */
export function firstStepOf(sources: Sources): StepSpec | undefined {
  const { url, forcedKind, hasBeenRead, original, replacement, refused } = sources;
  const upload = [replacement, refused, original].find((file) => file?.isUpload);
  if (upload) return firstStepOfFile(upload, { forcedKind, keepAnyway: hasBeenRead && upload === original });
  return url ? firstStepOfLink(url, forcedKind) : undefined;
}

/** Reprocessing is of what the item shows, and not of a replacement that could not be read. */
export const reprocessingStepOf = (sources: Sources): StepSpec | undefined =>
  firstStepOf({ ...sources, replacement: undefined, refused: undefined });
