// What a user can do to one item. Each resolves to false, and changes nothing, if the item is missing or in the wrong status.
import { cancelItem as cancel } from "../../db/items/cancel.js";
import { deleteItems as deleteLocked } from "../../db/items/delete.js";
import { expediteItem as expedite } from "../../db/items/expedite.js";
import { reprocessItems } from "../../db/items/reprocess.js";
import { restartItem as restart } from "../../db/items/restart.js";
import { retryItem } from "../../db/items/retry.js";
import { startSideSteps } from "../../db/items/start-side-steps.js";
import type { ItemStatus } from "../../db/ledger/schema/items.js";
import type { LockedItem } from "../../db/ledger-state.js";
import type { Scope } from "../../db/reads/item.js";
import type { StepSpec } from "../../db/step-spec.js";
import type { Transition } from "../../db/transition.js";
import { commit } from "./commit.js";
import type { Write } from "./running-step.js";

export type ActionOptions = Scope & {
  /** Your own queries, which commit with the action and only with it. */
  write?: Write;
};

const isOwned = (item: LockedItem, { owner = item.owner }: Scope) => item.owner === owner;

function act(
  itemId: string,
  options: ActionOptions,
  action: (t: Transition, item: LockedItem) => Promise<boolean>,
): Promise<boolean> {
  return commit([itemId], async (t) => {
    const item = t.items.get(itemId);
    if (!item || !isOwned(item, options) || !(await action(t, item))) return false;
    await options.write?.(t.tx);
    return true;
  });
}

/**
 * Puts a failed item back to work at the step that failed. Of any number of calls at once, one gets true.
 *
 * @example
 * return (await claimFailedRetry(id, { owner: user.id })) ? 202 : 409;
 */
export function claimFailedRetry(itemId: string, options: ActionOptions & { step?: StepSpec } = {}): Promise<boolean> {
  return act(itemId, options, (t) => retryItem(t, itemId, options.step));
}

/** Fails a processing item as `cancelled`, and cancels its runs. No fallback starts. */
export function cancelItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(itemId, options, (t) => cancel(t, itemId));
}

/** Runs a completed item again from its first step, in the background, unless such a re-run is open. */
export function reprocessItem(itemId: string, options: ActionOptions & { step?: StepSpec } = {}): Promise<boolean> {
  return act(
    itemId,
    options,
    async (t) =>
      (await reprocessItems(t, [itemId], { bulk: false, given: new Map([[itemId, options.step]]) })).length > 0,
  );
}

/** Drops whatever is open, and starts the item over: at `step` from now on, or else at its first step. */
export function restartItem(itemId: string, options: ActionOptions & { step?: StepSpec } = {}): Promise<boolean> {
  return act(itemId, options, (t) => restart(t, itemId, options.step));
}

/** Starts a step that never changes the item's status. It drops an open background step of the same task. */
export function startBackgroundStep(itemId: string, step: StepSpec, options: ActionOptions = {}): Promise<boolean> {
  return act(itemId, options, async (t, { info }) => {
    await startSideSteps(t, { itemId, bulk: false, info }, [step]);
    return true;
  });
}

/** Moves an item that waits in bulk work ahead of it, because a user has asked for this one. */
export function expediteItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(itemId, options, (t) => expedite(t, itemId));
}

/** Deletes an item with its steps and events, and cancels its runs. */
export function deleteItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(itemId, options, async (t) => (await deleteLocked(t, [itemId])).length > 0);
}

/** Deletes up to a few thousand items in one transaction, or just those in `status`. Returns the ids that it deleted. */
export function deleteItems(itemIds: string[], options: Scope & { status?: ItemStatus } = {}): Promise<string[]> {
  return commit(itemIds, (t) => {
    const chosen = [...t.items.values()].filter(
      (item) => isOwned(item, options) && item.status === (options.status ?? item.status),
    );
    return deleteLocked(
      t,
      chosen.map(({ id }) => id),
    );
  });
}
