import { and, eq, sql } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import { isOpen } from "../steps/guards.js";
import type { Transition } from "../transition.js";

/** A user has asked for an item that waits in bulk work, so its steps go ahead. False if it has none such. */
export async function expediteItem(t: Transition, itemId: string): Promise<boolean> {
  const promoted = await t.tx
    .update(steps)
    .set({ bulk: false, released: sql`${steps.released} or ${steps.parentId} is null` })
    .where(and(eq(steps.itemId, itemId), steps.bulk, isOpen))
    .returning({ id: steps.id });
  if (promoted.length === 0) return false;
  t.stepsAreReady = t.windowMoved = true;
  return true;
}
