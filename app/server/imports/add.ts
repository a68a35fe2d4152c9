import { TransactionRollbackError } from "drizzle-orm";
import { claimBatch, recordMerges, type WaitingBatch } from "../../../db/content/imports/batches.js";
import { neighbouringIds } from "../../../db/content/imports/item-ids.js";
import { addMembers, findUntouched } from "../../../db/content/imports/members.js";
import { readSpellings } from "../../../db/content/known-tags.js";
import { relabel } from "../../../db/content/relabel.js";
import type { Entry, Remark } from "../../../db/content/schema/imports.js";
import { findSources, isSourceTaken, prepareContents } from "../../../db/content/sources.js";
import { database, startItems, type Write } from "../../../trigger/index.js";
import { firstStepOfLink } from "../items/first-step.js";
import { ownColumns } from "../items/labels.js";
import { untrash } from "../items/trash.js";
import { describeMerge, mergeEntry, type OwnLabels } from "./merge.js";

/** The first entry of each link that is not saved yet, and by link the entries that are merged into an item. */
function sortOut(entries: Entry[], known: Map<string | null, unknown>) {
  const newId = neighbouringIds();
  const fresh: { id: string; entry: Entry }[] = [];
  const duplicates = new Map<string | null, Entry[]>([...known.keys()].map((key) => [key, []]));
  for (const entry of entries) {
    const others = duplicates.get(entry.sourceKey);
    if (others) others.push(entry);
    else {
      fresh.push({ id: newId(), entry });
      duplicates.set(entry.sourceKey, []);
    }
  }
  return { fresh, duplicates };
}

type Order = {
  /** The batch before it, which may not have committed yet. It must have none of the same links. */
  before: WaitingBatch | undefined;
  /** Told once no other batch can come before this one. */
  onClaimed: () => void;
};

/** Turns a batch into items, in one transaction with the import's counts. Having lost a race, it changes nothing. */
export async function addBatch(batch: WaitingBatch, { before, onClaimed }: Order): Promise<void> {
  const { importId, number, owner, entries: given } = batch;
  const allTags = [...new Set([...(before?.entries ?? []), ...given].flatMap(({ tags }) => tags))];
  const spell = await readSpellings(database(), allTags, owner);
  const entries = given.map((entry) => ({ ...entry, tags: entry.tags.map(spell) }));
  const known = await findSources(database(), owner, [...new Set(entries.map(({ sourceKey }) => sourceKey))]);
  // As when a link is saved again, its item leaves the trash.
  for (const { itemId, isTrashed } of known.values()) if (isTrashed) await untrash(itemId);
  const knownIds = [...known.values()].map(({ itemId }) => itemId);
  const { fresh, duplicates } = sortOut(entries, known);

  const remarks = new Map<Entry, Remark>();
  function withDuplicates<Labels extends OwnLabels & { sourceKey: string | null }>(labels: Labels): Labels {
    const own = duplicates.get(labels.sourceKey) ?? [];
    const merged = own.reduce(mergeEntry, labels);
    for (const entry of own) remarks.set(entry, describeMerge(entry, merged, known.get(entry.sourceKey)?.isTrashed));
    return merged;
  }

  // Not awaited here, so that the labels are indexed while the database starts the items.
  const addingContents = prepareContents(
    fresh.map(({ id, entry }) => {
      const { url, sourceKey, tagsAreEdited = false } = entry;
      return withDuplicates({ itemId: id, owner, url, sourceKey, tagsAreEdited, ...ownColumns(entry) });
    }),
  );
  addingContents.catch(() => {});

  const write: Write = async (tx) => {
    const counts = { added: fresh.length, duplicates: entries.length - fresh.length };
    if (!(await claimBatch(tx, { importId, number }, counts))) tx.rollback();
    onClaimed();

    const shared = await findUntouched(tx, knownIds);
    // One has been deleted meanwhile, so its row is no duplicate after all.
    if ((await relabel(tx, knownIds, withDuplicates)) < knownIds.length) tx.rollback();
    await (await addingContents)(tx);
    await addMembers(tx, importId, { added: fresh.map(({ id }) => id), shared });
    const merged = entries.flatMap((entry) => remarks.get(entry) ?? []);
    if (merged.length > 0) await recordMerges(tx, { importId, number }, merged);
  };

  const items = fresh.map(({ id, entry: { url, savedAt } }) => ({
    id,
    owner,
    step: firstStepOfLink(url),
    createdAt: savedAt ? new Date(savedAt) : undefined,
  }));
  try {
    await (items.length > 0 ? startItems(items, { bulk: true, write }) : database().transaction(write));
  } catch (error) {
    if (!(error instanceof TransactionRollbackError) && !isSourceTaken(error)) throw error;
  }
}
