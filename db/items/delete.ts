import { and, inArray } from "drizzle-orm";
import { items } from "../ledger/schema/items.js";
import { steps } from "../ledger/schema/steps.js";
import { oweCancellations } from "../outbox/cancellations.js";
import { isOpen, isWindowed } from "../steps/guards.js";
import type { Transition } from "../transition.js";

/** Deletes items with all that refers to them, and cancels their runs. Deliveries that are owed stay. */
export async function deleteItems(t: Transition, itemIds: string[]): Promise<string[]> {
  const open = await t.tx
    .select({ state: steps.state, runId: steps.runId, bulk: steps.bulk, parentId: steps.parentId })
    .from(steps)
    .where(and(inArray(steps.itemId, itemIds), isOpen))
    // A full lock on a parent would stop the foreign-key check of a dispatcher that holds its child: a deadlock.
    .for("no key update");
  await oweCancellations(t, open);
  t.windowMoved ||= open.some(isWindowed);

  const deleted = await t.tx.delete(items).where(inArray(items.id, itemIds)).returning({ id: items.id });
  return deleted.map(({ id }) => id);
}
