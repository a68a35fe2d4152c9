import { text } from "node:stream/consumers";
import { BatchItemNDJSON, CreateBatchRequestBody, type RetrieveBatchV2Response } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import { hasEnded } from "../run.js";
import { createKey, newId } from "../store.js";
import type { Batch } from "../waits.js";
import { parse, type Routes, readBody } from "./route.js";
import { packetOf } from "./runs.js";

const MOST_ITEMS = 1_000;

/** The SDK creates a batch in one call, and sends its items in a second. */
export function batchRoutes(engine: Engine): Routes {
  function find(id: string): Batch {
    const batch = engine.batches.get(id);
    if (!batch) throw refusal(404, "Not found");
    return batch;
  }

  return {
    async "POST /api/v3/batches"(request) {
      const body = await readBody(CreateBatchRequestBody, request);
      const { runCount, idempotencyKey, taskIdentifiers, parentRunId, resumeParentOnCompletion } = body;
      if (runCount > MOST_ITEMS) {
        throw refusal(400, `Batch runCount of ${runCount} exceeds maximum allowed of ${MOST_ITEMS}.`);
      }
      const name = idempotencyKey && JSON.stringify([idempotencyKey, taskIdentifiers]);
      const cached = engine.batches.withKey(name);
      // Once a run of it is forgotten, a batch could no longer give a result for every item.
      if (cached?.runIds.length && cached.runIds.every((id) => engine.runs.get(id))) {
        return { id: cached.id, runCount: cached.runCount, isCached: true };
      }

      const clock = engine.clockOf(parentRunId);
      const batch: Batch = {
        id: newId("batch"),
        key: createKey(name, "24h", clock),
        runCount,
        runIds: [],
        parentRunId,
        resumeParentOnCompletion,
        createdAt: clock.now(),
      };
      engine.batches.add(batch);
      engine.batches.retire(batch);
      return { id: batch.id, runCount, isCached: false };
    },

    async "POST /api/v3/batches/*/items"(request, id) {
      const lines = (await text(request)).split("\n").filter(Boolean);
      const items = lines.map((line) => parse(BatchItemNDJSON, JSON.parse(line))).sort((a, b) => a.index - b.index);
      const batch = find(id);
      const { runCount, parentRunId, resumeParentOnCompletion } = batch;
      if (items.length !== runCount) throw new RangeError(`The batch has ${runCount} items, not ${items.length}.`);
      if (batch.runIds.length > 0) return { id, itemsAccepted: 0, itemsDeduplicated: runCount, sealed: true };

      if (parentRunId) for (const { task } of items) engine.expectChildTask(task);
      batch.runIds = items.map(({ task, payload, options }) =>
        engine.triggerInBatch({
          taskId: task,
          payload: packetOf(payload, options?.payloadType),
          options: { ...options, parentRunId, resumeParentOnCompletion },
          batchId: id,
        }),
      );
      return { id, itemsAccepted: runCount, itemsDeduplicated: 0, sealed: true };
    },

    "GET /api/v2/batches/*"(_request, id): RetrieveBatchV2Response {
      const { runCount, runIds, createdAt } = find(id);
      const isSealed = runIds.length > 0;
      const isDone = runIds.flatMap((runId) => engine.runs.get(runId) ?? []).every(hasEnded);
      const date = new Date(createdAt);
      return {
        id,
        status: !isSealed ? "PROCESSING" : isDone ? "COMPLETED" : "PENDING",
        createdAt: date,
        updatedAt: date,
        runCount,
        runs: runIds,
        processing: { completedAt: isSealed ? date : undefined, errors: [] },
      };
    },
  };
}
