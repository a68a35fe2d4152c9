import { clearTimeout, setTimeout } from "node:timers";
import type {
  CompletedWaitpoint,
  TaskRunError,
  TaskRunExecution,
  TaskRunExecutionResult,
  TaskRunInternalError,
} from "@trigger.dev/core/v3";
import type { Clock } from "./clock.js";
import { errorOf, type Interruption } from "./interruptions.js";
import { memoryAllowance } from "./machines.js";
import { HEARTBEAT_MS, type LogEntry, type WaitRequest, type Worker } from "./protocol.js";
import { UsedTime } from "./used-time.js";

/** Most attempts are over before the first check, and so cost none. */
const CHECK_MS = 200;
/** A worker that is silent for longer is blocked, and its silence counts as work. */
const OVERDUE_MS = 2 * HEARTBEAT_MS;
/** Trigger.dev's patience with a worker that sends no heartbeat. */
const STALL_MS = 5 * 60_000;
/** Time for a cancelled task to heed its signal and for its onCancel hooks. */
const CANCEL_GRACE_MS = 2_000;

export type WorkerAttempt = {
  /** Never rejects: a worker's death is a failed result. */
  result: Promise<TaskRunExecutionResult>;
  /** Ends the wait that `onWait` announced. */
  resume(id: string, waitpoints: CompletedWaitpoint[]): void;
  cancel(): void;
  kill(cause: TaskRunError): void;
};

export type AttemptOptions = {
  execution: TaskRunExecution;
  clock: Clock;
  interruption: Interruption | undefined;
  onWait(request: WaitRequest): void;
  onWaitWithdrawn(id: string): void;
  onLog(entry: LogEntry): void;
};

/** Hands an attempt to a worker and keeps its limits from outside, where a frozen worker cannot escape them. */
export function startAttempt(worker: Worker, options: AttemptOptions): WorkerAttempt {
  const { execution, clock, interruption } = options;
  const { maxDuration } = execution.run;
  const mostMs = (maxDuration ?? Infinity) * 1000;
  const mostMemory = worker.rss + memoryAllowance(execution.machine.name);
  const time = new UsedTime();
  let openWaits = 0;
  let isOver = false;
  let grace: NodeJS.Timeout | undefined;

  function kill(cause: TaskRunError) {
    if (!isOver) worker.kill(cause);
  }
  const killFor = (code: TaskRunInternalError["code"]) => kill({ type: "INTERNAL_ERROR", code });

  const checks = setInterval(() => {
    time.look();
    if (time.silentMs > STALL_MS) killFor("TASK_RUN_STALLED_EXECUTING");
    if (openWaits > 0 || !worker.measureMemory) return;
    if (time.usedMs + time.silentMs - OVERDUE_MS > mostMs) kill(errorOf("timeout", maxDuration));
    worker.measureMemory((bytes) => {
      if (bytes > mostMemory) killFor("TASK_PROCESS_OOM_KILLED");
    });
  }, CHECK_MS);

  const result = new Promise<TaskRunExecutionResult>((resolve) => {
    function end(result: TaskRunExecutionResult) {
      isOver = true;
      worker.onMessage = worker.onDeath = undefined;
      clearInterval(checks);
      clearTimeout(grace);
      resolve(result);
    }
    worker.onDeath = (error) => end({ ok: false, id: execution.run.id, error });
    worker.onMessage = (message) => {
      if (message.type === "ended") end(message.result);
      if (message.type === "held" && interruption) kill(errorOf(interruption, maxDuration));
      if (message.type === "heartbeat") {
        time.heartbeat(message.usedMs);
        if (time.usedMs > mostMs) kill(errorOf("timeout", maxDuration));
      }
      if (message.type === "wait") {
        openWaits++;
        options.onWait(message);
      }
      if (message.type === "withdraw") options.onWaitWithdrawn(message.id);
      if (message.type === "log") options.onLog(message.entry);
    };
  });
  worker.send({ type: "execute", execution, hold: interruption !== undefined, aheadMs: clock.aheadMs });

  return {
    result,
    kill,
    resume(id, waitpoints) {
      openWaits--;
      worker.send({ type: "resume", id, waitpoints, aheadMs: clock.aheadMs });
    },
    cancel() {
      worker.send({ type: "cancel" });
      grace = setTimeout(killFor, CANCEL_GRACE_MS, "TASK_RUN_CANCELLED");
    },
  };
}
