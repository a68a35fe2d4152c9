import { AbortTaskRunError, type Context, locals } from "@trigger.dev/sdk";
import { backoffMs, whyNoRetry } from "../db/policy.js";
import { policyOf } from "../db/settings.js";
import { failStep } from "../db/steps/fail.js";
import { heldBy } from "../db/steps/guards.js";
import { scheduleRetry } from "../db/steps/schedule-retry.js";
import { ATTEMPT, type Attempt, closeStep, commitForRun, takeStep } from "./lifecycle/attempt.js";
import type { Payload } from "./lifecycle/define-step.js";
import { classifyFailure } from "./lifecycle/failures.js";
import { hideSecrets, log } from "./lifecycle/log.js";

type Hook = { payload: Payload; ctx: Context; signal: AbortSignal };
type Retry = { skipRetrying: true } | { retryDelayInMs: number } | undefined;

const STOP = { skipRetrying: true } as const;

/** The attempt whose outcome a hook may still decide. */
function undecidedAttempt(): Attempt | undefined {
  const attempt = locals.get(ATTEMPT);
  return attempt?.isSettled || attempt?.signal.aborted ? undefined : attempt;
}

function judge({ step }: Attempt, error: unknown) {
  const { notBefore, ...failure } = classifyFailure(error);
  const requestedWaitMs = notBefore && Math.max(0, Math.ceil(notBefore.getTime() - Date.now()));
  const cause = { ...failure, message: hideSecrets(failure.message), requestedWaitMs };
  return { cause, whyNoRetry: whyNoRetry(policyOf(step), step.attempts, failure) };
}

/** The ledger keeps only what users may read, so the log is where an operator finds the error itself. */
function logError(error: unknown): void {
  const attempt = locals.get(ATTEMPT);
  if (!attempt || attempt.isLogged || attempt.signal.aborted) return;
  attempt.isLogged = true;
  const isExplained = !attempt.isSettled && classifyFailure(error).reason !== "unknown";
  log[isExplained ? "debug" : "warn"]({ err: error, ...attempt.holder, task: attempt.step.task }, "An attempt threw.");
}

async function onStartAttempt({ payload, ctx, signal }: Hook): Promise<void> {
  locals.set(ATTEMPT, undefined);
  const { itemId, stepId } = payload;
  const run = { itemId, stepId, task: ctx.task.id, runId: ctx.run.id, runAttempt: ctx.attempt.number };
  const step = await takeStep(run, signal);
  if (!step) throw new AbortTaskRunError("This run does not hold its step, so it has done nothing.");
  locals.set(ATTEMPT, {
    step,
    holder: { itemId, stepId, runId: run.runId, attempt: step.attempts },
    signal,
    isSettled: false,
  });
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
  logError(error);
  const attempt = undecidedAttempt();
  if (!attempt) return STOP;

  const { step, holder } = attempt;
  const { cause, whyNoRetry } = judge(attempt, error);
  if (whyNoRetry) return STOP;

  // The ledger's budget is what counts. If the engine's ends first, the next attempt gets a new run.
  const inNewRun = retryDelayInMs === undefined;
  attempt.isSettled = true;
  try {
    let decidedAt = 0;
    const delayMs = await commitForRun(step.itemId, signal, (t) => {
      decidedAt = performance.now();
      return scheduleRetry(t, holder, cause, { inNewRun });
    });
    if (delayMs === undefined || inNewRun) return STOP;
    return { retryDelayInMs: Math.max(1, Math.ceil(delayMs - (performance.now() - decidedAt))) };
  } catch (err) {
    log.warn({ err, ...holder }, "A retry could not be recorded. The next attempt or the sweep will note this one.");
    if (inNewRun || signal.aborted) return STOP;
    return { retryDelayInMs: Math.max(backoffMs(policyOf(step), step.attempts), cause.requestedWaitMs ?? 0) };
  }
}

async function onFailure({ error, signal }: Hook & { error: unknown }): Promise<void> {
  logError(error);
  const attempt = undecidedAttempt();
  if (!attempt) return;
  // With budget left, this is an error that bypassed `catchError`, and that the engine will not retry.
  const { cause, whyNoRetry: why = "non_retryable" } = judge(attempt, error);
  await commitForRun(attempt.step.itemId, signal, (t) => failStep(t, heldBy(attempt.holder), cause, { why }));
}

async function onSuccess(): Promise<void> {
  const attempt = undecidedAttempt();
  if (attempt) await closeStep(attempt);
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
