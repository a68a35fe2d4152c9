import { eq, sql } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import { dropSteps } from "../steps/drop.js";
import { failStep } from "../steps/fail.js";
import { isOpen } from "../steps/guards.js";
import type { Transition } from "../transition.js";

export const CANCELLED = { reason: "cancelled", message: "Processing was cancelled." };

/** Fails a `processing` item as `cancelled`, and stops all that is in flight for it. False in any other status. */
export async function cancelItem(t: Transition, itemId: string): Promise<boolean> {
  const root = sql`${steps.itemId} = ${itemId} and ${steps.parentId} is null and ${steps.role} = 'foreground' and ${isOpen}`;
  if (!(await failStep(t, root, CANCELLED, { why: "cancelled", cancelRun: true }))) return false;
  await dropSteps(t, eq(steps.itemId, itemId));
  return true;
}
