import { randomUUID } from "node:crypto";
import { TransactionRollbackError } from "drizzle-orm";
import { claimBatch, type WaitingBatch } from "../../db/content/imports/batches.js";
import { addMembers, findUntouched } from "../../db/content/imports/members.js";
import { relabel } from "../../db/content/imports/relabel.js";
import type { Entry } from "../../db/content/schema/imports.js";
import { addContents, findSources, isSourceTaken } from "../../db/content/sources.js";
import { takeFromTrash } from "../../db/content/trash.js";
import { database, startItems, type Write } from "../../trigger/index.js";
import { firstStepOfLink } from "../items/first-step.js";
import { mergeLabels, ownColumns } from "../items/labels.js";
import { linkKeyOf } from "../items/link-key.js";

/** One entry for each link, with what its repeats add. */
function withoutRepeats(entries: Entry[]): Map<string | null, Entry> {
  const links = new Map<string | null, Entry>();
  for (const entry of entries) {
    const { title, tags = [], note, ...first } = links.get(entry.sourceKey) ?? {};
    const labels = { title: title ?? entry.title, tags: [...tags, ...entry.tags], note: note ?? entry.note };
    links.set(entry.sourceKey, { ...entry, ...first, ...labels });
  }
  return links;
}

/** Turns a batch into items, in one transaction with the import's counts. Having lost a race, it changes nothing. */
export async function addBatch({ importId, number, entries: staged }: WaitingBatch): Promise<void> {
  // The batch may have waited through an upgrade that changed which links are the same.
  const entries = staged.map((entry) => ({ ...entry, sourceKey: linkKeyOf(entry.url) }));
  const links = withoutRepeats(entries);
  const known = await findSources(database(), [...new Set(entries.map(({ sourceKey }) => sourceKey))]);
  const fresh = [...links.values()].flatMap((entry) =>
    known.has(entry.sourceKey) ? [] : { ...entry, id: randomUUID() },
  );
  const knownIds = [...known.values()].map(({ itemId }) => itemId);

  const write: Write = async (tx) => {
    const counts = { added: fresh.length, duplicates: entries.length - fresh.length };
    if (!(await claimBatch(tx, { importId, number }, counts))) tx.rollback();

    await takeFromTrash(tx, knownIds);
    const untouched = await findUntouched(tx, knownIds);
    const found = await relabel(tx, knownIds, (current) => mergeLabels(current, links.get(current.sourceKey) ?? {}));
    // One has been deleted meanwhile, so its row is no duplicate after all.
    if (found < knownIds.length) tx.rollback();
    if (fresh.length > 0) {
      await addContents(
        tx,
        fresh.map(({ id, url, sourceKey, ...labels }) => ({ itemId: id, url, sourceKey, ...ownColumns(labels) })),
      );
    }
    await addMembers(tx, importId, [...fresh.map(({ id }) => id), ...untouched]);
  };

  const items = fresh.map(({ id, url, savedAt }) => ({
    id,
    step: firstStepOfLink(url),
    createdAt: savedAt ? new Date(savedAt) : undefined,
  }));
  try {
    await (items.length > 0 ? startItems(items, { bulk: true, write }) : database().transaction(write));
  } catch (error) {
    if (!(error instanceof TransactionRollbackError) && !isSourceTaken(error)) throw error;
  }
}
