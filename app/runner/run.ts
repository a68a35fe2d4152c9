import { randomBytes } from "node:crypto";
import type {
  IOPacket,
  MachinePresetName,
  RunStatus,
  TaskManifest,
  TaskRunError,
  TaskRunExecution,
  TriggerTaskRequestBody,
} from "@trigger.dev/core/v3";
import { MACHINES } from "./machines.js";

export type TriggerOptions = NonNullable<TriggerTaskRequestBody["options"]>;
export type Trigger = { taskId: string; payload: IOPacket; options: TriggerOptions; isReplay?: boolean };

/** Times are milliseconds since the epoch. */
export type Run = Trigger & {
  id: string;
  status: RunStatus;
  machine: MachinePresetName;
  priority: number;
  ttl: TriggerOptions["ttl"];
  attempts: number;
  createdAt: number;
  delayedUntil?: number;
  startedAt?: number;
  finishedAt?: number;
  durationMs: number;
  output?: IOPacket;
  error?: TaskRunError;
  children?: Run[];
  /** Calls off what the run is waiting for: its delay, its ttl or its retry. */
  clearAlarm?: () => void;
};

/** Trigger.dev raises a shorter maxDuration to this. */
const LEAST_MAX_DURATION_S = 5;

export function createRun({ taskId, payload, options, isReplay }: Trigger, task: TaskManifest | undefined): Run {
  return {
    taskId,
    payload,
    options,
    isReplay,
    ttl: options.ttl ?? task?.ttl,
    id: `run_${randomBytes(12).toString("hex")}`,
    status: "PENDING_VERSION",
    machine: options.machine ?? task?.machine?.preset ?? "small-1x",
    priority: options.priority ?? 0,
    attempts: 0,
    createdAt: Date.now(),
    durationMs: 0,
  };
}

export const tagsOf = (run: Run) => [run.options.tags ?? []].flat();
export const maxAttemptsOf = (run: Run, task: TaskManifest) => run.options.maxAttempts ?? task.retry?.maxAttempts;
export const queueOf = (run: Run, task: TaskManifest) =>
  run.options.queue?.name ?? task.queue?.name ?? `task/${task.id}`;

/** The run's current attempt as the SDK's executor wants it, which is also the task's `ctx`. */
export function executionOf(run: Run, task: TaskManifest): TaskRunExecution {
  const { options } = run;
  const embedded = { id: "embedded", slug: "embedded", name: "embedded" };
  const maxDuration = options.maxDuration ?? task.maxDuration;
  const queue = queueOf(run, task);
  return {
    attempt: { number: run.attempts, startedAt: new Date() },
    run: {
      id: run.id,
      payload: run.payload.data ?? "",
      payloadType: run.payload.dataType,
      tags: tagsOf(run),
      isTest: options.test ?? false,
      isReplay: run.isReplay ?? false,
      createdAt: new Date(run.createdAt),
      startedAt: new Date(run.startedAt ?? Date.now()),
      idempotencyKey: options.idempotencyKeyOptions?.key ?? options.idempotencyKey,
      idempotencyKeyScope: options.idempotencyKeyOptions?.scope,
      maxAttempts: maxAttemptsOf(run, task),
      maxDuration: maxDuration === undefined ? undefined : Math.max(maxDuration, LEAST_MAX_DURATION_S),
      priority: options.priority,
      parentTaskRunId: options.parentRunId,
    },
    task: { id: task.id, filePath: task.filePath },
    queue: { id: queue, name: queue },
    machine: { name: run.machine, ...MACHINES[run.machine], centsPerMs: 0 },
    // In a development environment, a config can turn retries off, and the failure hooks with them.
    environment: { ...embedded, type: "PRODUCTION" },
    organization: embedded,
    project: { ...embedded, ref: "proj_embedded" },
  };
}
