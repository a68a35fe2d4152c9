import { type ScheduledTaskPayload, stringifyIO, type TaskManifest } from "@trigger.dev/core/v3";
import { Cron } from "croner";
import type { Engine } from "./engine.js";

/** Triggers a `schedules.task` by its declared cron, if it has one for production. Throws for a bad cron or zone. */
export function startSchedule({ id, schedule }: TaskManifest, engine: Engine): Cron | undefined {
  if (!schedule || schedule.environments?.includes("PRODUCTION") === false) return undefined;
  const { cron: pattern, timezone } = schedule;
  try {
    const cron = new Cron(pattern, { timezone, mode: "5-part" });
    let due = cron.nextRun();
    let lastTimestamp: Date | undefined;
    return cron.schedule(async () => {
      const payload: ScheduledTaskPayload = {
        scheduleId: `sched_${id}`,
        type: "DECLARATIVE",
        timestamp: due ?? new Date(),
        lastTimestamp,
        timezone,
        upcoming: cron.nextRuns(10),
      };
      lastTimestamp = payload.timestamp;
      due = cron.nextRun();
      engine.trigger({ taskId: id, payload: await stringifyIO(payload), options: {} });
    });
  } catch (error) {
    throw new Error(`Task "${id}" has a bad schedule, "${pattern}" in ${timezone}: ${error}`);
  }
}
