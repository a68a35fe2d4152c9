import type { QueueItem } from "@trigger.dev/core/v3";
import { z } from "zod/v4";
import type { Engine } from "../engine.js";
import { refusal } from "../refusal.js";
import { queueOf } from "../run.js";
import { numberedPage } from "./lists.js";
import { type Routes, readBody } from "./route.js";

/** How the path names its queue: by its id, by its task, or by a name of its own. */
const Named = z.object({ type: z.enum(["id", "task", "custom"]).default("id") });
const Pause = Named.extend({ action: z.enum(["pause", "resume"]) });
const Override = Named.extend({ concurrencyLimit: z.number().int().min(0) });

const idOf = (name: string) => `queue_${Buffer.from(name).toString("hex")}`;

export function queueRoutes(engine: Engine): Routes {
  const { limits } = engine.scheduler;

  function find(type: string | null, encoded: string): string {
    // The SDK encodes a slash twice.
    const given = encoded.replaceAll("%2F", "/");
    const wanted = type === "task" ? `task/${given}` : given;
    const name = [...limits.queues.keys()].find((name) => (type === "id" ? idOf(name) : name) === wanted);
    if (name === undefined) throw refusal(404, "Queue not found");
    return name;
  }

  function show(name: string): QueueItem {
    const runs = [...engine.liveRuns].filter((run) => queueOf(run, engine.findTask(run.taskId)) === name);
    const [base = null, override] = [limits.queues.get(name), limits.overrides.get(name)];
    const current = override?.limit ?? base;
    return {
      version: "V1",
      id: idOf(name),
      name: name.replace(/^task\//, ""),
      type: name.startsWith("task/") ? "task" : "custom",
      running: runs.filter(({ status }) => status === "EXECUTING").length,
      queued: runs.filter(({ status }) => status === "QUEUED").length,
      paused: limits.paused.has(name),
      concurrencyLimit: current,
      concurrency: {
        current,
        base,
        override: override?.limit ?? null,
        overriddenAt: override?.at ?? null,
        overriddenBy: null,
      },
    };
  }

  function change(name: string, how: (name: string) => unknown): QueueItem {
    how(name);
    engine.applyLimits();
    return show(name);
  }

  return {
    "GET /api/v1/queues": ({ query }) => numberedPage([...limits.queues.keys()].sort(), query, show),

    "GET /api/v1/queues/*": ({ query }, queue) => show(find(query.get("type"), queue)),

    async "POST /api/v1/queues/*/pause"(request, queue) {
      const { type, action } = await readBody(Pause, request);
      return change(find(type, queue), (name) => limits.paused[action === "pause" ? "add" : "delete"](name));
    },

    async "POST /api/v1/queues/*/concurrency/override"(request, queue) {
      const { type, concurrencyLimit: limit } = await readBody(Override, request);
      return change(find(type, queue), (name) => limits.overrides.set(name, { limit, at: new Date() }));
    },

    async "POST /api/v1/queues/*/concurrency/reset"(request, queue) {
      const { type } = await readBody(Named, request);
      return change(find(type, queue), (name) => limits.overrides.delete(name));
    },
  };
}
