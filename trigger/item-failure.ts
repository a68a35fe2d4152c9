import { calculateNextRetryDelay, locals } from "@trigger.dev/core/v3";
import { AbortTaskRunError, type AnyTask, metadata, type TaskIdentifier, type TaskPayload } from "@trigger.dev/sdk";
import type { StepSpec } from "../db/ledger/step-spec.js";
import { type Classify, classifyFailure, explain } from "./library/failures.js";
import {
  type BatchItem,
  type BatchOptions,
  type ItemHandle,
  type ItemTriggerOptions,
  type RequestOptions,
  type TriggerRequest,
  triggerPlainTask,
} from "./library/items/trigger.js";
import { log } from "./library/log.js";
import { ATTEMPT, type Attempt } from "./library/run/attempt.js";
import { isDefinedStep, payloadSchema } from "./library/run/define-step.js";
import { askOwnCatchError, type Hook, type Hooks, IS_DISPATCHED, keepBesideOwnHooks } from "./library/run/own-hooks.js";
import {
  describePlainRun,
  type ItemOfPayload,
  markSubscribedRuns,
  type PlainOptions,
  plainStep,
} from "./library/run/plain-task.js";
import { takeStep } from "./library/run/take-step.js";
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
    requestOptions?: RequestOptions,
  ): Promise<ItemHandle>;
  /** `tasks.batchTrigger`, through the ledger. Either all of the triggers are accepted, or none is. */
  batchTrigger<Task extends AnyTask>(
    task: TaskIdentifier<Task> | Task,
    items: Iterable<BatchItem<TaskPayload<Task>>> | AsyncIterable<BatchItem<TaskPayload<Task>>>,
    options?: BatchOptions,
  ): Promise<{ runCount: number; runs: ItemHandle[] }>;
  /** A step of a plain task, for `startItems`, `restartItem`, a fallback or a child. */
  step<Task extends AnyTask>(
    task: TaskIdentifier<Task> | Task,
    payload: TaskPayload<Task>,
    options?: PlainOptions,
  ): Promise<StepSpec>;
};

const idOf = (task: string | AnyTask): string => (typeof task === "string" ? task : task.id);

/** The run's attempt, once its writes are over, unless the run has been cancelled. */
async function settledAttempt(): Promise<Attempt | undefined> {
  const attempt = locals.get(ATTEMPT);
  await attempt?.finishWrites();
  return attempt?.signal.aborted ? undefined : attempt;
}

/** Takes an attempt from working to having thrown, and logs the error. Whatever it triggers from here on is background work. */
function noteError(attempt: Attempt, error: unknown, classify: Classify | undefined): void {
  attempt.state = { is: "threw" };
  const isExplained = classifyFailure(explain(error, classify)).reason !== "unknown";
  log[isExplained ? "debug" : "warn"]({ err: error, ...attempt.ids }, "An attempt threw.");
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
      const { itemId, ...step } = payloadSchema.parse(payload);
      return { itemId, step };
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
      markSubscribedRuns();
      const run = {
        task: ctx.task.id,
        runId: ctx.run.id,
        runAttempt: ctx.attempt.number,
        metadata: metadata.current(),
        ...(await describeRun(params)),
      };
      locals.set(IS_DISPATCHED, "stepId" in run.step);
      locals.set(ATTEMPT, await takeStep(run, signal));
    },

    // It must never throw, nor return a delay on the engine's last attempt: either would skip `onFailure`.
    async catchError(params) {
      const { ctx, signal, retry, retryDelayInMs: engineMs } = params;
      const attempt = await settledAttempt();
      if (attempt?.state.is === "working") noteError(attempt, params.error, classify);
      const own = await askOwnCatchError(params);
      const error = own?.error;
      const cause = causeOf(error ?? params.error, classify);
      const isStopped = own !== undefined && own.delayMs === undefined;
      if (!attempt && !signal.aborted && !isStopped) {
        // The ledger has counted nothing, so the engine may try again by its own policy, and after that the sweep.
        log.warn({ err: params.error, task: ctx.task.id, runId: ctx.run.id }, "A run that holds no step threw.");
        if (engineMs === undefined || cause.permanent) return { skipRetrying: true, error };
        return { retryDelayInMs: own?.delayMs ?? engineMs, error };
      }

      if (attempt?.state.is === "threw" && !signal.aborted) {
        // The engine counts the attempts of one run, and a step may have had others.
        const { attempts } = attempt.step;
        const counted = retry && calculateNextRetryDelay({ ...retry, maxAttempts: attempts + 1 }, attempts);
        const taskMs = (attempts === ctx.attempt.number ? engineMs : undefined) ?? counted;
        await attempt.retryOrStop(cause, { isStopped, mayGoOn: engineMs !== undefined, taskMs, ownMs: own?.delayMs });
      }
      const retryDelayInMs = attempt?.state.is === "retrying" ? attempt.state.inMs : undefined;
      return retryDelayInMs ? { retryDelayInMs, error } : { skipRetrying: true, error };
    },

    async onFailure({ error }) {
      const attempt = await settledAttempt();
      if (attempt?.state.is === "finished") {
        log.warn({ err: error, ...attempt.ids }, "An attempt threw.");
        attempt.state = { is: "failed" };
      }
      if (attempt?.state.is === "working") {
        // The SDK does not retry this kind of error, and has passed over `catchError`.
        noteError(attempt, error, classify);
        await attempt.retryOrStop(causeOf(error, classify), { isStopped: true });
      }
      await attempt?.failForGood();
    },

    async onSuccess({ output }) {
      const unawaited = await locals.get(ATTEMPT)?.finishWrites();
      const attempt = await settledAttempt();
      if (attempt?.state.is !== "working") return;
      const failedWrite = unawaited ?? attempt.state.failedFinish;
      if (!failedWrite) return attempt.succeed(output);

      // The run has returned without minding that, and its work is not done.
      noteError(attempt, failedWrite.reason, classify);
      await attempt.retryOrStop(causeOf(failedWrite.reason, classify), {});
      await attempt.failForGood();
    },

    onResume() {},
  };
  keepBesideOwnHooks(hooks);

  return {
    ...hooks,
    async trigger(task, payload, given = {}, requestOptions) {
      const id = idOf(task);
      const { tx, ...options } = { background: background.includes(id), ...given };
      const [handle] = await triggerPlainTask(id, [{ payload, options, about: itemOf(payload) }], {
        tx,
        ...requestOptions,
      });
      return handle as ItemHandle;
    },
    async batchTrigger(task, items, { idempotencyKey, idempotencyKeyTTL, tx } = {}) {
      const id = idOf(task);
      const triggers: TriggerRequest[] = [];
      for await (const { payload, options } of items) {
        // As in the SDK, the batch's key stands in for the key of each item that has none.
        const shared = {
          idempotencyKey: idempotencyKey && [idempotencyKey, String(triggers.length)].flat(),
          idempotencyKeyTTL,
        };
        triggers.push({
          payload,
          options: { background: background.includes(id), ...shared, ...options },
          about: itemOf(payload),
        });
      }
      const runs = await triggerPlainTask(id, triggers, { tx });
      return { runCount: runs.length, runs };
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
