import { and, eq } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import { createSteps } from "../steps/create.js";
import { recreateSteps } from "../steps/recreate.js";
import { replaceFailures } from "../steps/replace-failures.js";
import type { Transition } from "../transition.js";
import { firstStepsOf } from "./first-steps.js";
import { setItemStatus } from "./set-status.js";

/** Puts a failed item back to work at the step that failed. False unless it was `failed`. */
export async function retryItem(t: Transition, itemId: string, step?: StepSpec): Promise<boolean> {
  const [failed] = await replaceFailures(t, and(eq(steps.itemId, itemId), eq(steps.role, "foreground")));
  if (!failed) return false;

  await setItemStatus(t, [itemId], "processing");
  if (failed.input !== null) await recreateSteps(t, [failed], { bulk: false });
  else
    await createSteps(
      t,
      await firstStepsOf(
        t,
        [itemId],
        { role: "foreground", bulk: false, requeuedFrom: failed.id },
        new Map([[itemId, step]]),
      ),
    );
  return true;
}
