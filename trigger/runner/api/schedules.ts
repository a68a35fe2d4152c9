import { CreateScheduleOptions, type ScheduleObject, UpdateScheduleOptions } from "@trigger.dev/core/v3";
import { refusal } from "../refusal.js";
import { cronOf, type Schedule, type Schedules } from "../schedules.js";
import { newId } from "../store.js";
import { numberedPage } from "./lists.js";
import { type Routes, readBody } from "./route.js";

export function scheduleRoutes(schedules: Schedules): Routes {
  const { engine } = schedules;

  function show(schedule: Schedule): ScheduleObject {
    const { cron, lastTimestamp: _, ...fields } = schedule;
    return {
      ...fields,
      generator: { type: "CRON", expression: cron, description: cron },
      nextRun: cronOf(schedule).nextRun(),
      environments: [{ id: "embedded", type: engine.environment }],
    };
  }

  function find(id: string): Schedule {
    const schedule = schedules.all.find((schedule) => schedule.id === id);
    if (!schedule) throw refusal(404, "Schedule not found");
    return schedule;
  }

  function findChangeable(id: string): Schedule {
    const schedule = find(id);
    if (schedule.type === "IMPERATIVE") return schedule;
    throw refusal(422, `Schedule ${id} is declared by its task, so change it in the code.`);
  }

  function save(schedule: Schedule): ScheduleObject {
    if (engine.findTask(schedule.task)?.triggerSource !== "schedule") {
      throw refusal(422, `There is no task "${schedule.task}" that was made with schedules.task().`);
    }
    try {
      schedules.set(schedule);
    } catch (error) {
      throw refusal(422, `Invalid schedule, "${schedule.cron}" in ${schedule.timezone}: ${(error as Error).message}`);
    }
    return show(schedule);
  }

  return {
    async "POST /api/v1/schedules"(request) {
      const body = await readBody(CreateScheduleOptions, request);
      const { task, cron, timezone = "UTC", externalId, deduplicationKey } = body;
      const earlier = schedules.all.find((schedule) => schedule.deduplicationKey === deduplicationKey);
      const base = earlier ?? { id: newId("sched"), type: "IMPERATIVE" as const, active: true };
      return save({ ...base, task, cron, timezone, externalId, deduplicationKey });
    },

    "GET /api/v1/schedules": ({ query }) => numberedPage(schedules.all.reverse(), query, show),

    "GET /api/v1/schedules/*": (_request, id) => show(find(id)),

    async "PUT /api/v1/schedules/*"(request, id) {
      const { task, cron, timezone = "UTC", externalId } = await readBody(UpdateScheduleOptions, request);
      return save({ ...findChangeable(id), task, cron, timezone, externalId });
    },

    "POST /api/v1/schedules/*/activate": (_request, id) => save({ ...findChangeable(id), active: true }),

    "POST /api/v1/schedules/*/deactivate": (_request, id) => save({ ...findChangeable(id), active: false }),

    "DELETE /api/v1/schedules/*"(_request, id) {
      schedules.delete(findChangeable(id).id);
      return { id };
    },

    "GET /api/v1/timezones": ({ query }) => ({
      timezones: [...(query.has("excludeUtc") ? [] : ["UTC"]), ...Intl.supportedValuesOf("timeZone")],
    }),
  };
}
