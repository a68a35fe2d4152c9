import { findPrunable, pruneHistory } from "../../db/sweep/prune.js";
import { commit } from "./commit.js";
import { database } from "./connection.js";

const BATCH = 200;

/**
 * Deletes the events and closed steps of completed items once they are older than `days`. An item with a step that is
 * open, or that could still be requeued, keeps all of its history. Returns the number of items that it pruned.
 */
export async function prune({ days }: { days: number }): Promise<number> {
  if (!(days > 0 && Number.isFinite(days)))
    throw new RangeError(`The retention time must be a positive number of days, not ${days}.`);
  let pruned = 0;
  for (;;) {
    const itemIds = await findPrunable(database(), days, BATCH);
    if (itemIds.length > 0) pruned += await commit(itemIds, (t) => pruneHistory(t, days));
    if (itemIds.length < BATCH) return pruned;
  }
}
