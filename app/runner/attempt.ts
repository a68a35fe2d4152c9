import type { TaskRunExecution, TaskRunExecutionResult, TaskRunInternalError } from "@trigger.dev/core/v3";
import pidusage from "pidusage";
import { setAlarm } from "./alarm.js";
import type { Interruption } from "./interruptions.js";
import { memoryAllowance } from "./machines.js";
import type { WorkerProcess } from "./worker-process.js";

/** Most attempts are over before the first look, and so cost none. */
const MEMORY_CHECK_MS = 200;
/** Trigger.dev's patience with a worker that sends no heartbeat. */
const STALL_MS = 5 * 60_000;
/** Time for a cancelled task to heed its signal and for its onCancel hooks. */
const CANCEL_GRACE_MS = 2_000;

const INTERRUPTION_CODES = { crash: "TASK_PROCESS_MAYBE_OOM_KILLED", timeout: "MAX_DURATION_EXCEEDED" } as const;

export type Attempt = {
  /** Never rejects: a worker's death is a failed result. */
  result: Promise<TaskRunExecutionResult>;
  cancel(): void;
};

/** Hands an attempt to a worker and keeps its limits from outside, where a frozen worker cannot escape them. */
export function startAttempt(worker: WorkerProcess, execution: TaskRunExecution, interruption?: Interruption): Attempt {
  let isOver = false;
  let grace: NodeJS.Timeout | undefined;

  function kill(code: TaskRunInternalError["code"]) {
    if (!isOver) worker.kill({ type: "INTERNAL_ERROR", code });
  }

  const mostMemory = worker.rss + memoryAllowance(execution.machine.name);
  function checkMemory() {
    if (worker.pid === undefined) return;
    pidusage(worker.pid, (error, usage) => {
      if (!error && usage?.memory > mostMemory) kill("TASK_PROCESS_OOM_KILLED");
    });
  }

  const deadline = Date.now() + (execution.run.maxDuration ?? Infinity) * 1000;
  const clearDeadline = setAlarm(deadline, () => kill("MAX_DURATION_EXCEEDED"));
  const stall = setTimeout(kill, STALL_MS, "TASK_RUN_STALLED_EXECUTING");
  const memoryChecks = setInterval(checkMemory, MEMORY_CHECK_MS);

  const result = new Promise<TaskRunExecutionResult>((resolve) => {
    function end(result: TaskRunExecutionResult) {
      isOver = true;
      worker.onMessage = worker.onDeath = undefined;
      clearDeadline();
      for (const timer of [stall, memoryChecks, grace]) clearTimeout(timer);
      resolve(result);
    }
    worker.onDeath = (error) => end({ ok: false, id: execution.run.id, error });
    worker.onMessage = (message) => {
      if (message.type === "ended") end(message.result);
      if (message.type === "heartbeat") stall.refresh();
      if (message.type === "held" && interruption) kill(INTERRUPTION_CODES[interruption]);
    };
  });
  worker.send({ type: "execute", execution, hold: interruption !== undefined });

  return {
    result,
    cancel() {
      worker.send({ type: "cancel" });
      grace = setTimeout(kill, CANCEL_GRACE_MS, "TASK_RUN_CANCELLED");
    },
  };
}
