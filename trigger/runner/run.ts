import type {
  IOPacket,
  MachinePresetName,
  RunStatus,
  TaskManifest,
  TaskRunError,
  TaskRunExecution,
  TriggerTaskRequestBody,
} from "@trigger.dev/core/v3";
import { Clock } from "./clock.js";
import { MACHINES } from "./machines.js";
import type { LogEntry } from "./protocol.js";
import { refusal } from "./refusal.js";
import { createKey, type Key, newId } from "./store.js";

export type TriggerOptions = NonNullable<TriggerTaskRequestBody["options"]>;
export type Trigger = {
  taskId: string;
  payload: IOPacket;
  options: TriggerOptions;
  isReplay?: boolean;
  batchId?: string;
  scheduleId?: string;
};

/** Times are milliseconds since the epoch, on the run's clock. Relatives are ids, so that they can be forgotten. */
export type Run = Trigger & {
  id: string;
  key?: Key;
  clock: Clock;
  status: RunStatus;
  machine: MachinePresetName;
  priority: number;
  /** Its place in the queue: the real time at which it joined, less its head start. */
  turn: number;
  ttl: TriggerOptions["ttl"];
  tags: string[];
  metadata?: TaskRunExecution["run"]["metadata"];
  depth: number;
  parentId?: string;
  rootId?: string;
  childIds: string[];
  attempts: number;
  createdAt: number;
  /** It rises with every change, by a millisecond if no time has passed, so a subscriber can tell what it has seen. */
  updatedAt: number;
  /** The number of the engine's change that was this run's last. */
  revision: number;
  delayedUntil?: number;
  expiresAt?: number;
  startedAt?: number;
  finishedAt?: number;
  durationMs: number;
  output?: IOPacket;
  error?: TaskRunError;
  /** The chunks of each stream that it writes, and of each that is sent to it, as JSON or plain text. */
  streams: Map<string, string[]>;
  inputs: Map<string, string[]>;
  /** Kept only in tests. */
  logs: LogEntry[];
  /** Calls off what the run is waiting for: its delay, its ttl or its retry. */
  clearAlarm?: () => void;
};

export type Environment = TaskRunExecution["environment"]["type"];

/** Trigger.dev raises a shorter maxDuration to this. */
const LEAST_MAX_DURATION_S = 5;
const MOST_TAGS = 10;
const MOST_METADATA_KB = 256;

export function createRun(trigger: Trigger, task?: TaskManifest, parent?: Run, clock = new Clock()): Run {
  const { taskId, payload, options, isReplay, batchId, scheduleId } = trigger;
  return {
    taskId,
    payload,
    options,
    isReplay,
    batchId,
    scheduleId,
    id: newId("run"),
    key: createKey(keyName(taskId, options.idempotencyKey), options.idempotencyKeyTTL, clock),
    clock,
    status: "PENDING_VERSION",
    machine: options.machine ?? task?.machine?.preset ?? "small-1x",
    priority: options.priority ?? 0,
    turn: 0,
    ttl: options.ttl ?? task?.ttl,
    tags: withTags([], options.tags),
    metadata: withinLimit(options.metadata),
    depth: parent ? parent.depth + 1 : 0,
    parentId: parent?.id,
    rootId: parent && (parent.rootId ?? parent.id),
    childIds: [],
    attempts: 0,
    createdAt: clock.now(),
    updatedAt: 0,
    revision: 0,
    durationMs: 0,
    streams: new Map(),
    inputs: new Map(),
    logs: [],
  };
}

/** Throws past Trigger.dev's limit. */
export function withTags(tags: string[], added: string | string[] = []): string[] {
  const all = [...new Set(tags.concat(added).filter((tag) => tag.trim()))];
  if (all.length <= MOST_TAGS) return all;
  throw refusal(422, `Runs can only have ${MOST_TAGS} tags, you're trying to set ${all.length}.`);
}

/** Throws for metadata that is larger than Trigger.dev allows. */
export function withinLimit(metadata: Run["metadata"]): Run["metadata"] {
  if (!metadata || Buffer.byteLength(JSON.stringify(metadata)) <= MOST_METADATA_KB * 1024) return metadata;
  throw refusal(413, `A run's metadata can have at most ${MOST_METADATA_KB} KB.`);
}

/** Idempotency and debounce keys belong to their task. */
export const keyName = (taskId: string, key: string | undefined) => key && JSON.stringify([taskId, key]);
export const hasEnded = (run: Run) => run.finishedAt !== undefined;
export const maxAttemptsOf = (run: Run, task: TaskManifest) => run.options.maxAttempts ?? task.retry?.maxAttempts;
export const queueOf = (run: Run, task: TaskManifest | undefined) =>
  run.options.queue?.name ?? task?.queue?.name ?? `task/${run.taskId}`;

/** The run's current attempt as the SDK's executor wants it, which is also the task's `ctx`. */
export function executionOf(run: Run, task: TaskManifest, environment: Environment = "PRODUCTION"): TaskRunExecution {
  const { options } = run;
  const embedded = { id: "embedded", slug: "embedded", name: "embedded" };
  const maxDuration = options.maxDuration ?? task.maxDuration;
  const queue = queueOf(run, task);
  const now = run.clock.now();
  return {
    attempt: { number: run.attempts, startedAt: new Date(now) },
    run: {
      id: run.id,
      payload: run.payload.data ?? "",
      payloadType: run.payload.dataType,
      tags: run.tags,
      metadata: run.metadata,
      isTest: options.test ?? false,
      isReplay: run.isReplay ?? false,
      createdAt: new Date(run.createdAt),
      startedAt: new Date(run.startedAt ?? now),
      idempotencyKey: options.idempotencyKeyOptions?.key ?? options.idempotencyKey,
      idempotencyKeyScope: options.idempotencyKeyOptions?.scope,
      maxAttempts: maxAttemptsOf(run, task),
      maxDuration: maxDuration === undefined ? undefined : Math.max(maxDuration, LEAST_MAX_DURATION_S),
      durationMs: run.durationMs,
      priority: options.priority,
      parentTaskRunId: run.parentId,
      rootTaskRunId: run.rootId,
    },
    batch: run.batchId ? { id: run.batchId } : undefined,
    task: { id: task.id, filePath: task.filePath },
    queue: { id: queue, name: queue },
    machine: { name: run.machine, ...MACHINES[run.machine], centsPerMs: 0 },
    environment: { ...embedded, type: environment },
    organization: embedded,
    project: { ...embedded, ref: "proj_embedded" },
  };
}
