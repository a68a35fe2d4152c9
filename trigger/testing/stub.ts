import {
  calculateNextRetryDelay,
  parseError,
  parsePacket,
  stringifyIO,
  type TaskManifest,
  TaskRunContext,
  type TaskRunError,
  type TaskRunExecution,
  type TaskRunExecutionResult,
} from "@trigger.dev/core/v3";
import { STEP_KEY } from "../library/engine/engine.js";
import type { Attempt } from "../library/run/attempt.js";
import { payloadSchema } from "../library/run/define-step.js";
import { takeStep } from "../library/run/take-step.js";
import { causeOf } from "../library/run/verdict.js";
import type { AttemptOptions, WorkerAttempt } from "../runner/attempt.js";
import { errorOf } from "../runner/interruptions.js";

/** It takes what a task's `run` takes. */
export type Stub<Payload, Output> = (
  payload: Payload,
  params: { ctx: TaskRunContext; signal: AbortSignal },
) => Output | Promise<Output>;

/** Takes the step that the ledger has dispatched this run for, if it has, as the task's hooks would. */
async function takeOwnStep({ task, run, attempt }: TaskRunExecution, payload: unknown, signal: AbortSignal) {
  const plain = run.metadata?.[STEP_KEY];
  const { data: ids } = payloadSchema.safeParse(plain ?? payload);
  if (!ids || run.parentTaskRunId) return undefined;
  const policy = plain ? { maxAttempts: run.maxAttempts ?? 1, maxDuration: run.maxDuration } : undefined;
  const { itemId, ...step } = ids;
  return takeStep({ itemId, step, policy, task: task.id, runId: run.id, runAttempt: attempt.number }, signal);
}

/** Records a failed attempt of a step. Returns the delay before the run's next one, if it is to have one. */
async function recordError(attempt: Attempt, error: unknown, engineMs: number | undefined) {
  await attempt.retryOrStop(causeOf(error), { mayGoOn: engineMs !== undefined, taskMs: engineMs });
  await attempt.failForGood();
  return attempt.state.is === "retrying" ? attempt.state.inMs : undefined;
}

/** An attempt that calls `stub` in this process, with none of the task's hooks. What it throws is retried as usual. */
export function startStub<Payload>(
  task: TaskManifest,
  stub: Stub<Payload, unknown>,
  options: AttemptOptions,
): WorkerAttempt {
  const { execution, clock, interruption } = options;
  const { id, payload: data, payloadType: dataType, maxAttempts = 1, maxDuration } = execution.run;
  const controller = new AbortController();
  const { signal } = controller;

  async function call(): Promise<TaskRunExecutionResult> {
    let attempt: Attempt | undefined;
    try {
      const payload = await parsePacket({ data, dataType });
      attempt = await takeOwnStep(execution, payload, signal);
      if (interruption) return { ok: false, id, error: errorOf(interruption, maxDuration) };
      const returned = await stub(payload, { ctx: TaskRunContext.parse(execution), signal });
      const output = await stringifyIO(returned);
      if (attempt && !signal.aborted) await attempt.succeed(returned);
      return { ok: true, id, output: output.data, outputType: output.dataType };
    } catch (error) {
      const mayRetry = task.retry && !(error instanceof Error && error.name === "AbortTaskRunError");
      const engineMs = mayRetry
        ? calculateNextRetryDelay({ ...task.retry, maxAttempts }, execution.attempt.number)
        : undefined;
      const delay = attempt && !signal.aborted ? await recordError(attempt, error, engineMs) : engineMs;
      const retry = delay === undefined ? undefined : { delay, timestamp: clock.now() + delay };
      return { ok: false, id, error: parseError(error), retry };
    }
  }

  let end: (result: TaskRunExecutionResult) => void;
  const result = new Promise<TaskRunExecutionResult>((resolve) => {
    end = resolve;
    void call().then(resolve);
  });
  function kill(error: TaskRunError) {
    controller.abort();
    end({ ok: false, id, error });
  }
  return { result, kill, cancel: () => kill({ type: "INTERNAL_ERROR", code: "TASK_RUN_CANCELLED" }), resume() {} };
}
