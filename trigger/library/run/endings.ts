// How an attempt's end is written to the ledger.
import { failStep } from "../../../db/ledger/functions/fail-step.js";
import { finishStep } from "../../../db/ledger/functions/finish-step.js";
import { scheduleRetry } from "../../../db/ledger/functions/schedule-retry.js";
import { backoffMs, whyNoRetry } from "../../../db/ledger/policy.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { MAX_INPUT_BYTES, storable } from "../../../db/ledger/step-spec.js";
import { commit } from "../commit.js";
import { log } from "../log.js";
import type { Attempt } from "./attempt.js";
import { isDatabaseFault, type Judged, outageOf } from "./verdict.js";

/** A run that waits this long for its retry goes back into Trigger.dev's queue, where it has lost its priority. */
const REQUEUED_AFTER_MS = 30_000;

type Delays = {
  /** By the task's own retry options. It is missing on the engine's last attempt. */
  engineMs?: number;
  /** By the application's own `catchError`. */
  ownMs?: number;
};

function backoffOf({ step }: Attempt, { engineMs, ownMs }: Delays): number {
  const { backoff, backoffMs: isSet = backoff } = step.settings?.values ?? {};
  const chosen = ownMs ?? (step.plain && !isSet ? engineMs : undefined);
  return Math.max(1, Math.ceil(chosen ?? backoffMs(policyOf(step), step.attempts)));
}

/** Commits what follows a failed attempt, unless that is the step's failure. Sets `retryInMs`, if this run is to retry. */
export async function retryOrHold(attempt: Attempt, cause: Judged, delays: Delays = {}): Promise<void> {
  const { step, guard } = attempt;
  if (isDatabaseFault(cause)) {
    // The sweep gives the attempt back, once the database can record that.
    attempt.leaveNote({ failure: cause });
    attempt.isSettled = attempt.goesOn = true;
    return;
  }
  const why = whyNoRetry(policyOf(step), step.attempts, cause);
  // An error that the task has not explained may be its own bug, which no hold would mend.
  const outage = step.dependency && cause.reason !== "unknown" ? outageOf(step) : undefined;
  if (why === "non_retryable" || (why && !outage)) return;

  const canRetry = delays.engineMs !== undefined;
  const backoff = why ? undefined : backoffOf(attempt, delays);
  const delayMs = Math.max(backoff ?? 0, cause.requestedWaitMs ?? 0);
  // The ledger's budget is what counts. If the engine's ends first, the next attempt gets a new run.
  // A plain task otherwise keeps its run, since its own backoff goes by the run's count of attempts.
  const inNewRun = !canRetry || (!step.bulk && !step.plain && delayMs >= REQUEUED_AFTER_MS);
  try {
    const outcome = await attempt.write(() =>
      commit(scheduleRetry, { guard, cause, backoffMs: backoff, inNewRun, outage }),
    );
    attempt.isSettled = attempt.goesOn = outcome.is !== "not_retried";
    if (outcome.is === "scheduled") attempt.retryInMs = Math.max(1, Math.ceil(outcome.inMs));
  } catch (err) {
    log.warn({ err, ...attempt.holder }, "A retry could not be recorded. The next attempt or the sweep will do it.");
    attempt.leaveNote({ failure: cause });
    attempt.isSettled = true;
    attempt.goesOn = !why;
    if (!why && canRetry && !attempt.signal.aborted) attempt.retryInMs = delayMs;
  }
}

export async function failForGood(attempt: Attempt, cause: Judged): Promise<void> {
  const { step, guard } = attempt;
  // With budget left, the task's own `catchError` has stopped it, or the error is one that the engine will not retry.
  const why = whyNoRetry(policyOf(step), step.attempts, cause) ?? "non_retryable";
  const isAnswer = cause.permanent && cause.reason !== "unknown";
  await attempt
    .write(() => commit(failStep, { guard, cause, why, isAnswer }))
    .catch((err: unknown) => {
      log.warn({ err, ...attempt.holder }, "A step's failure could not be recorded. The sweep will do it.");
      attempt.leaveNote({ failure: { ...cause, permanent: why === "non_retryable" } });
    });
  attempt.isSettled = true;
}

/** A run may return what it likes, so a value that cannot be a step's result is only left out. */
function resultOf(output: unknown, { holder }: Attempt): unknown {
  try {
    return storable("The run's return value", output, MAX_INPUT_BYTES);
  } catch (err) {
    log.warn({ err, ...holder }, "A run's return value was not stored as its step's result.");
    return undefined;
  }
}

export async function succeed(attempt: Attempt, output: unknown): Promise<void> {
  const outcome = { result: resultOf(output, attempt), ...(await attempt.sequel()) };
  await attempt
    .write(() => commit(finishStep, { guard: attempt.guard, ...outcome }))
    .catch((err: unknown) => {
      log.warn({ err, ...attempt.holder }, "A step's success could not be recorded. The sweep will do it.");
      attempt.leaveNote({ outcome });
    });
  attempt.isSettled = true;
}
