import { createHash, randomUUID } from "node:crypto";
import { attachFile } from "../../db/content/files.js";
import { changeContent, type Labels } from "../../db/content/labels.js";
import { addContents, findSources, isSourceTaken, type NewContent } from "../../db/content/sources.js";
import type { ParsedLink } from "../../trigger/content/link.js";
import {
  claimFailedRetry,
  database,
  expediteItem,
  getItem,
  type Info,
  type NewItem,
  restartItem,
  startItem,
  type Write,
} from "../../trigger/index.js";
import { firstStepOfFile, firstStepOfLink } from "./first-step.js";
import { mergeLabels, type OwnLabels, ownColumns } from "./labels.js";
import type { Upload } from "./upload.js";

export type Link = Extract<ParsedLink, { ok: true }>;
export type SaveOptions = OwnLabels & { info?: Info; bulk?: boolean };
export type Saved = { id: string; isNew: boolean };

/** A key may be 8 KB long, which is more than an index takes. */
export const sourceKeyOf = (link: Link): string => `link:${createHash("sha256").update(link.key).digest("base64url")}`;

export function saveLink(link: Link, options: SaveOptions): Promise<Saved> {
  return save({ sourceKey: sourceKeyOf(link), url: link.url }, firstStepOfLink(link.url), options);
}

export function saveFile(upload: Upload, options: SaveOptions): Promise<Saved> {
  const source = { sourceKey: upload.sourceKey, fileName: upload.name, kind: upload.kind };
  return save(source, firstStepOfFile(upload), options, (itemId) => (tx) => attachFile(tx, upload, itemId, "original"));
}

async function save(
  source: Omit<NewContent, "itemId" | "ownTags">,
  step: NewItem["step"],
  options: SaveOptions,
  keepFile?: (itemId: string) => Write,
): Promise<Saved> {
  const id = randomUUID();
  const { info, bulk } = options;
  for (;;) {
    const [known] = (await findSources(database(), [source.sourceKey])).values();
    if (known) return saveAgain(known, source.url, options);
    try {
      const write: Write = async (tx) => {
        await addContents(tx, [{ ...source, ...ownColumns(options), itemId: id }]);
        await keepFile?.(id)(tx);
      };
      await startItem({ id, step, info }, { bulk, write });
      return { id, isNew: true };
    } catch (error) {
      if (!isSourceTaken(error)) throw error;
    }
  }
}

/** The user wants this item: if it has failed it is retried, and if it waits in an import it goes ahead. */
async function saveAgain(known: Labels, url: string | null | undefined, options: SaveOptions): Promise<Saved> {
  const { itemId } = known;
  if (options.title || options.tags?.length || options.note) {
    await database().transaction((tx) => changeContent(tx, itemId, (current) => mergeLabels(current, options)));
  }
  if (url && (await mendsPassword(known, url))) {
    const write: Write = (tx) => changeContent(tx, itemId, () => ({ url }));
    await restartItem(itemId, { step: firstStepOfLink(url, known.forcedKind ?? undefined), write });
  } else if (!(await claimFailedRetry(itemId)) && !options.bulk) await expediteItem(itemId);
  return { id: itemId, isNew: false };
}

/** A password is no part of a link's identity, and a Retry would send the wrong one again. */
async function mendsPassword({ itemId, url: old, fileName }: Labels, url: string): Promise<boolean> {
  const { password } = new URL(url);
  if (!old || fileName || !password || password === new URL(old).password) return false;
  return (await getItem(itemId))?.status === "failed";
}
