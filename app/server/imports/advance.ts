// Adding and cancelling go a batch at a time, from what the database says is left. So any process can carry on.
import { nextBatch, type WaitingBatch } from "../../../db/content/imports/batches.js";
import { chooseLeftovers, listUnprocessed } from "../../../db/content/imports/members.js";
import { finishAdding, finishCancelling, listUnfinished } from "../../../db/content/imports/phases.js";
import { findImport } from "../../../db/content/imports/reads.js";
import { deleteAbandonedImports } from "../../../db/content/imports/stage.js";
import { database, deleteItems } from "../../../trigger/index.js";
import { addBatch } from "./add.js";

const underWay = new Map<string, Promise<void>>();

async function removeLeftovers(id: string, signal?: AbortSignal): Promise<void> {
  for await (const itemIds of listUnprocessed(database(), id)) {
    if (signal?.aborted) return;
    if (itemIds.length > 0) await deleteItems(itemIds, { status: "processing", only: chooseLeftovers });
  }
  await finishCancelling(database(), id);
}

/** A batch that has been claimed, and is being written. */
type Writing = { batch: WaitingBatch; finished: Promise<void> };

/** Resolves as soon as the batch has been claimed, or to undefined if it could not be. */
function begin(batch: WaitingBatch, before: WaitingBatch | undefined): Promise<Writing | undefined> {
  return new Promise((resolve, reject) => {
    const finished: Promise<void> = addBatch(batch, { before, onClaimed: () => resolve({ batch, finished }) });
    finished.then(() => resolve(undefined), reject);
  });
}

function sharesLinks(one: WaitingBatch, other: WaitingBatch): boolean {
  const keys = new Set(one.entries.map(({ sourceKey }) => sourceKey));
  return other.entries.some(({ sourceKey }) => keys.has(sourceKey));
}

/** While one batch writes its contents, the next starts its items. They still commit in the file's order. */
async function addBatches(id: string, signal?: AbortSignal): Promise<void> {
  let writing: Writing | undefined;
  try {
    while (!signal?.aborted) {
      const before: Writing | undefined = writing;
      const batch = await nextBatch(database(), id, before?.batch.number);
      if (!batch && !before) return;
      // The next would not find the items that it must merge into. It is read again, as is one that has lost a race.
      writing = !batch || (before && sharesLinks(before.batch, batch)) ? undefined : await begin(batch, before?.batch);
      await before?.finished;
    }
  } finally {
    await writing?.finished;
  }
}

async function advance(id: string, signal?: AbortSignal): Promise<void> {
  await addBatches(id, signal);
  if (signal?.aborted) return;
  await finishAdding(database(), id);
  if ((await findImport(database(), id))?.phase === "cancelling") await removeLeftovers(id, signal);
}

/** Resolves once the import's rows are all added or, if it has been cancelled, its leftovers are all removed. */
export function advanceImport(id: string, signal?: AbortSignal): Promise<void> {
  // After the work that is under way, which may have looked at the import just before a cancel.
  const work = Promise.allSettled([underWay.get(id)])
    .then(() => advance(id, signal))
    .finally(() => underWay.get(id) === work && underWay.delete(id));
  underWay.set(id, work);
  return work;
}

/** Carries on with imports that a restart or an outage has interrupted. */
export async function resumeImports(signal: AbortSignal): Promise<void> {
  const unfinished = await listUnfinished(database());
  if (unfinished.some(({ phase }) => phase === "reading")) await deleteAbandonedImports(database());
  const interrupted = unfinished.filter(({ id, phase }) => phase !== "reading" && !underWay.has(id));
  await Promise.all(interrupted.map(({ id }) => advanceImport(id, signal)));
}
