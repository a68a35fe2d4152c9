import { expireTrash, findExpired, listTrash, takeFromTrash } from "../../db/content/trash.js";
import {
  type BulkOptions,
  database,
  deleteItem,
  deleteItems,
  dismiss,
  reprocess,
  requeue,
  type Skipped,
} from "../../trigger/index.js";
import { firstStepsOf } from "./change.js";

/** Few enough that deleting their files keeps nobody waiting. */
const BATCH = 20;

/** False if the item's time in the trash had ended. It is then deleted now, so that its link can be saved anew. */
export async function untrash(itemId: string): Promise<boolean> {
  await takeFromTrash(database(), [itemId]);
  if ((await findExpired(database(), 1, itemId)).length === 0) return true;
  await deleteItem(itemId);
  return false;
}

/** Deletes the items whose time in the trash has ended, and returns how many. */
export async function deleteExpired(): Promise<number> {
  let count = 0;
  for (;;) {
    const expired = await findExpired(database(), BATCH);
    if (expired.length === 0) return count;
    count += (await deleteItems(expired)).length;
  }
}

export async function emptyTrash(): Promise<number> {
  await expireTrash(database());
  return deleteExpired();
}

/** The ledger knows nothing of the trash. So a dry run says what a selection takes, and the trash is left out of that. */
async function outsideTrash(
  selection: BulkOptions,
  dryRun: (selection: BulkOptions) => Promise<{ taken: string[]; skipped: Skipped[] }>,
): Promise<{ selection: BulkOptions; skipped: Skipped[] }> {
  const trashed = new Set(await listTrash(database()));
  if (trashed.size === 0) return { selection, skipped: [] };
  const { taken, skipped } = await dryRun({ ...selection, dryRun: true });
  const named = selection.itemIds ?? [...taken, ...skipped.map(({ id }) => id)];
  return {
    selection: { ...selection, itemIds: named.filter((id) => !trashed.has(id)) },
    skipped: (selection.itemIds ?? [])
      .filter((id) => trashed.has(id))
      .map((id) => ({ id, why: "It is in the trash." })),
  };
}

export async function requeueOutsideTrash(given: BulkOptions) {
  const { selection, skipped } = await outsideTrash(given, async (dry) => {
    const { requeued: taken, ...rest } = await requeue({ ...dry, steps: firstStepsOf });
    return { taken, ...rest };
  });
  const done = await requeue({ ...selection, steps: firstStepsOf });
  return { ...done, skipped: [...done.skipped, ...skipped] };
}

export async function dismissOutsideTrash(given: BulkOptions) {
  const { selection, skipped } = await outsideTrash(given, async (dry) => {
    const { dismissed: taken, ...rest } = await dismiss(dry);
    return { taken, ...rest };
  });
  const done = await dismiss(selection);
  return { ...done, skipped: [...done.skipped, ...skipped] };
}

export async function reprocessOutsideTrash(given: BulkOptions) {
  const { selection, skipped } = await outsideTrash(given, async (dry) => {
    const { reprocessed: taken, ...rest } = await reprocess(dry);
    return { taken, ...rest };
  });
  const done = await reprocess({ ...selection, steps: firstStepsOf });
  return { ...done, skipped: [...done.skipped, ...skipped] };
}
