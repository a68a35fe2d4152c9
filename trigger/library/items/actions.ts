// What an application can do to items. An action on one item resolves to false, and changes nothing, if the item is
// missing, another owner's or in the wrong status.
import type { Client } from "../../../db/connection/clients.js";
import type { Transaction } from "../../../db/connection/connect.js";
import * as cancelling from "../../../db/ledger/functions/cancel-item.js";
import * as lines from "../../../db/ledger/functions/lines.js";
import {
  type ActionOutcome,
  dismissFailures,
  type ItemAction,
  requeueSteps,
} from "../../../db/ledger/functions/requeue-steps.js";
import { lockItems } from "../../../db/ledger/functions/run.js";
import * as starting from "../../../db/ledger/functions/start-items.js";
import * as startingOver from "../../../db/ledger/functions/start-over.js";
import type { Scope } from "../../../db/ledger/reads/item.js";
import type { ItemStatus } from "../../../db/ledger/schema/items.js";
import { ownerIn, type StepSpec, storableItem } from "../../../db/ledger/step-spec.js";
import type { Transition } from "../../../db/ledger/transition.js";
import { type CommitOptions, commit } from "../commit.js";
import { drizzleIn } from "../database.js";
import type { Write } from "../run/running-step.js";

export type StartOptions = {
  /** Bulk work waits behind users' own actions, and is released a little at a time. */
  bulk?: boolean;
} & (
  | {
      /** Your own transaction. Call `dispatch()` once it has committed, or the steps wait for the next sweep. */
      tx: Client;
      write?: never;
    }
  | {
      tx?: never;
      /** Your own queries, in the same transaction. It gets the ids of the items that are new. */
      write?: (tx: Transaction, itemIds: string[]) => Promise<unknown>;
    }
);

/** Starts many items in one transaction. Returns the ids of the new ones: an id that exists is left as it is. */
export async function startItems(
  newItems: starting.NewItem[],
  { bulk = false, tx, write }: StartOptions = {},
): Promise<string[]> {
  const items = newItems.map(storableItem);
  return commit(
    starting.startItems,
    { items, bulk },
    { tx, write: write && ((ids, own) => ids.length > 0 && write(drizzleIn(own), ids)) },
  );
}

/**
 * Starts an item at a step. Returns its id, or `undefined` if an item with the given id exists.
 *
 * @example
 * await db.transaction(async (tx) => {
 *   await tx.insert(invoices).values(invoice);
 *   await startItem({ id: invoice.id, step: sendInvoice.with({ to: invoice.email }) }, { tx });
 * });
 * await dispatch();
 */
export async function startItem(item: starting.NewItem, options: StartOptions = {}): Promise<string | undefined> {
  const [id] = await startItems([item], options);
  return id;
}

export type ActionOptions = Scope & {
  /** Your own queries, which commit with the action and only with it. */
  write?: Write;
  /**
   * Or else your own transaction, in which the action then takes effect. Call `dispatch()` once it has committed, or
   * the steps wait for the next sweep.
   */
  tx?: Client;
};

/** How an action commits: in the application's transaction, or with its `write` if the action has taken effect. */
function committing<Result>(
  { tx, write }: ActionOptions,
  tookEffect: (result: Result) => boolean,
): CommitOptions<Result> {
  return { tx, write: write && ((result, own) => tookEffect(result) && write(drizzleIn(own))) };
}

const isAny = (itemIds: string[]) => itemIds.length > 0;

function isDone(itemId: string, outcome: ActionOutcome | undefined): boolean {
  if (outcome !== "needs_step") return outcome === "done";
  throw new TypeError(
    `The input of item ${itemId} was erased, because keepInput is false. Give the step to start from.`,
  );
}

async function act<Args>(
  transition: Transition<ItemAction & Args, ActionOutcome>,
  args: NoInfer<Args> & { itemId: string },
  options: ActionOptions,
): Promise<boolean> {
  const owned = { ...args, owner: ownerIn(options) };
  return isDone(
    args.itemId,
    await commit(
      transition,
      owned,
      committing(options, (outcome) => outcome === "done"),
    ),
  );
}

/**
 * Puts a failed item back to work at the step that failed. Of any number of calls at once, one gets true.
 * `replacement` runs in that step's place, such as the same task with a corrected input. If the step's input was
 * erased, the item starts from `step`, or else from its first step.
 *
 * @example
 * return (await claimFailedRetry(id, { owner: user.id })) ? 202 : 409;
 */
export async function claimFailedRetry(
  itemId: string,
  options: ActionOptions & { step?: StepSpec; replacement?: StepSpec } = {},
): Promise<boolean> {
  const { step, replacement } = options;
  const outcomes = await commit(
    requeueSteps,
    { itemIds: [itemId], owner: ownerIn(options), bulk: false, firstSteps: { [itemId]: step }, replacement },
    committing(options, (all) => all[itemId] === "done"),
  );
  return isDone(itemId, outcomes[itemId]);
}

/** Marks an item's failures as seen, so that a requeue takes them only by the item's id. Its status stays. */
export async function dismissItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return isAny(
    await commit(dismissFailures, { itemIds: [itemId], owner: ownerIn(options) }, committing(options, isAny)),
  );
}

/** Fails a processing item as `cancelled`, and cancels its runs. No fallback starts. */
export function cancelItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(cancelling.cancelItem, { itemId }, options);
}

/** Drops the re-run that `reprocessItem` started. The item stays completed, and its other background steps go on. */
export function cancelReprocess(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(cancelling.cancelReprocess, { itemId }, options);
}

/** Runs a completed item again in the background, from `step` or else its first, unless such a re-run is open. */
export async function reprocessItem(
  itemId: string,
  options: ActionOptions & { step?: StepSpec } = {},
): Promise<boolean> {
  const outcomes = await commit(
    startingOver.reprocessItems,
    { itemIds: [itemId], owner: ownerIn(options), bulk: false, firstSteps: { [itemId]: options.step } },
    committing(options, (all) => all[itemId] === "done"),
  );
  return isDone(itemId, outcomes[itemId]);
}

/** Drops whatever is open, and starts the item over: at `step` from now on, or else at its first step. */
export function restartItem(itemId: string, options: ActionOptions & { step?: StepSpec } = {}): Promise<boolean> {
  return act(startingOver.restartItem, { itemId, step: options.step }, options);
}

/** Starts a step that never changes the item's status. It drops an open background step of the same task. */
export function startBackgroundStep(itemId: string, step: StepSpec, options: ActionOptions = {}): Promise<boolean> {
  return act(startingOver.startSideSteps, { itemId, specs: [step] }, options);
}

/** Moves an item that waits in bulk work ahead of it, because a user has asked for this one. */
export function expediteItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return act(lines.expediteItem, { itemId }, options);
}

/** Deletes an item with its steps and events, and cancels its runs. */
export async function deleteItem(itemId: string, options: ActionOptions = {}): Promise<boolean> {
  return isAny(
    await commit(cancelling.deleteItems, { itemIds: [itemId], owner: ownerIn(options) }, committing(options, isAny)),
  );
}

/**
 * Deletes up to a few thousand items in one transaction, or just those in `status`. `only` chooses among them while
 * they are locked. Returns the ids that it deleted.
 */
export async function deleteItems(
  itemIds: string[],
  options: Scope & { status?: ItemStatus; only?: (tx: Transaction, itemIds: string[]) => Promise<string[]> } = {},
): Promise<string[]> {
  const { status, only } = options;
  if (!only) return commit(cancelling.deleteItems, { itemIds, owner: ownerIn(options), status });
  return withLockedItems(itemIds, options, async (tx, locked) => {
    const chosen = new Set(await only(tx, locked));
    return commit(cancelling.deleteItems, { itemIds: locked.filter((id) => chosen.has(id)) }, { tx });
  });
}

/**
 * Locks those of the items that match, so that `act` can choose what to do from what is true of them. An action that it
 * calls with its `tx` commits with it.
 */
export async function withLockedItems<Result>(
  itemIds: string[],
  options: Scope & { status?: ItemStatus },
  act: (tx: Transaction, locked: string[]) => Promise<Result>,
): Promise<Result> {
  const results: Result[] = [];
  const args = { itemIds, owner: ownerIn(options), status: options.status };
  await commit(lockItems, args, { write: async (locked, tx) => results.unshift(await act(drizzleIn(tx), locked)) });
  return results[0] as Result;
}
