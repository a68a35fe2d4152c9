import type {
  CompletedWaitpoint,
  ConcurrencyLimitManifest,
  QueueManifest,
  TaskManifest,
  TaskRunError,
  TaskRunExecution,
  TaskRunExecutionResult,
} from "@trigger.dev/core/v3";
import type { FollowUp } from "../../db/ledger/transition.js";

/** What a project declares. Each task already has the config's defaults. */
export type Manifest = {
  tasks: TaskManifest[];
  queues: QueueManifest[];
  limits: ConcurrencyLimitManifest[];
  files: string[];
  /** The names of Intake's observers that the imported files register. */
  observers: string[];
};

/** A worker's one argument, as JSON. */
export type WorkerSettings = {
  /** The only task file to import. The default is all of them. */
  file?: string;
  /** Steps are dispatched by the runner's process, and not through the SDK. */
  leavesDispatch: boolean;
  test?: { skipWaits: boolean };
};

/** `aheadMs` is how far a test has moved the run's clock. */
export type ToWorker =
  /** With `hold`, the attempt stands still after its start hooks, so that an interruption cannot come too late. */
  | { type: "execute"; execution: TaskRunExecution; hold: boolean; aheadMs: number }
  /** The answer to `wait`. */
  | { type: "resume"; id: string; waitpoints: CompletedWaitpoint[]; aheadMs: number }
  | { type: "cancel" };

export type FromWorker =
  | { type: "ready"; manifest: Manifest; rss: number }
  | { type: "unloadable"; message: string }
  /** The answer to `hold`: the start hooks are over, and the task's `run` would be next. */
  | { type: "held" }
  /** `usedMs` is the attempt's time so far, without its waits and whatever else paused the SDK's usage clock. */
  | { type: "heartbeat"; usedMs: number }
  /** What a commit has left to dispatch. It may come between attempts too. */
  | { type: "dispatch"; followUps: FollowUp[] }
  /** The attempt stands still until the run, batch or waitpoint with this id is complete. */
  | { type: "wait"; id: string }
  /** `isSpent` means that a wait was left open or an error uncaught, so the worker cannot serve another. */
  | { type: "ended"; result: TaskRunExecutionResult; rss: number; isSpent: boolean }
  | { type: "uncaught"; error: TaskRunError };

export const HEARTBEAT_MS = 1_000;
