import {
  calculateNextRetryDelay,
  isOOMRunError,
  type MachinePresetName,
  type RunStatus,
  shouldLookupRetrySettings,
  shouldRetryError,
  type TaskManifest,
  type TaskRunError,
  type TaskRunExecutionRetry,
  type TaskRunFailedExecutionResult,
  type TaskRunInternalError,
  taskRunErrorEnhancer,
} from "@trigger.dev/core/v3";
import { maxAttemptsOf, type Run } from "./run.js";

export type NextMove = { status: RunStatus } | { retry: TaskRunExecutionRetry; machine: MachinePresetName };

const STATUS_BY_CODE: Partial<Record<TaskRunInternalError["code"], RunStatus>> = {
  MAX_DURATION_EXCEEDED: "TIMED_OUT",
  TASK_PROCESS_OOM_KILLED: "CRASHED",
  TASK_PROCESS_MAYBE_OOM_KILLED: "CRASHED",
  TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE: "CRASHED",
  TASK_PROCESS_SIGSEGV: "CRASHED",
  HANDLE_ERROR_ERROR: "CRASHED",
  RECURSIVE_WAIT_DEADLOCK: "FAILED",
  TASK_INPUT_ERROR: "FAILED",
  TASK_OUTPUT_ERROR: "FAILED",
  TASK_MIDDLEWARE_ERROR: "FAILED",
  TASK_RUN_UNCAUGHT_EXCEPTION: "FAILED",
  TASK_RUN_STALLED_EXECUTING: "FAILED",
};

export const statusOf = (error: TaskRunError): RunStatus =>
  error.type === "INTERNAL_ERROR" ? (STATUS_BY_CODE[error.code] ?? "SYSTEM_FAILURE") : "FAILED";

/** What Trigger.dev's server makes of a failed attempt. The worker only proposes a retry, and may be overruled. */
export function afterFailure(failure: TaskRunFailedExecutionResult, run: Run, task: TaskManifest): NextMove {
  const error = taskRunErrorEnhancer(failure.error);
  const final = { status: statusOf(error) };

  // After a death the task's own policy decides, whatever maxAttempts the run was given.
  const byPolicy = (machine: MachinePresetName): NextMove => {
    const delay = task.retry && calculateNextRetryDelay(task.retry, run.attempts);
    return delay === undefined ? final : { retry: { timestamp: run.clock.now() + delay, delay }, machine };
  };

  if (isOOMRunError(failure.error)) {
    const larger = task.retry?.outOfMemory?.machine;
    return larger && larger !== run.machine ? byPolicy(larger) : final;
  }
  if (!shouldRetryError(error) || run.attempts >= (maxAttemptsOf(run, task) ?? 1)) return final;
  if (failure.retry) return { retry: failure.retry, machine: run.machine };
  return shouldLookupRetrySettings(error) || isStall(error) ? byPolicy(run.machine) : final;
}

const isStall = (error: TaskRunError) => error.type === "INTERNAL_ERROR" && error.code === "TASK_RUN_STALLED_EXECUTING";
