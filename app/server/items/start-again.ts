// The one way in which work on an existing item starts again: lock the item, read its state, choose a step, start it.
// A step that was chosen before the lock could read a file that has been replaced since.
import { isDeepStrictEqual } from "node:util";
import type { Queryable } from "../../../db/connection/connect.js";
import { type ItemState, readStates } from "../../../db/content/item-state.js";
import { discardDrafts } from "../../../db/content/readings.js";
import {
  type BulkOptions,
  cancelReprocess,
  database,
  reprocess,
  reprocessItem,
  restartItem,
  type StepSpec,
  startBackgroundStep,
  type Transaction,
} from "../../../trigger/index.js";
import { withLockedItems } from "../../../trigger/server.js";
import { analyzeMediaCover } from "../../../trigger/tasks/steps.js";
import { Refusal } from "../refusal.js";
import { firstStepOf, reprocessingStepOf } from "./first-step.js";

export const conflict = (message: string) => new Refusal(409, "conflict", message);

export async function stateOf(db: Queryable, itemId: string): Promise<ItemState> {
  const [item] = await readStates(db, [itemId]);
  if (!item) throw new Refusal(404, "not_found", "The item has been deleted.");
  return item;
}

/** Gives `act` the item's state, which stays true until `act` ends. If it throws, nothing that it did is kept. */
export function withItem<Result>(
  itemId: string,
  act: (tx: Transaction, item: ItemState) => Promise<Result>,
): Promise<Result> {
  return withLockedItems([itemId], {}, async (tx) => act(tx, await stateOf(tx, itemId)));
}

/** The same for an action that an application's own items take too. They have no state, nor has an item that is missing. */
export function withAnyItem<Result>(
  itemId: string,
  act: (tx: Transaction, item?: ItemState) => Promise<Result>,
): Promise<Result> {
  return withLockedItems([itemId], {}, async (tx) => act(tx, (await readStates(tx, [itemId]))[0]));
}

export const beingReprocessed = () => conflict("This item is being reprocessed. Try again once that has ended.");

/**
 * Runs `step` on a completed item in the background, where a failure changes nothing, and is refused while such a re-run
 * is open. Any other item starts over at it.
 */
export async function startAt(tx: Transaction, item: ItemState, step: StepSpec): Promise<void> {
  const { itemId } = item;
  await discardDrafts(tx, [itemId]);
  if (item.status !== "completed") {
    await restartItem(itemId, { step, tx });
    await resumeOwnCover(tx, item);
  } else if (!(await reprocessItem(itemId, { step, tx }))) throw beingReprocessed();
}

/** A restart or a cancel drops every open step. The user's cover has nothing to do with either, so its step starts anew. */
export async function resumeOwnCover(tx: Transaction, { itemId, pendingCoverId: fileId }: ItemState): Promise<void> {
  if (fileId) await startBackgroundStep(itemId, analyzeMediaCover.with({ fileId }), { tx });
}

/** The first steps of these items. An application's own items are left out, and start where the ledger remembers. */
export async function firstStepsOf(
  db: Queryable,
  itemIds: string[],
  stepOf = firstStepOf,
): Promise<Map<string, StepSpec>> {
  const steps = new Map<string, StepSpec>();
  for (const item of await readStates(db, itemIds)) {
    const step = stepOf(item);
    if (step) steps.set(item.itemId, step);
  }
  return steps;
}

/**
 * Bulk reprocessing asks for a batch's steps before it locks the batch. So they are chosen again under the lock, and the
 * rare item whose original has changed in between gets the right step before anything is committed.
 */
export function reprocessMany(selection: BulkOptions): ReturnType<typeof reprocess> {
  let chosen = new Map<string, StepSpec>();
  return reprocess({
    ...selection,
    steps: async (itemIds) => {
      chosen = await firstStepsOf(database(), itemIds, reprocessingStepOf);
      return chosen;
    },
    write: async (tx, itemIds) => {
      // A ledger that holds only an application's own items has nothing to choose.
      if (chosen.size === 0) return;
      await discardDrafts(tx, itemIds);
      for (const [itemId, step] of await firstStepsOf(tx, itemIds, reprocessingStepOf)) {
        if (isDeepStrictEqual(step, chosen.get(itemId))) continue;
        await cancelReprocess(itemId, { tx });
        await reprocessItem(itemId, { step, tx });
      }
    },
  });
}
