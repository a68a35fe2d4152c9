// Whether a step gets another attempt. This is the one place that decides it, for the hooks and the sweep alike.

import { EVERY_HOST } from "../../../db/ledger/breaker.js";
import type { Cause, DeadLetterReason } from "../../../db/ledger/event.js";
import type { Retry } from "../../../db/ledger/functions/fail-step.js";
import { backoffMs } from "../../../db/ledger/policy.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { storableMessage } from "../../../db/text.js";
import { type Classify, classifyFailure, explain, isUnanswered } from "../failures.js";
import { describeError, hideSecrets } from "../log.js";

export type Judged = Cause & {
  permanent?: boolean;
  /** The request that failed got no answer at all. */
  unanswered?: boolean;
};

/** What a hook knows of the run that it is in. */
export type LiveRun = {
  /** Something other than the ledger has ruled out a retry: the task's own `catchError`, or the SDK. */
  isStopped?: boolean;
  /** The engine would give this run another attempt. */
  mayGoOn?: boolean;
  /** The delay by the task's own `retry` options. */
  taskMs?: number;
  /** The delay that the task's own `catchError` has chosen. */
  ownMs?: number;
};

/** How an attempt, or a run, has ended without success. */
export type Ending =
  /** The task threw. With no `run`, that is learnt only after the run has ended. */
  | { is: "threw"; cause: Judged; run?: LiveRun }
  /** The run ended with no failure hook. */
  | { is: "died"; cause: Judged }
  /** Its engine was stopped in good order. */
  | { is: "interrupted"; what: string }
  /** The run succeeded, and the ledger has no record of that. */
  | { is: "unrecorded"; cause: Cause; mayRepeat: boolean }
  /** No run of it is wanted, or would fare any better. */
  | { is: "refused"; cause: Cause; why: DeadLetterReason }
  /** Its last attempt's end is on record, and the next is about to begin, perhaps under other settings. */
  | { is: "due" };

export type Failing = { action: "fail"; cause: Cause; why: DeadLetterReason };
export type Verdict = Failing | ({ action: "retry" } & Retry);

export type Circumstances = {
  /** How often the step has been given a new run at no cost in attempts. */
  recoveries?: number;
  /** The dependency whose open breaker excuses the failure. */
  heldBy?: string;
};

const MAX_RECOVERIES = 3;
/** A run that waits this long for its retry goes back into Trigger.dev's queue, where it has lost its priority. */
const REQUEUED_AFTER_MS = 30_000;

const NOT_STARTED = { reason: "not_started", message: "A worker was started for it, and ended before it could begin." };
const NO_ATTEMPT_LEFT = { reason: "unknown", message: "The settings leave no more attempts." };

/** An error as the ledger stores it: a reason and a message for users, and the error itself for operators. */
export function causeOf(error: unknown, classify?: Classify): Judged {
  const { reason, message, permanent, notBefore } = classifyFailure(explain(error, classify));
  const requestedWaitMs = (notBefore && Math.max(0, Math.ceil(notBefore.getTime() - Date.now()))) || undefined;
  return {
    reason,
    message: storableMessage(hideSecrets(message)),
    permanent,
    unanswered: isUnanswered(error),
    requestedWaitMs,
    error: describeError(error),
  };
}

/** The database was away or had no room, which is no fault of the step's. */
export const isDatabaseFault = ({ reason }: Cause) => reason === "database_unavailable" || reason === "disk_full";

const fail = (cause: Cause, why: DeadLetterReason): Failing => ({ action: "fail", cause, why });

/** Gives the step a new run, and gives back the attempt that was running. */
function startAgain(step: Step, cause?: Cause): Verdict {
  return { action: "retry", cause, inNewRun: true, refundAttempt: step.state === "running" };
}

/** The step waits for a dependency whose breaker is open. */
export function holdFor(step: Step, cause: Cause, dependency: string): Verdict {
  const [reason, what] = dependency === EVERY_HOST ? ["offline", "the connection"] : ["held", dependency];
  return startAgain(step, {
    ...cause,
    reason,
    message: `${cause.message} The step waits for ${what}, and has not spent an attempt.`,
  });
}

/** The retry of an attempt whose run is still there to be told when. */
function retryAfterBackoff(step: Step, cause: Cause, { mayGoOn, taskMs, ownMs }: LiveRun): Verdict {
  const { backoff, backoffMs: isSet = backoff } = step.settings?.values ?? {};
  const chosenMs = ownMs ?? (step.plain && !isSet ? taskMs : undefined) ?? backoffMs(policyOf(step), step.attempts);
  const isLong = Math.max(chosenMs, cause.requestedWaitMs ?? 0) >= REQUEUED_AFTER_MS;
  // A user's own plain step keeps its run however long it waits, because the application may be following that run.
  const keepsRun = step.plain && !step.bulk && !step.parentId;
  // A bulk step goes back into its line, so that another tries the dependency before it spends a second attempt.
  const letsOthersTry = step.bulk && step.dependency !== null;
  const inNewRun = !mayGoOn || letsOthersTry || (isLong && !keepsRun);
  return { action: "retry", cause, backoffMs: Math.min(Math.max(1, Math.ceil(chosenMs)), 2 ** 31 - 1), inNewRun };
}

export function decide(step: Step, ending: Ending, { recoveries = 0, heldBy }: Circumstances = {}): Verdict {
  const policy = policyOf(step);
  const isRunning = step.state === "running";
  const isSpent = step.attempts >= policy.maxAttempts;
  // An attempt that has begun is given back only if the task is safe to repeat.
  const mayRefund = !isRunning || step.policy.maxAttempts > 1;
  const recover = (cause: Cause) => (recoveries < MAX_RECOVERIES ? startAgain(step, cause) : fail(cause, "run_died"));

  if (ending.is === "refused") return fail(ending.cause, ending.why);
  if (ending.is === "due")
    return isSpent ? fail(NO_ATTEMPT_LEFT, "attempts_exhausted") : { action: "retry", inNewRun: false };
  if (ending.is === "unrecorded") return ending.mayRepeat ? recover(ending.cause) : fail(ending.cause, "run_died");
  if (ending.is === "interrupted") {
    const { what } = ending;
    if (!mayRefund)
      return fail(
        { reason: "crashed", message: `${what} in the middle of a step that is not safe to repeat.` },
        "run_died",
      );
    const message = `${what}. The attempt starts again, and is not counted twice.`;
    return startAgain(step, isRunning ? { reason: "interrupted", message } : undefined);
  }

  const { cause } = ending;
  const run = ending.is === "threw" ? ending.run : undefined;
  // A disk stays full until someone makes room. A database that fails only this step, again and again, will not mend.
  if (isDatabaseFault(cause) && mayRefund)
    return cause.reason === "disk_full" ? startAgain(step, cause) : recover(cause);
  // Only an attempt that was running is spent by a bad end. In any other state, one is still owed.
  if (!isRunning) return recover(cause.reason === "expired" ? cause : { ...NOT_STARTED, error: cause.error });

  const stop = (why: DeadLetterReason) => fail(cause, ending.is === "died" ? "run_died" : why);
  if (cause.permanent || policy.retryOn?.includes(cause.reason) === false) return stop("non_retryable");
  if (run?.isStopped) return stop(isSpent ? "attempts_exhausted" : "non_retryable");
  if (heldBy && mayRefund) return holdFor(step, cause, heldBy);
  if (isSpent) return stop("attempts_exhausted");
  return run ? retryAfterBackoff(step, cause, run) : { action: "retry", cause, inNewRun: true };
}
