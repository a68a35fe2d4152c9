import { inArray } from "drizzle-orm";
import { type Step, steps } from "../ledger/schema/steps.js";
import { recreateSteps } from "../steps/recreate.js";
import { replaceFailures } from "../steps/replace-failures.js";
import type { Transition } from "../transition.js";
import { setItemStatus } from "./set-status.js";

/** Creates failed root steps anew as bulk work, and returns those that no other call had taken first. */
export async function requeueSteps(t: Transition, stepIds: string[]): Promise<Step[]> {
  const failed = await replaceFailures(t, inArray(steps.id, stepIds));
  const itemIds = failed.filter(({ role }) => role === "foreground").map(({ itemId }) => itemId);
  await setItemStatus(t, itemIds, "processing");
  await recreateSteps(t, failed, { bulk: true });
  return failed;
}
