import { createJsonErrorObject, parsePacket, type RetrieveRunResponse, type RunStatus } from "@trigger.dev/core/v3";
import { type Run, tagsOf } from "./run.js";

/** Trigger.dev counts a cancel as a failure, and neither TIMED_OUT nor EXPIRED as failed or even as completed. */
const FAILED: RunStatus[] = ["FAILED", "CRASHED", "SYSTEM_FAILURE", "CANCELED"];

const dateOf = (time: number | undefined) => (time === undefined ? undefined : new Date(time));

/** A run as `runs.retrieve` shows it. */
export async function retrieve(liveRun: Run): Promise<RetrieveRunResponse> {
  // The run may move on while its packets are parsed.
  const run = { ...liveRun };
  const { status, options, ttl } = run;
  return {
    id: run.id,
    taskIdentifier: run.taskId,
    idempotencyKey: options.idempotencyKeyOptions?.key ?? options.idempotencyKey,
    status,
    isQueued: status === "QUEUED" || status === "PENDING_VERSION" || status === "DELAYED",
    isExecuting: status === "EXECUTING",
    isWaiting: false,
    isCompleted: status === "COMPLETED" || FAILED.includes(status),
    isSuccess: status === "COMPLETED",
    isFailed: FAILED.includes(status),
    isCancelled: status === "CANCELED",
    isTest: options.test ?? false,
    createdAt: new Date(run.createdAt),
    updatedAt: new Date(run.finishedAt ?? run.startedAt ?? run.createdAt),
    delayedUntil: dateOf(run.delayedUntil),
    startedAt: dateOf(run.startedAt),
    finishedAt: dateOf(run.finishedAt),
    expiredAt: status === "EXPIRED" ? dateOf(run.finishedAt) : undefined,
    ttl: typeof ttl === "string" ? ttl : ttl ? `${ttl}s` : undefined,
    tags: tagsOf(run),
    metadata: options.metadata,
    payload: await parsePacket(run.payload),
    output: run.output && (await parsePacket(run.output)),
    error: run.error && createJsonErrorObject(run.error),
    attemptCount: run.attempts,
    durationMs: run.durationMs,
    costInCents: 0,
    baseCostInCents: 0,
    depth: 0,
    triggerFunction: "trigger",
    relatedRuns: { children: [] },
  };
}
