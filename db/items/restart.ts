import { eq } from "drizzle-orm";
import { items } from "../ledger/schema/items.js";
import { steps } from "../ledger/schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import { createSteps } from "../steps/create.js";
import { dropSteps } from "../steps/drop.js";
import { replaceFailures } from "../steps/replace-failures.js";
import type { Transition } from "../transition.js";
import { firstStepsOf } from "./first-steps.js";
import { setItemStatus } from "./set-status.js";

/** Drops whatever is open and starts the item over, in any status. `firstStep` replaces the one it remembers. */
export async function restartItem(t: Transition, itemId: string, firstStep?: StepSpec): Promise<true> {
  await dropSteps(t, eq(steps.itemId, itemId));
  await replaceFailures(t, eq(steps.itemId, itemId));
  if (firstStep) await t.tx.update(items).set({ firstStep }).where(eq(items.id, itemId));
  await setItemStatus(t, [itemId], "processing");
  await createSteps(t, await firstStepsOf(t, [itemId], { role: "foreground", bulk: false }));
  return true;
}
