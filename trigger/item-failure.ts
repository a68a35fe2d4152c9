import { AbortTaskRunError, type Context, locals } from "@trigger.dev/sdk";
import { failStep } from "../db/ledger/functions/fail-step.js";
import { finishStep } from "../db/ledger/functions/finish-step.js";
import { scheduleRetry } from "../db/ledger/functions/schedule-retry.js";
import { backoffMs, whyNoRetry } from "../db/ledger/policy.js";
import { policyOf } from "../db/ledger/settings.js";
import { MAX_INPUT_BYTES, storable } from "../db/ledger/step-spec.js";
import { ATTEMPT, type Attempt, takeStep } from "./lifecycle/attempt.js";
import { commit } from "./lifecycle/commit.js";
import type { Payload } from "./lifecycle/define-step.js";
import { classifyFailure } from "./lifecycle/failures.js";
import { log } from "./lifecycle/log.js";
import { causeOf, isDatabaseFault, outageOf } from "./lifecycle/verdict.js";

type Hook = { payload: Payload; ctx: Context; signal: AbortSignal };
type Retry = { skipRetrying: true } | { retryDelayInMs: number } | undefined;

const STOP = { skipRetrying: true } as const;

/** A run that waits this long for its retry goes back into Trigger.dev's queue, where it has lost its priority. */
const REQUEUED_AFTER_MS = 30_000;

/** The attempt whose outcome a hook may still decide. */
function undecidedAttempt(): Attempt | undefined {
  const attempt = locals.get(ATTEMPT);
  return attempt?.isSettled || attempt?.signal.aborted ? undefined : attempt;
}

async function logError(error: unknown): Promise<void> {
  const attempt = locals.get(ATTEMPT);
  await attempt?.finishWrites();
  if (!attempt || attempt.isLogged || attempt.signal.aborted) return;
  attempt.isLogged = true;
  const isExplained = !attempt.isSettled && classifyFailure(error).reason !== "unknown";
  log[isExplained ? "debug" : "warn"]({ err: error, ...attempt.holder, task: attempt.step.task }, "An attempt threw.");
}

/** Commits what follows a failed attempt, unless that is the step's failure. Returns the delay, if this run is to retry. */
async function retryOrHold(attempt: Attempt, error: unknown, { canRetry }: { canRetry: boolean }) {
  const { step, guard } = attempt;
  const cause = causeOf(error);
  if (isDatabaseFault(cause)) {
    // The sweep gives the attempt back, once the database can record that.
    attempt.leaveNote({ failure: cause });
    attempt.isSettled = true;
    return undefined;
  }
  const why = whyNoRetry(policyOf(step), step.attempts, cause);
  // An error that the task has not explained may be its own bug, which no hold would mend.
  const outage = step.dependency && cause.reason !== "unknown" ? outageOf(step) : undefined;
  if (why === "non_retryable" || (why && !outage)) return undefined;

  const backoff = why ? undefined : backoffMs(policyOf(step), step.attempts);
  const delayMs = Math.max(backoff ?? 0, cause.requestedWaitMs ?? 0);
  // The ledger's budget is what counts. If the engine's ends first, the next attempt gets a new run.
  const inNewRun = !canRetry || (!step.bulk && delayMs >= REQUEUED_AFTER_MS);
  try {
    const outcome = await attempt.write(() =>
      commit(scheduleRetry, { guard, cause, backoffMs: backoff, inNewRun, outage }),
    );
    attempt.isSettled = outcome.is !== "not_retried";
    return outcome.is === "scheduled" ? Math.max(1, Math.ceil(outcome.inMs)) : undefined;
  } catch (err) {
    log.warn({ err, ...attempt.holder }, "A retry could not be recorded. The next attempt or the sweep will do it.");
    attempt.leaveNote({ failure: cause });
    attempt.isSettled = true;
    return why || !canRetry || attempt.signal.aborted ? undefined : delayMs;
  }
}

async function failForGood(attempt: Attempt, error: unknown): Promise<void> {
  const { step, guard } = attempt;
  const cause = causeOf(error);
  // With budget left, this is an error that bypassed `catchError`, and that the engine will not retry.
  const why = whyNoRetry(policyOf(step), step.attempts, cause) ?? "non_retryable";
  const isAnswer = cause.permanent && cause.reason !== "unknown";
  await attempt.write(() => commit(failStep, { guard, cause, why, isAnswer }));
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

async function onStartAttempt({ payload, ctx, signal }: Hook): Promise<void> {
  locals.set(ATTEMPT, undefined);
  const { itemId, stepId } = payload;
  const run = { itemId, stepId, task: ctx.task.id, runId: ctx.run.id, runAttempt: ctx.attempt.number };
  const attempt = await takeStep(run, signal);
  if (!attempt) throw new AbortTaskRunError("This run does not hold its step, so it has done nothing.");
  locals.set(ATTEMPT, attempt);
}

/** It must never throw, nor return a delay on the engine's last attempt: either would skip `onFailure`. */
async function catchError({
  payload,
  error,
  signal,
  retryDelayInMs,
}: Hook & { error: unknown; retryDelayInMs?: number }): Promise<Retry> {
  if (!locals.get(ATTEMPT) && !signal.aborted) {
    // The ledger has counted nothing, so the engine may try again by its own policy, and after that the sweep.
    log.warn({ err: error, ...payload }, "A run could not take its step.");
    return undefined;
  }
  await logError(error);
  const attempt = undecidedAttempt();
  const delayMs = attempt && (await retryOrHold(attempt, error, { canRetry: retryDelayInMs !== undefined }));
  return delayMs ? { retryDelayInMs: delayMs } : STOP;
}

async function onFailure({ error }: Hook & { error: unknown }): Promise<void> {
  await logError(error);
  const attempt = undecidedAttempt();
  if (attempt) await failForGood(attempt, error);
}

async function onSuccess({ output }: Hook & { output: unknown }): Promise<void> {
  const failedWrite = await locals.get(ATTEMPT)?.finishWrites();
  const attempt = undecidedAttempt();
  if (!attempt) return;

  if (failedWrite) {
    // The run returned without awaiting it, and its work is not done.
    await logError(failedWrite.reason);
    await retryOrHold(attempt, failedWrite.reason, { canRetry: false });
    if (!attempt.isSettled) await failForGood(attempt, failedWrite.reason);
    return;
  }
  const result = resultOf(output, attempt);
  await attempt
    .write(() => commit(finishStep, { guard: attempt.guard, result }))
    .catch((err: unknown) => {
      log.warn({ err, ...attempt.holder }, "A step's success could not be recorded. The sweep will do it.");
      attempt.leaveNote({ result });
    });
}

/**
 * All the failure handling that an item task needs. What a hook cannot record, the sweep reads from the engine.
 *
 * @example
 * export const sendInvoiceTask = schemaTask({
 *   ...sendInvoice.task,
 *   ...itemFailureHooks,
 *   run: async (_payload, { signal }) => {
 *     await mail(sendInvoice.current().input.to, { signal });
 *   },
 * });
 */
export const itemFailureHooks = { onStartAttempt, catchError, onFailure, onSuccess };
