import { expireTrash, findExpired, listTrash, putInTrash, takeFromTrash } from "../../../db/content/trash.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import {
  type BulkOptions,
  database,
  deleteItem,
  deleteItems,
  dismiss,
  reprocess,
  requeue,
  type Skipped,
} from "../../../trigger/index.js";
import { firstStepsOf } from "./change.js";
import { reprocessingStepOf } from "./first-step.js";

/** Few enough that deleting their files keeps nobody waiting. */
const BATCH = 20;

/** False if the item's time in the trash had ended. It is then deleted now, so that its link can be saved anew. */
export async function untrash(itemId: string): Promise<boolean> {
  await takeFromTrash(database(), [itemId]);
  if ((await findExpired(database(), 1, { itemId })).length === 0) return true;
  await deleteItem(itemId);
  return false;
}

function skippedAmong(itemIds: string[], moved: string[], why: string): Skipped[] {
  const done = new Set(moved);
  return [...new Set(itemIds)].filter((id) => !done.has(id)).map((id) => ({ id, why }));
}

export async function trashItems(itemIds: string[], scope: Scope) {
  const trashed = await putInTrash(database(), itemIds, scope);
  return { trashed, skipped: skippedAmong(itemIds, trashed, "There is no such item outside the trash.") };
}

export async function untrashItems(itemIds: string[], scope: Scope) {
  const untrashed = await takeFromTrash(database(), itemIds, scope);
  return { untrashed, skipped: skippedAmong(itemIds, untrashed, "There is no such item in the trash.") };
}

/** Deletes the items whose time in the trash has ended, and returns how many. */
export async function deleteExpired(scope: Scope = {}): Promise<number> {
  let count = 0;
  for (;;) {
    const expired = await findExpired(database(), BATCH, scope);
    if (expired.length === 0) return count;
    count += (await deleteItems(expired)).length;
  }
}

export async function emptyTrash(scope: Scope): Promise<number> {
  await expireTrash(database(), scope);
  return deleteExpired(scope);
}

/** The ledger knows nothing of the trash. So a dry run says what a selection takes, and the trash is left out of that. */
function outsideTrash<Done extends string>(
  done: Done,
  act: (selection: BulkOptions) => Promise<Record<Done, string[]> & { skipped: Skipped[] }>,
): typeof act {
  return async (selection) => {
    const trashed = new Set(await listTrash(database(), selection));
    if (trashed.size === 0) return act(selection);
    const dry = await act({ ...selection, dryRun: true });
    const named = selection.itemIds ?? [...dry[done], ...dry.skipped.map(({ id }) => id)];
    const outcome = await act({ ...selection, itemIds: named.filter((id) => !trashed.has(id)) });
    const inTrash = selection.itemIds?.filter((id) => trashed.has(id)) ?? [];
    return { ...outcome, skipped: [...outcome.skipped, ...inTrash.map((id) => ({ id, why: "It is in the trash." }))] };
  };
}

export const requeueOutsideTrash = outsideTrash("requeued", (given) => requeue({ ...given, steps: firstStepsOf }));
export const reprocessOutsideTrash = outsideTrash("reprocessed", (given) =>
  reprocess({ ...given, steps: (ids) => firstStepsOf(ids, reprocessingStepOf) }),
);
export const dismissOutsideTrash = outsideTrash("dismissed", dismiss);
