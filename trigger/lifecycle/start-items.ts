import type { Queryable, Transaction } from "../../db/connect.js";
import { startItems as createItems, type NewItem } from "../../db/items/start.js";
import { transitionWithin } from "../../db/transition.js";
import { commit } from "./commit.js";
import { subscriptions } from "./observers.js";

export type StartOptions = {
  /** Bulk work waits behind users' own actions, and is released a little at a time. */
  bulk?: boolean;
} & (
  | {
      /** Your own drizzle transaction. Call `dispatch()` once it has committed, or the steps wait for the next sweep. */
      tx: Queryable;
      write?: never;
    }
  | {
      tx?: never;
      /** Your own queries, in the same transaction. It gets the ids of the items that are new. */
      write?: (tx: Transaction, itemIds: string[]) => Promise<unknown>;
    }
);

/** Starts many items in one transaction. Returns the ids of the new ones: an id that exists is left as it is. */
export function startItems(items: NewItem[], { bulk = false, tx, write }: StartOptions = {}): Promise<string[]> {
  if (tx) {
    return transitionWithin(tx, { engine: undefined, subscriptions: subscriptions() }, (t) =>
      createItems(t, items, { bulk }),
    );
  }
  return commit([], async (t) => {
    const itemIds = await createItems(t, items, { bulk });
    if (itemIds.length > 0) await write?.(t.tx, itemIds);
    return itemIds;
  });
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
export async function startItem(item: NewItem, options: StartOptions = {}): Promise<string | undefined> {
  const [id] = await startItems([item], options);
  return id;
}
