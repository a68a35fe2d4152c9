import type { DeadLetterReason } from "../disposition.js";
import type { Step } from "../ledger/schema/steps.js";
import { recordEvent } from "../record-event.js";
import { dispatchAgain } from "../steps/dispatch-again.js";
import { type Cause, failStep } from "../steps/fail.js";
import { unchanged } from "../steps/guards.js";
import { updateSteps } from "../steps/rows.js";
import { finishStep } from "../steps/succeed.js";
import type { Transition } from "../transition.js";

/** What the sweep has decided about a step, from what the engine says of its run. */
export type Verdict =
  | { action: "leave" }
  | { action: "show_awaiting_deploy"; awaitingDeploy: boolean }
  | { action: "succeed" }
  | { action: "fail"; cause: Cause; why: DeadLetterReason; cancelRun?: boolean }
  | { action: "dispatch_again"; cause?: Cause; countRecovery?: boolean; refundAttempt?: boolean };

/** Acts on a verdict, unless the step has changed since the sweep read it. */
export async function applyVerdict(t: Transition, step: Step, verdict: Verdict): Promise<boolean> {
  switch (verdict.action) {
    case "leave":
      return false;
    case "succeed":
      return Boolean(await finishStep(t, unchanged(step)));
    case "fail":
      return Boolean(await failStep(t, unchanged(step), verdict.cause, verdict));
    case "dispatch_again": {
      if (!(await dispatchAgain(t, unchanged(step), verdict))) return false;
      const attempt = step.state === "running" ? step.attempts : undefined;
      if (verdict.cause) recordEvent(t, step, "warning", { ...verdict.cause, attempt });
      return true;
    }
    case "show_awaiting_deploy": {
      const { awaitingDeploy } = verdict;
      const [shown] = await updateSteps(t.tx, unchanged(step), { awaitingDeploy });
      if (shown && awaitingDeploy) {
        recordEvent(t, shown, "warning", {
          reason: "not_deployed",
          message: `The run waits for ${step.task} to be deployed.`,
        });
      }
      return Boolean(shown);
    }
  }
}
