import { createJsonErrorObject, parsePacket, type RetrieveRunResponse, type RunStatus } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import { queueOf, type Run } from "../run.js";
import { cursorPage, filtered } from "./lists.js";

/** Trigger.dev counts a cancel as a failure, and neither TIMED_OUT nor EXPIRED as failed or even as completed. */
const FAILED: RunStatus[] = ["FAILED", "CRASHED", "SYSTEM_FAILURE", "CANCELED"];

export const dateOf = (time: number | undefined) => (time === undefined ? undefined : new Date(time));

/** A run as `runs.retrieve` shows it. */
export async function retrieve(engine: Engine, run: Run): Promise<RetrieveRunResponse> {
  const [root, parent] = [run.rootId, run.parentId].map((id) => engine.runs.get(id));
  const { payload, output, error } = run;
  return {
    ...summaryOf(run),
    error: error && createJsonErrorObject(error),
    attemptCount: run.attempts,
    relatedRuns: {
      root: root && summaryOf(root),
      parent: parent && summaryOf(parent),
      children: engine.childrenOf(run).map(summaryOf),
    },
    // Last, because the run may move on while its packets are parsed.
    payload: await parsePacket(payload),
    output: output && (await parsePacket(output)),
  };
}

const ENVIRONMENT_SLUGS = { DEVELOPMENT: "dev", PREVIEW: "preview", STAGING: "staging", PRODUCTION: "prod" };

/** A page of `runs.list`, newest first. */
export function listRuns(engine: Engine, query: URLSearchParams) {
  const name = ENVIRONMENT_SLUGS[engine.environment];
  const runs = filtered("runs.list()", engine.runs.all().reverse(), query, {
    status: (run) => [run.status],
    taskIdentifier: (run) => [run.taskId],
    tag: (run) => run.tags,
    batch: (run) => [run.batchId],
    schedule: (run) => [run.scheduleId],
    isTest: (run) => [String(run.options.test ?? false)],
    queue: (run) => [queueOf(run, engine.findTask(run.taskId))],
    machine: (run) => [run.machine],
    version: () => ["embedded"],
    env: () => [name],
  });
  return cursorPage(runs, query, (run) => ({ ...summaryOf(run), env: { id: "embedded", name } }));
}

function summaryOf(run: Run) {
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
    updatedAt: new Date(run.updatedAt),
    delayedUntil: dateOf(run.delayedUntil),
    startedAt: dateOf(run.startedAt),
    finishedAt: dateOf(run.finishedAt),
    expiredAt: status === "EXPIRED" ? dateOf(run.finishedAt) : undefined,
    ttl: typeof ttl === "string" ? ttl : ttl ? `${ttl}s` : undefined,
    tags: run.tags.toSorted(),
    metadata: run.metadata,
    durationMs: run.durationMs,
    costInCents: 0,
    baseCostInCents: 0,
    depth: run.depth,
    batchId: run.batchId,
    triggerFunction:
      `${run.batchId ? "batchTrigger" : "trigger"}${options.resumeParentOnCompletion ? "AndWait" : ""}` as const,
  };
}
