import { CANCELLED } from "../../db/items/cancel.js";
import type { Step } from "../../db/ledger/schema/steps.js";
import { whyNoRetry } from "../../db/policy.js";
import { policyOf } from "../../db/settings.js";
import type { Cause } from "../../db/steps/fail.js";
import { SILENT_END } from "../../db/steps/start-attempt.js";
import type { Verdict } from "../../db/sweep/apply-verdict.js";
import type { RunReport } from "./engine.js";
import { classifyFailure } from "./failures.js";
import { hideSecrets } from "./log.js";

const MAX_RECOVERIES = 3;
const STALLED_AFTER_MS = 4 * 3_600_000;

type Subject = Pick<
  Step,
  "state" | "attempts" | "recoveries" | "awaitingDeploy" | "policy" | "settings" | "startedAt" | "dispatchedAt"
>;

const LEAVE: Verdict = { action: "leave" };
const STALLED = { reason: "stalled", message: "The worker stopped responding." };
const EXPIRED = { reason: "expired", message: "The run expired before any worker picked it up." };
const SHUT_DOWN = {
  reason: "crashed",
  message: "Intake was stopped in the middle of a step that is not safe to repeat.",
};

/** For a run that ended with no failure hook, the engine gives only a code, inside the error's message. */
const CAUSES_BY_CODE: [RegExp, Cause & { permanent?: boolean }][] = [
  [
    /MAYBE_OOM/,
    { reason: "crashed", message: "The worker crashed: it was killed, perhaps for using too much memory." },
  ],
  [/OOM/, { reason: "crashed", message: "The worker crashed: it ran out of memory." }],
  [/STALLED|HEARTBEAT/, STALLED],
  [/INPUT_ERROR/, { reason: "unknown", message: "The task refused its run's payload.", permanent: true }],
  [
    /TASK_PROCESS_|UNCAUGHT_EXCEPTION|HANDLE_ERROR|TASK_RUN_CRASHED/,
    { reason: "crashed", message: "The worker crashed." },
  ],
];

function causeOfCode(error: { message: string } | undefined) {
  const [, code = ""] = /^trigger\.dev internal error \((\w+)\)/.exec(error?.message ?? "") ?? [];
  return CAUSES_BY_CODE.find(([pattern]) => pattern.test(code))?.[1];
}

const died = (cause: Cause): Verdict => ({ action: "fail", cause, why: "run_died" });

/** Only an attempt that was running is spent by its run's end. In any other state, one is still owed. */
const whyStop = (step: Subject, cause: Cause) =>
  step.state === "running" ? whyNoRetry(policyOf(step), step.attempts, cause) : undefined;

function recover(step: Subject, cause: Cause, { threw }: { threw: boolean }): Verdict {
  const why = whyStop(step, cause);
  if (why && threw) return { action: "fail", cause, why };
  return why || step.recoveries >= MAX_RECOVERIES
    ? died(cause)
    : { action: "dispatch_again", cause, countRecovery: true };
}

/** What becomes of a step whose run the engine does not have. */
export function judgeLostRun(step: Subject, { cleanShutdown = false } = {}): Verdict {
  if (step.state !== "running") return { action: "dispatch_again" };
  if (cleanShutdown)
    return step.policy.maxAttempts === 1 ? died(SHUT_DOWN) : { action: "dispatch_again", refundAttempt: true };
  return whyStop(step, SILENT_END) ? died(SILENT_END) : { action: "dispatch_again", cause: SILENT_END };
}

/** What a run's status means for its open step. `graceMs` is how long a new run may be unknown to the engine. */
export function judgeRun(step: Subject, run: RunReport, { now, graceMs }: { now: Date; graceMs: number }): Verdict {
  const age = (since: Date | null) => now.getTime() - (since ?? now).getTime();

  switch (run.status) {
    case "PENDING_VERSION":
    case "DELAYED":
    case "QUEUED":
    case "DEQUEUED":
    case "EXECUTING":
    case "WAITING": {
      const awaitingDeploy = run.status === "PENDING_VERSION";
      return awaitingDeploy === step.awaitingDeploy ? LEAVE : { action: "show_awaiting_deploy", awaitingDeploy };
    }
    case "COMPLETED":
      return { action: "succeed" };
    case "TIMED_OUT":
      return died({ reason: "timed_out", message: `The step ran past its limit of ${policyOf(step).maxDuration} s.` });
    case "CRASHED":
      return died(causeOfCode(run.error) ?? SILENT_END);
    case "CANCELED":
      // In dev, this is also how a run whose event loop is blocked ends.
      return causeOfCode(run.error) === STALLED
        ? died(STALLED)
        : { action: "fail", cause: CANCELLED, why: "cancelled" };
    case "EXPIRED":
      return recover(step, EXPIRED, { threw: false });
    case "SYSTEM_FAILURE":
      return recover(step, causeOfCode(run.error) ?? SILENT_END, { threw: false });
    case "FAILED": {
      const coded = causeOfCode(run.error);
      const { permanent, reason, message } = coded ?? classifyFailure(run.error);
      const cause = { reason, message: hideSecrets(message) };
      return permanent ? { action: "fail", cause, why: "non_retryable" } : recover(step, cause, { threw: !coded });
    }
    case "NOT_FOUND":
      return age(step.dispatchedAt) < graceMs ? LEAVE : judgeLostRun(step);
    case "NO_ANSWER": {
      const limitMs = Math.max(STALLED_AFTER_MS, policyOf(step).maxDuration * 1000);
      const isStalled = step.state === "running" && age(step.startedAt) > limitMs;
      return isStalled ? { action: "fail", cause: STALLED, why: "run_died", cancelRun: true } : LEAVE;
    }
  }
}
