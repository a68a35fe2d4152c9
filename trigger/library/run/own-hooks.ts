// A task has one hook of each kind, so one that is written after the spread replaces Intake's. Here both are made to run.
import {
  type AnyOnCatchErrorHookFunction,
  calculateNextRetryDelay,
  lifecycleHooks,
  locals,
  type RetryOptions,
  resourceCatalog,
} from "@trigger.dev/core/v3";
import type { Context } from "@trigger.dev/sdk";
import { log } from "../log.js";
import { oneAProcess } from "../process-state.js";
import { ATTEMPT } from "./attempt.js";
import { RUN_REFUSED } from "./take-step.js";

export type Hook = { payload: unknown; ctx: Context; signal: AbortSignal };
export type Retry = { skipRetrying: true; error?: Error } | { retryDelayInMs: number; error?: Error } | undefined;

export type Hooks = {
  onStartAttempt(params: Hook): Promise<void>;
  catchError(params: Hook & { error: unknown; retry?: RetryOptions; retryDelayInMs?: number }): Promise<Retry>;
  onFailure(params: Hook & { error: unknown }): Promise<void>;
  onSuccess(params: Hook & { output: unknown }): Promise<void>;
  /** Does nothing. A task that has replaced all four of the others is known by it. */
  onResume(): void;
};

const { hooksOf, ownCatchError } = oneAProcess("hooks", {
  /** For each of Intake's hook functions, the set that it belongs to. */
  hooksOf: new WeakMap<object, Hooks>(),
  /** By task. */
  ownCatchError: new Map<string, AnyOnCatchErrorHookFunction>(),
});

/** The ledger has a step for this run. If the run cannot take it, another will. */
export const IS_DISPATCHED = oneAProcess("isDispatched", locals.create<boolean>("intake.isDispatched"));

export function keepBesideOwnHooks(hooks: Hooks): void {
  for (const hook of Object.values(hooks)) hooksOf.set(hook, hooks);
  lifecycleHooks.registerGlobalStartAttemptHook({ id: "intake", fn: putHooksBack });
  lifecycleHooks.registerGlobalResumeHook({ id: "intake", fn: reportResume });
}

/** Looks at a run that is suspended in a wait grow far apart, so it says when it is at work again. */
async function reportResume(): Promise<void> {
  const attempt = locals.get(ATTEMPT);
  if (attempt?.state.is !== "working") return;
  await attempt
    .record({})
    .catch((err: unknown) => log.warn({ err, ...attempt.ids }, "The end of a wait could not be recorded."));
}

/** The SDK takes a rejection with no error for a success, and no hook can tell the two apart. */
function failOnEmptyRejection(task: string, hooks: Hooks): void {
  const { fns } = resourceCatalog.getTask(task) ?? {};
  if (!fns || hooksOf.has(fns.run)) return;
  const { run } = fns;
  fns.run = async (...args) => {
    try {
      return await run(...args);
    } catch (error) {
      throw error || new Error(`The run was rejected with ${JSON.stringify(error)}, in place of an error.`);
    }
  };
  hooksOf.set(fns.run, hooks);
}

/** It runs before every attempt of every task in the process. */
async function putHooksBack(params: Hook): Promise<void> {
  const task = params.ctx.task.id;
  const start = lifecycleHooks.getTaskStartAttemptHook(task);
  const catchError = lifecycleHooks.getTaskCatchErrorHook(task);
  const failure = lifecycleHooks.getTaskFailureHook(task);
  const success = lifecycleHooks.getTaskSuccessHook(task);
  const all = [start, catchError, failure, success, lifecycleHooks.getTaskResumeHook(task)];
  const hooks = all.map((hook) => hook && hooksOf.get(hook)).find(Boolean);
  if (!hooks) return;
  failOnEmptyRejection(task, hooks);

  if (catchError && !hooksOf.has(catchError)) {
    ownCatchError.set(task, catchError);
    lifecycleHooks.registerTaskCatchErrorHook(task, { fn: hooks.catchError });
  }
  if (failure && !hooksOf.has(failure)) {
    const fn: typeof failure = async (failed) => {
      try {
        await hooks.onFailure(failed);
      } finally {
        // The run has failed, but the task has not if its step goes on in another run.
        const attempt = locals.get(ATTEMPT);
        const goesOn = attempt ? attempt.state.is === "retrying" : locals.get(IS_DISPATCHED);
        if (!goesOn && Object(failed.error).message !== RUN_REFUSED) await failure(failed);
      }
    };
    hooksOf.set(fn, hooks);
    lifecycleHooks.registerTaskFailureHook(task, { fn });
  }
  if (success && !hooksOf.has(success)) {
    // The task's own comes first, since it may trigger what follows.
    const fn: typeof success = async (succeeded) => {
      try {
        await success(succeeded);
      } finally {
        await hooks.onSuccess(succeeded);
      }
    };
    hooksOf.set(fn, hooks);
    lifecycleHooks.registerTaskSuccessHook(task, { fn });
  }
  // The executor has already chosen the task's start hook, which runs after this one.
  if (start && !hooksOf.has(start)) await hooks.onStartAttempt(params);
}

const IS_ASKING = locals.create<boolean>("intake.asksOwnCatchError");

/** What the application's own `catchError` has decided. With no `delayMs`, no attempt is to follow. */
export type OwnDecision = { delayMs?: number; error?: Error };

/** Asks the task's own `catchError` and then the global ones, and reads the first answer as the SDK would. */
export async function askOwnCatchError(params: Hook): Promise<OwnDecision | undefined> {
  // One of them may itself call Intake's.
  if (locals.get(IS_ASKING)) return undefined;
  locals.set(IS_ASKING, true);
  const own = ownCatchError.get(params.ctx.task.id);
  const hooks = [...(own ? [own] : []), ...lifecycleHooks.getGlobalCatchErrorHooks().map(({ fn }) => fn)];
  try {
    for (const hook of hooks) {
      const answer = await hook(params as Parameters<AnyOnCatchErrorHookFunction>[0]);
      if (!answer) continue;
      const { skipRetrying, retryAt, retryDelayInMs, retry } = answer;
      const error = answer.error instanceof Error ? answer.error : undefined;
      if (skipRetrying) return { error };
      if (retryAt) return { error, delayMs: retryAt.getTime() - Date.now() };
      return { error, delayMs: retryDelayInMs ?? (retry && calculateNextRetryDelay(retry, params.ctx.attempt.number)) };
    }
    return undefined;
  } catch (err) {
    log.error({ err, task: params.ctx.task.id }, "A catchError hook threw, so the task is not retried.");
    return {};
  } finally {
    locals.set(IS_ASKING, false);
  }
}
