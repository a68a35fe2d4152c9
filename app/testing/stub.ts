import {
  calculateNextRetryDelay,
  parseError,
  parsePacket,
  stringifyIO,
  type TaskManifest,
  TaskRunContext,
  type TaskRunError,
  type TaskRunExecutionResult,
} from "@trigger.dev/core/v3";
import type { AttemptOptions, WorkerAttempt } from "../runner/attempt.js";
import { errorOf } from "../runner/interruptions.js";

/** It takes what a task's `run` takes. */
export type Stub<Payload, Output> = (
  payload: Payload,
  params: { ctx: TaskRunContext; signal: AbortSignal },
) => Output | Promise<Output>;

/** An attempt that calls `stub` in this process, with none of the task's hooks. What it throws is retried as usual. */
export function startStub<Payload>(
  task: TaskManifest,
  stub: Stub<Payload, unknown>,
  options: AttemptOptions,
): WorkerAttempt {
  const { execution, clock, interruption } = options;
  const { id, payload, payloadType, maxAttempts = 1, maxDuration } = execution.run;
  const controller = new AbortController();

  async function call(): Promise<TaskRunExecutionResult> {
    if (interruption) return { ok: false, id, error: errorOf(interruption, maxDuration) };
    try {
      const params = { ctx: TaskRunContext.parse(execution), signal: controller.signal };
      const output = await stringifyIO(await stub(await parsePacket({ data: payload, dataType: payloadType }), params));
      return { ok: true, id, output: output.data, outputType: output.dataType };
    } catch (error) {
      const mayRetry = task.retry && !(error instanceof Error && error.name === "AbortTaskRunError");
      const delay = mayRetry && calculateNextRetryDelay({ ...task.retry, maxAttempts }, execution.attempt.number);
      const retry = typeof delay === "number" ? { delay, timestamp: clock.now() + delay } : undefined;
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
