// The SDK follows runs with Electric's client, which asks for the rows that changed after an offset, again and again.
// The protocol: electric-sql.com/docs/api/http
import { clearTimeout, setTimeout } from "node:timers";
import type { RunStatus } from "@trigger.dev/core/v3";
import type { Engine } from "../engine.js";
import type { Run } from "../run.js";
import { isRecent } from "./lists.js";
import { type ApiRequest, Reply, type Routes } from "./route.js";

/** A request for changes is answered with none after this, as by Electric. */
const LONG_POLL_MS = 20_000;

/** Where the database's name for a status is not the API's. */
const STORED_STATUS: Partial<Record<RunStatus, string>> = {
  QUEUED: "PENDING",
  COMPLETED: "COMPLETED_SUCCESSFULLY",
  FAILED: "COMPLETED_WITH_ERRORS",
};

/** Resolves to true when a wanted run changes, and to false after `ms` or once the caller is `gone`. */
export function nextChange(engine: Engine, isWanted: (run: Run) => boolean, ms: number, gone: AbortSignal) {
  return new Promise<boolean>((resolve) => {
    if (gone.aborted) return resolve(false);
    function end(hasChanged: boolean) {
      clearTimeout(timer);
      engine.changes.off("change", onChange);
      gone.removeEventListener("abort", giveUp);
      resolve(hasChanged);
    }
    const onChange = (run: Run) => isWanted(run) && end(true);
    const giveUp = () => end(false);
    const timer = setTimeout(giveUp, ms);
    engine.changes.on("change", onChange);
    gone.addEventListener("abort", giveUp);
  });
}

/** Postgres's timestamps have no zone, and the SDK adds the Z. */
const timestampOf = (time: number | undefined) =>
  time === undefined ? null : new Date(time).toISOString().slice(0, -1);

/** A run as Trigger.dev's table has it. */
function rowOf(run: Run, skippedColumns: string[]) {
  const { options, payload, output, metadata } = run;
  const row = {
    id: run.id,
    friendlyId: run.id,
    taskIdentifier: run.taskId,
    status: STORED_STATUS[run.status] ?? run.status,
    createdAt: timestampOf(run.createdAt),
    updatedAt: timestampOf(run.updatedAt),
    startedAt: timestampOf(run.startedAt),
    delayUntil: timestampOf(run.delayedUntil),
    completedAt: timestampOf(run.finishedAt),
    expiredAt: timestampOf(run.status === "EXPIRED" ? run.finishedAt : undefined),
    idempotencyKey: options.idempotencyKeyOptions?.key ?? options.idempotencyKey,
    isTest: options.test,
    usageDurationMs: run.durationMs,
    payload: payload.data,
    payloadType: payload.dataType,
    output: output?.data,
    outputType: output?.dataType,
    metadata: metadata && JSON.stringify(metadata),
    metadataType: "application/json",
    runTags: run.tags,
    error: run.error,
    realtimeStreams: [...run.streams.keys()],
  };
  return Object.fromEntries(Object.entries(row).filter(([column]) => !skippedColumns.includes(column)));
}

export function subscriptionRoutes(engine: Engine): Routes {
  async function changesOf({ query, gone }: ApiRequest, isWanted: (run: Run) => boolean): Promise<Reply> {
    const seen = Number.parseInt(query.get("offset") ?? "-1", 10);
    const changed = () => engine.runs.all().filter((run) => run.revision > seen && isWanted(run));
    if (query.has("live") && changed().length === 0) await nextChange(engine, isWanted, LONG_POLL_MS, gone);

    const skipped = query.get("skipColumns")?.split(",") ?? [];
    const rows = changed().map((run) => ({
      key: run.id,
      value: rowOf(run, skipped),
      headers: { operation: "insert" },
    }));
    return new Reply([...rows, { headers: { control: "up-to-date" } }], {
      "electric-handle": "embedded",
      "electric-offset": `${engine.revision}_0`,
      "electric-cursor": String(engine.revision),
      "electric-up-to-date": "",
      // With no column types to go by, the client takes the JSON as it is.
      "electric-schema": "{}",
    });
  }

  return {
    "GET /realtime/v1/runs/*"(request, id) {
      const wanted = engine.find(id);
      return changesOf(request, (run) => run === wanted);
    },

    "GET /realtime/v1/batches/*": (request, id) => changesOf(request, ({ batchId }) => batchId === id),

    "GET /realtime/v1/runs"(request) {
      const [tags, period] = [request.query.get("tags")?.split(",") ?? [], request.query.get("createdAt")];
      const hasTags = (run: Run) => tags.every((tag) => run.tags.includes(tag));
      return changesOf(request, (run) => hasTags(run) && (!period || isRecent(run, period)));
    },
  };
}
