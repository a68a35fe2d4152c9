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

/** One call of the SDK's `logger` or of `console`. */
export type LogEntry = {
  level: "debug" | "info" | "warn" | "error";
  message: string;
  /** What `logger` was given beside the message. */
  properties?: Record<string, unknown>;
  attempt: number;
};

/** `id` names a run, a batch or a waitpoint. A subscriber makes one up, and says which run it `follows`. */
export type WaitRequest = { id: string; follows?: { runId: string; seenAt: number } };

/** Who made a request, and from where in the source. */
export type Caller = { runId: string; task: string; attempt: number; stack: string };

/** A request and its outcome between processes. Bodies are in base64. */
export type SentRequest = {
  url: string;
  method: string;
  headers: [string, string][];
  redirect: RequestRedirect;
  body?: string;
};
export type SentOutcome =
  | { is: "response"; url: string; status: number; statusText: string; headers: [string, string][]; body?: string }
  | { is: "error"; name: string; message: string; cause?: { message: string; code?: string } }
  | { is: "unanswered" };

/** A worker's one argument, as JSON. */
export type WorkerSettings = {
  /** The only task file to import. The default is all of them. */
  file?: string;
  /** With it, the runner's process dispatches what the worker commits, and delivers its events if it has the same observers. */
  server?: { hasSameObservers: boolean };
  test?: { skipWaits: boolean };
};

/** `aheadMs` is how far a test has moved the run's clock. */
export type ToWorker =
  /** With `hold`, the attempt stands still after its start hooks, so that an interruption cannot come too late. */
  | { type: "execute"; execution: TaskRunExecution; hold: boolean; aheadMs: number }
  /** The answer to `wait`. */
  | { type: "resume"; id: string; waitpoints: CompletedWaitpoint[]; aheadMs: number }
  | { type: "cancel" };

/** The answer to `fetch`. */
export type Fetched = { type: "fetched"; id: number; outcome: SentOutcome };

export type FromWorker =
  | { type: "ready"; manifest: Manifest; rss: number }
  | { type: "unloadable"; message: string }
  /** The answer to `hold`: the start hooks are over, and the task's `run` would be next. */
  | { type: "held" }
  /** `usedMs` is the attempt's time so far, without its waits and whatever else paused the SDK's usage clock. */
  | { type: "heartbeat"; usedMs: number }
  /** What a commit has left to do. It may come between attempts too. */
  | { type: "committed"; followUps: FollowUp[] }
  /** The attempt stands still until it is resumed. */
  | ({ type: "wait" } & WaitRequest)
  /** A subscriber has gone on by itself. */
  | { type: "withdraw"; id: string }
  /** Only in tests. */
  | { type: "log"; entry: LogEntry }
  /** Only in tests: a run has called `fetch`, and the test may want to answer. */
  | { type: "fetch"; id: number; request: SentRequest; caller: Caller }
  /** `isSpent` means that a wait was left open or an error uncaught, so the worker cannot serve another. */
  | { type: "ended"; result: TaskRunExecutionResult; rss: number; waitedMs: number; isSpent: boolean }
  | { type: "uncaught"; error: TaskRunError };

/** What executes one attempt at a time: a process, or a place in the test's own. */
export type Worker = {
  /** Resident memory in bytes, between attempts. */
  readonly rss: number;
  /** Only a process can be watched from outside. */
  measureMemory?(report: (bytes: number) => void): void;
  send(message: ToWorker): void;
  kill(cause: TaskRunError): void;
  onMessage?: (message: FromWorker) => void;
  onDeath?: (cause: TaskRunError) => void;
};

/** Where the scheduler gets its workers. */
export type Pool = {
  /** Called when a worker is ready or has left room for another. */
  onChange?: () => void;
  /** An idle worker that has imported only `file`, or without one, every task file, for an attempt of `task`. */
  take(file: string | undefined, task: string): Worker | undefined;
  giveBack(worker: Worker): void;
  /** Starts workers for this many runs. */
  grow(runs: number, file: string | undefined): void;
};

export const HEARTBEAT_MS = 1_000;
