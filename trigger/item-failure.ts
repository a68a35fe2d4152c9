import { AbortTaskRunError, type AnyTask, locals, type TaskIdentifier, type TaskPayload } from "@trigger.dev/sdk";
import type { StepSpec } from "../db/ledger/step-spec.js";
import { type Classify, classifyFailure, explain } from "./library/failures.js";
import { log } from "./library/log.js";
import { ATTEMPT, type Attempt, takeStep } from "./library/run/attempt.js";
import { isDefinedStep, payloadSchema } from "./library/run/define-step.js";
import { failForGood, retryOrHold, succeed } from "./library/run/endings.js";
import { askOwnCatchError, type Hook, type Hooks, IS_DISPATCHED, keepBesideOwnHooks } from "./library/run/own-hooks.js";
import {
  describePlainRun,
  type ItemOfPayload,
  type ItemTriggerOptions,
  type PlainOptions,
  plainStep,
  triggerPlainTask,
} from "./library/run/plain-task.js";
import { causeOf } from "./library/run/verdict.js";

export type ItemHooksOptions<Payload> = {
  /** Which item a plain task's payload is about. The default takes its `itemId`. */
  item?: (payload: Payload) => ItemOfPayload;
  /** What errors of your own mean. Return nothing, or false, for one that it does not know. */
  classify?: Classify;
  /** The tasks whose outcome never changes their item's status. */
  background?: string[];
};

export type ItemHooks = Hooks & {
  /**
   * `tasks.trigger`, through the ledger. Outside a run it starts the item. Inside a run of the same item it names what
   * follows, which starts once that run has succeeded.
   */
  trigger<Task extends AnyTask>(
    task: TaskIdentifier<Task> | Task,
    payload: TaskPayload<Task>,
    options?: ItemTriggerOptions,
  ): Promise<{ itemId: string }>;
  /** A step of a plain task, for `startItems`, `restartItem`, a fallback or a child. */
  step<Task extends AnyTask>(
    task: TaskIdentifier<Task> | Task,
    payload: TaskPayload<Task>,
    options?: PlainOptions,
  ): Promise<StepSpec>;
};

const idOf = (task: string | AnyTask): string => (typeof task === "string" ? task : task.id);

/** The attempt whose outcome a hook may still decide. */
function undecidedAttempt(): Attempt | undefined {
  const attempt = locals.get(ATTEMPT);
  return attempt?.isSettled || attempt?.signal.aborted ? undefined : attempt;
}

/** Marks the attempt as failed, and logs its error once. */
async function noteError(error: unknown, classify: Classify | undefined): Promise<void> {
  const attempt = locals.get(ATTEMPT);
  await attempt?.finishWrites();
  if (!attempt || attempt.hasThrown || attempt.signal.aborted) return;
  attempt.hasThrown = true;
  const isExplained = !attempt.isSettled && classifyFailure(explain(error, classify)).reason !== "unknown";
  log[isExplained ? "debug" : "warn"]({ err: error, ...attempt.holder, task: attempt.step.task }, "An attempt threw.");
}

/**
 * All the failure handling that an item task needs, for an application whose payloads and errors are its own. What a
 * hook cannot record, the sweep reads from the engine.
 *
 * @example
 * export const itemFailureHooks = createItemHooks({
 *   item: ({ itemId, userId }) => ({ id: itemId, owner: userId }),
 *   classify: (error) => error instanceof CardError && { reason: "card_declined", permanent: true },
 * });
 */
export function createItemHooks<Payload = Record<string, string>>(options: ItemHooksOptions<Payload> = {}): ItemHooks {
  const { item, classify, background = [] } = options;
  const itemOf = (payload: unknown): ItemOfPayload =>
    item ? item(payload as Payload) : { id: Object(payload).itemId };

  async function describeRun({ payload, ctx }: Hook) {
    if (isDefinedStep(ctx.task.id)) {
      const { itemId, stepId } = payloadSchema.parse(payload);
      return { itemId, step: stepId };
    }
    try {
      return await describePlainRun(ctx, payload, itemOf(payload), background.includes(ctx.task.id));
    } catch (error) {
      // No later attempt has another payload.
      throw new AbortTaskRunError(Object(error).message);
    }
  }

  const hooks: Hooks = {
    async onStartAttempt(params) {
      const { ctx, signal } = params;
      locals.set(ATTEMPT, undefined);
      const run = {
        task: ctx.task.id,
        runId: ctx.run.id,
        runAttempt: ctx.attempt.number,
        ...(await describeRun(params)),
      };
      locals.set(IS_DISPATCHED, typeof run.step === "string");
      locals.set(ATTEMPT, await takeStep(run, signal));
    },

    // It must never throw, nor return a delay on the engine's last attempt: either would skip `onFailure`.
    async catchError(params) {
      const { ctx, signal, retryDelayInMs: engineMs } = params;
      await noteError(params.error, classify);
      const own = await askOwnCatchError(params);
      const error = own?.error;
      const cause = causeOf(error ?? params.error, classify);
      const isStopped = own !== undefined && own.delayMs === undefined;
      if (!locals.get(ATTEMPT) && !signal.aborted && !isStopped) {
        // The ledger has counted nothing, so the engine may try again by its own policy, and after that the sweep.
        log.warn({ err: params.error, task: ctx.task.id, runId: ctx.run.id }, "A run that holds no step threw.");
        if (engineMs === undefined || cause.permanent) return { skipRetrying: true, error };
        return { retryDelayInMs: own?.delayMs ?? engineMs, error };
      }
      const attempt = undecidedAttempt();
      if (attempt && !isStopped) await retryOrHold(attempt, cause, { engineMs, ownMs: own?.delayMs });
      const retryDelayInMs = locals.get(ATTEMPT)?.retryInMs;
      return retryDelayInMs ? { retryDelayInMs, error } : { skipRetrying: true, error };
    },

    async onFailure({ error }) {
      await noteError(error, classify);
      const attempt = undecidedAttempt();
      if (attempt) await failForGood(attempt, causeOf(error, classify));
    },

    async onSuccess({ output }) {
      const unawaited = await locals.get(ATTEMPT)?.finishWrites();
      const attempt = undecidedAttempt();
      if (!attempt) return;
      const failedWrite = unawaited ?? attempt.failedFinish;
      if (!failedWrite) return succeed(attempt, output);

      // The run has returned without minding that, and its work is not done.
      await noteError(failedWrite.reason, classify);
      const cause = causeOf(failedWrite.reason, classify);
      await retryOrHold(attempt, cause);
      if (!attempt.isSettled) await failForGood(attempt, cause);
    },

    onResume() {},
  };
  keepBesideOwnHooks(hooks);

  return {
    ...hooks,
    async trigger(task, payload, given) {
      const id = idOf(task);
      return triggerPlainTask(id, payload, itemOf(payload), { background: background.includes(id), ...given });
    },
    step: (task, payload, given) => plainStep(idOf(task), payload, given),
  };
}

/**
 * The hooks for a task of `defineStep`, or for any task whose payload has an `itemId`.
 *
 * @example
 * export const resizeTask = task({
 *   id: "resize",
 *   ...itemFailureHooks,
 *   run: async ({ itemId }: { itemId: string }) => resize(itemId),
 * });
 */
export const itemFailureHooks = createItemHooks();
