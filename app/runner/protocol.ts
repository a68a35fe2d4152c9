import type {
  ConcurrencyLimitManifest,
  QueueManifest,
  TaskManifest,
  TaskRunError,
  TaskRunExecution,
  TaskRunExecutionResult,
} from "@trigger.dev/core/v3";

/** What a project declares. Each task already has the config's defaults. */
export type Manifest = { tasks: TaskManifest[]; queues: QueueManifest[]; limits: ConcurrencyLimitManifest[] };

export type ToWorker =
  /** With `hold`, the attempt stands still after its start hooks, so that an interruption cannot come too late. */
  { type: "execute"; execution: TaskRunExecution; hold: boolean } | { type: "cancel" };

export type FromWorker =
  | { type: "ready"; manifest: Manifest; rss: number }
  | { type: "unloadable"; message: string }
  /** The answer to `hold`: the start hooks are over, and the task's `run` would be next. */
  | { type: "held" }
  | { type: "heartbeat" }
  | { type: "ended"; result: TaskRunExecutionResult; rss: number }
  | { type: "uncaught"; error: TaskRunError };
