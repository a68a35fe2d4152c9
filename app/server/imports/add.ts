import { randomUUID } from "node:crypto";
import { TransactionRollbackError } from "drizzle-orm";
import { claimBatch, recordMerges, type WaitingBatch } from "../../../db/content/imports/batches.js";
import { addMembers, findUntouched } from "../../../db/content/imports/members.js";
import { readSpellings } from "../../../db/content/known-tags.js";
import { relabel } from "../../../db/content/relabel.js";
import type { Entry, Remark } from "../../../db/content/schema/imports.js";
import { addContents, findSources, isSourceTaken } from "../../../db/content/sources.js";
import { database, startItems, type Write } from "../../../trigger/index.js";
import { firstStepOfLink } from "../items/first-step.js";
import { ownColumns } from "../items/labels.js";
import { untrash } from "../items/trash.js";
import { describeMerge, mergeEntry, type OwnLabels } from "./merge.js";

/** The first entry of each link that is not saved yet, and by link the entries that are merged into an item. */
function sortOut(entries: Entry[], known: Map<string | null, unknown>) {
  const fresh: (Entry & { id: string })[] = [];
  const duplicates = new Map<string | null, Entry[]>([...known.keys()].map((key) => [key, []]));
  for (const entry of entries) {
    const others = duplicates.get(entry.sourceKey);
    if (others) others.push(entry);
    else {
      fresh.push({ ...entry, id: randomUUID() });
      duplicates.set(entry.sourceKey, []);
    }
  }
  return { fresh, duplicates };
}

/** Turns a batch into items, in one transaction with the import's counts. Having lost a race, it changes nothing. */
export async function addBatch({ importId, number, owner, entries: given }: WaitingBatch): Promise<void> {
  const allTags = given.flatMap(({ tags }) => tags);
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

  const write: Write = async (tx) => {
    const counts = { added: fresh.length, duplicates: entries.length - fresh.length };
    if (!(await claimBatch(tx, { importId, number }, counts))) tx.rollback();

    const shared = await findUntouched(tx, knownIds);
    // One has been deleted meanwhile, so its row is no duplicate after all.
    if ((await relabel(tx, knownIds, withDuplicates)) < knownIds.length) tx.rollback();
    const contents = fresh.map(({ id, url, sourceKey, tagsAreEdited = false, ...labels }) =>
      withDuplicates({ itemId: id, owner, url, sourceKey, tagsAreEdited, ...ownColumns(labels) }),
    );
    if (contents.length > 0) await addContents(tx, contents);
    await addMembers(tx, importId, { added: fresh.map(({ id }) => id), shared });
    const merged = entries.flatMap((entry) => remarks.get(entry) ?? []);
    if (merged.length > 0) await recordMerges(tx, { importId, number }, merged);
  };

  const items = fresh.map(({ id, url, savedAt }) => ({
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
