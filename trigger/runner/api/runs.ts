import {
  AddTagsRequestBody,
  applyMetadataOperations,
  type IOPacket,
  RescheduleRunRequestBody,
  type RunMetadataChangeOperation,
  TriggerTaskRequestBody,
  UpdateMetadataRequestBody,
} from "@trigger.dev/core/v3";
import { z } from "zod/v4";
import { endOf } from "../duration.js";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import { keyName, type Run, withinLimit, withTags } from "../run.js";
import { listRuns, retrieve } from "./retrieve.js";
import { type Routes, readBody } from "./route.js";

export const packetOf = (payload: unknown, dataType: string | undefined): IOPacket =>
  dataType && typeof payload === "string"
    ? { data: payload, dataType }
    : { data: JSON.stringify(payload), dataType: "application/json" };

function changeMetadata(engine: Engine, run: Run | undefined, operations: RunMetadataChangeOperation[] = []): void {
  if (!run || operations.length === 0) return;
  const { newMetadata } = applyMetadataOperations(run.metadata ?? {}, operations);
  run.metadata = withinLimit(newMetadata as Run["metadata"]);
  engine.announce(run);
}

export const runRoutes = (engine: Engine): Routes => ({
  async "POST /api/v1/tasks/*/trigger"(request, taskId) {
    const { payload, options = {} } = await readBody(TriggerTaskRequestBody, request);
    return engine.trigger({ taskId, payload: packetOf(payload, options.payloadType), options });
  },

  "GET /api/v1/runs": ({ query }) => listRuns(engine, query),

  "GET /api/v1/projects/*/runs": ({ query }) => listRuns(engine, query),

  "GET /api/v3/runs/*": (_request, id) => retrieve(engine, engine.find(id)),

  "POST /api/v1/runs/*/replay": (_request, id) => engine.replay(engine.find(id)),

  "POST /api/v2/runs/*/cancel"(_request, id) {
    engine.cancel(engine.find(id, "Resource not found"));
    return { id };
  },

  async "POST /api/v1/runs/*/reschedule"(request, id) {
    const { delay } = await readBody(RescheduleRunRequestBody, request);
    const run = engine.find(id);
    if (run.status !== "DELAYED") throw refusal(400, "Cannot reschedule a run that is not delayed");
    engine.delay(run, endOf("delay", delay, run.clock.now()));
    return retrieve(engine, run);
  },

  async "POST /api/v1/runs/*/tags"(request, id) {
    const { tags } = await readBody(AddTagsRequestBody, request);
    const run = engine.find(id);
    const before = run.tags.length;
    run.tags = withTags(run.tags, tags);
    engine.announce(run);
    return { message: `Successfully set ${run.tags.length - before} new tags.` };
  },

  "GET /api/v1/runs/*/metadata": (_request, id) => ({ metadata: engine.find(id).metadata ?? {} }),

  async "PUT /api/v1/runs/*/metadata"(request, id) {
    const { metadata, operations, parentOperations, rootOperations } = await readBody(
      UpdateMetadataRequestBody,
      request,
    );
    const run = engine.find(id);
    changeMetadata(engine, run, operations ?? (metadata && [{ type: "update", value: metadata }]));
    changeMetadata(engine, engine.runs.get(run.parentId), parentOperations);
    changeMetadata(engine, engine.runs.get(run.rootId), rootOperations);
    return { metadata: run.metadata ?? {} };
  },

  async "POST /api/v1/idempotencyKeys/*/reset"(request, key) {
    const { taskIdentifier } = await readBody(z.object({ taskIdentifier: z.string() }), request);
    const run = engine.runs.withKey(keyName(taskIdentifier, key));
    if (!run) throw refusal(404, `No runs found with idempotency key: ${key} and task: ${taskIdentifier}`);
    engine.runs.freeKey(run);
    return { id: key };
  },
});
