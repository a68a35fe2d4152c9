import { randomUUID } from "node:crypto";
import type { NewFile } from "../../../db/content/files.js";
import { readSpellings } from "../../../db/content/known-tags.js";
import { changeContent, type Labels, tidyTags } from "../../../db/content/labels.js";
import { addUpload } from "../../../db/content/readings.js";
import { addContents, findSources, isSourceTaken, type NewContent } from "../../../db/content/sources.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import { DEFAULT_OWNER } from "../../../db/ledger/schema/items.js";
import type { ParsedLink } from "../../../trigger/extract/link.js";
import { database, expediteItem, type Info, type StepSpec, startItem, type Write } from "../../../trigger/index.js";
import { linkKeyOf } from "../../contract/link-key.js";
import { Refusal } from "../refusal.js";
import { replaceOriginal, retry } from "./change.js";
import { firstStepOfFile, firstStepOfLink } from "./first-step.js";
import { holdsNote, mergeLabels, NOTE_TOO_LONG, type OwnLabels, ownColumns } from "./labels.js";
import { startAt, withItem } from "./start-again.js";
import { untrash } from "./trash.js";
import { asOriginalOf, type Upload } from "./upload.js";

export type Link = Extract<ParsedLink, { ok: true }>;
export type SaveOptions = OwnLabels & Scope & { info?: Info; bulk?: boolean; leaveInTrash?: boolean };
export type Saved = { id: string; isNew: boolean; wasInTrash: boolean };

type Source = { content: Omit<NewContent, "itemId" | "ownTags">; host?: string; file?: NewFile };

export function saveLink({ url, host }: Link, options: SaveOptions): Promise<Saved> {
  const source = { content: { sourceKey: linkKeyOf(url), url }, host };
  return save(source, firstStepOfLink(url), options, (known) => resume(known, options, url));
}

export function saveFile(file: Upload, options: SaveOptions): Promise<Saved> {
  const source = { content: { sourceKey: file.digest, fileName: file.name, kind: file.kind }, file };
  return save(source, firstStepOfFile(file), options, (known) => resume(known, options));
}

/** Saves a link with what the user's browser found there, in place of fetching it. */
export function saveLinkWithFile({ url, host }: Link, upload: Upload, options: SaveOptions): Promise<Saved> {
  return asOriginalOf(url, upload, (file) => {
    const source = {
      content: { sourceKey: linkKeyOf(url), url, fileName: file.pageList ? null : file.name },
      host,
      file,
    };
    return save(source, firstStepOfFile(file), options, (known) => replaceOriginal(known.itemId, file));
  });
}

/** A try fails only if an item with this source was added or deleted during it. */
const MAX_TRIES = 5;

async function save(
  { content, host, file }: Source,
  step: StepSpec,
  options: SaveOptions,
  onKnown: (known: Labels) => Promise<void>,
): Promise<Saved> {
  const id = randomUUID();
  const { owner = DEFAULT_OWNER, info, bulk } = options;
  const tags = tidyTags(options.tags ?? []);
  const labels = { ...options, tags: tags.map(await readSpellings(database(), tags, owner)) };
  const write: Write = async (tx) => {
    await addContents(tx, [{ ...content, ...ownColumns(labels), itemId: id, owner }]);
    if (file) await addUpload(tx, id, file);
  };

  for (let tries = 1; ; tries++) {
    const [known] = (await findSources(database(), owner, [content.sourceKey])).values();
    if (known?.isTrashed && options.leaveInTrash)
      return { id: known.itemId, isNew: false, wasInTrash: known.isTrashed };
    if (known && (!known.isTrashed || (await untrash(known.itemId)))) {
      await addLabels(known.itemId, labels);
      // A folder that is added again and again must not retry its failures each time.
      if (!options.leaveInTrash) await onKnown(known);
      return { id: known.itemId, isNew: false, wasInTrash: known.isTrashed };
    }
    try {
      await startItem({ id, owner, step, host, info }, { bulk, write });
      return { id, isNew: true, wasInTrash: false };
    } catch (error) {
      if (!isSourceTaken(error) || tries === MAX_TRIES) throw error;
    }
  }
}

async function addLabels(itemId: string, given: OwnLabels): Promise<void> {
  if (!given.title && !given.tags?.length && !given.note && !given.date) return;
  await changeContent(database(), itemId, (current) => {
    const merged = mergeLabels(current, given);
    if (!holdsNote(merged.note, given.note)) throw new Refusal(400, "invalid_request", NOTE_TOO_LONG);
    return merged;
  });
}

/** The user wants this item: if it has failed it is retried, and if it waits in an import it goes ahead. */
async function resume(known: Labels, { bulk }: SaveOptions, url?: string): Promise<void> {
  const { itemId } = known;
  if (url && hasNewPassword(known, url) && (await mendPassword(itemId, url))) return;
  if (!(await retry(itemId)) && !bulk) await expediteItem(itemId);
}

function hasNewPassword({ url: old, fileName }: Pick<Labels, "url" | "fileName">, url: string): boolean {
  const { password } = new URL(url);
  return old !== null && !fileName && password !== "" && password !== new URL(old).password;
}

/** A password is no part of a link's identity, and a Retry would send the wrong one again. False unless the item has failed. */
function mendPassword(itemId: string, url: string): Promise<boolean> {
  return withItem(itemId, async (tx, item) => {
    if (item.status !== "failed" || !item.url || linkKeyOf(item.url) !== linkKeyOf(url)) return false;
    await changeContent(tx, itemId, () => ({ url }));
    await startAt(tx, item, firstStepOfLink(url, item.forcedKind));
    return true;
  });
}
