import { and, eq, inArray } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import { createSteps } from "../steps/create.js";
import { isOpen } from "../steps/guards.js";
import { replaceFailures } from "../steps/replace-failures.js";
import type { Transition } from "../transition.js";
import { firstStepsOf } from "./first-steps.js";

/** Runs completed items again from their first step, in the background. Returns those that had no re-run open. */
export async function reprocessItems(
  t: Transition,
  itemIds: string[],
  { bulk, given }: { bulk: boolean; given?: Map<string, StepSpec | undefined> },
): Promise<string[]> {
  const busy = await t.tx
    .selectDistinct({ itemId: steps.itemId })
    .from(steps)
    .where(and(inArray(steps.itemId, itemIds), eq(steps.role, "reprocess"), isOpen));
  const free = itemIds.filter(
    (id) => t.items.get(id)?.status === "completed" && !busy.some(({ itemId }) => itemId === id),
  );

  // A re-run that failed earlier must not be requeued beside this one, or over its result.
  await replaceFailures(t, and(inArray(steps.itemId, free), eq(steps.role, "reprocess")));
  await createSteps(t, await firstStepsOf(t, free, { role: "reprocess", bulk }, given));
  return free;
}
