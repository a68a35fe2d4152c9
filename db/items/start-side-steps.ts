import { and, eq, inArray, isNull } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import { createSteps, type Place } from "../steps/create.js";
import { dropSteps } from "../steps/drop.js";
import { replaceFailures } from "../steps/replace-failures.js";
import type { Transition } from "../transition.js";

/** Starts background steps. They supersede the item's earlier ones of the same tasks, open or failed. */
export async function startSideSteps(
  t: Transition,
  { itemId, bulk, info }: Pick<Place, "itemId" | "bulk" | "info">,
  specs: StepSpec[],
): Promise<void> {
  if (specs.length === 0) return;
  const tasks = specs.map(({ task }) => task);
  const earlier = and(
    eq(steps.itemId, itemId),
    eq(steps.role, "side"),
    isNull(steps.parentId),
    inArray(steps.task, tasks),
  );
  if ((await t.tx.$count(steps, earlier)) > 0) {
    await dropSteps(t, earlier);
    await replaceFailures(t, earlier);
  }
  await createSteps(
    t,
    specs.map((spec) => ({ itemId, role: "side", bulk, info, spec })),
  );
}
