import { listFailedReplacements } from "../../../db/content/item-state.js";
import {
  emptyFilesOf,
  expireIfLarge,
  expireTrash,
  findExpired,
  listTrash,
  putInTrash,
  takeFromTrash,
} from "../../../db/content/trash.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import {
  type BulkOptions,
  database,
  deleteItem,
  deleteItems,
  dismiss,
  requeue,
  type Skipped,
} from "../../../trigger/index.js";
import { firstStepsOf, reprocessMany } from "./start-again.js";

/** Few enough that deleting their files keeps nobody waiting. */
const BATCH = 20;

/** False if the item's time in the trash had ended. It is then deleted now, so that its link can be saved anew. */
export async function untrash(itemId: string): Promise<boolean> {
  await takeFromTrash(database(), [itemId]);
  if ((await findExpired(database(), 1, { itemId })).length === 0) return true;
  await deleteForGood(itemId);
  return false;
}

/**
 * False if there is no such item. A large one expires in the trash first, and then loses its files a part at a time. So
 * nobody is kept waiting, and if the server stops halfway, its upkeep does the rest.
 */
export async function deleteForGood(itemId: string): Promise<boolean> {
  // A full disk may refuse that row, and deleting is how users make room.
  const hasExpired = await expireIfLarge(database(), itemId).catch(() => false);
  if (hasExpired) await emptyFilesOf(database(), [itemId]);
  return (await deleteItem(itemId)) || hasExpired;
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
    await emptyFilesOf(database(), expired);
    count += (await deleteItems(expired)).length;
  }
}

export async function emptyTrash(scope: Scope): Promise<number> {
  await expireTrash(database(), scope);
  return deleteExpired(scope);
}

/** The items that a bulk action leaves alone, each with the reason. */
type LeftOut = (scope: Scope) => Promise<Skipped[]>;

const inTrash: LeftOut = async (scope) =>
  (await listTrash(database(), scope)).map((id) => ({ id, why: "It is in the trash." }));

/** A re-run would supersede the replacement's failure, and so take it out of Failures unseen. */
const withFailedReplacement: LeftOut = async (scope) =>
  (await listFailedReplacements(database(), scope)).map((id) => ({
    id,
    why: "Its replacement has not been read yet.",
  }));

/** The ledger knows nothing of the trash or of files. So a dry run says what a selection takes, and items are left out of that. */
function leavingOut<Done extends string>(
  { silently, reported }: { silently: LeftOut; reported?: LeftOut },
  done: Done,
  act: (selection: BulkOptions) => Promise<Record<Done, string[]> & { skipped: Skipped[] }>,
): typeof act {
  return async (selection) => {
    const [hidden, shown] = [await silently(selection), (await reported?.(selection)) ?? []];
    const leftOut = new Map([...shown, ...hidden].map((one) => [one.id, one]));
    if (leftOut.size === 0) return act(selection);
    const dry = await act({ ...selection, dryRun: true });
    const named = selection.itemIds ?? [...dry[done], ...dry.skipped.map(({ id }) => id)];
    const outcome = await act({ ...selection, itemIds: named.filter((id) => !leftOut.has(id)) });
    // An item that was asked for by its id is always accounted for.
    const unsaid = new Set(selection.itemIds ? [] : hidden.map(({ id }) => id));
    const skipped = named.flatMap((id) => (unsaid.has(id) ? [] : (leftOut.get(id) ?? [])));
    return { ...outcome, skipped: [...outcome.skipped, ...skipped] };
  };
}

export const requeueOutsideTrash = leavingOut({ silently: inTrash }, "requeued", (given) =>
  requeue({ ...given, steps: (ids) => firstStepsOf(database(), ids) }),
);
export const reprocessOutsideTrash = leavingOut(
  { silently: inTrash, reported: withFailedReplacement },
  "reprocessed",
  reprocessMany,
);
export const dismissOutsideTrash = leavingOut({ silently: inTrash }, "dismissed", dismiss);
