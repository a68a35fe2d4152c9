import { type ScheduledTaskPayload, stringifyIO, type TaskManifest } from "@trigger.dev/core/v3";
import { Cron } from "croner";
import type { Engine } from "./engine.js";

/** One that a `schedules.task` declares, or one that `schedules.create` has made. */
export type Schedule = {
  id: string;
  type: ScheduledTaskPayload["type"];
  task: string;
  cron: string;
  timezone: string;
  externalId?: string;
  deduplicationKey?: string;
  active: boolean;
  lastTimestamp?: Date;
};

/** Throws for a bad pattern or time zone. */
export function cronOf({ cron, timezone }: Pick<Schedule, "cron" | "timezone">): Cron {
  const parsed = new Cron(cron, { timezone, mode: "5-part" });
  // The zone is not looked at before this.
  parsed.nextRun();
  return parsed;
}

/** What a schedule gives the run that is due at `timestamp`. */
function payloadOf(schedule: Schedule, timestamp: Date): ScheduledTaskPayload {
  const { id: scheduleId, type, lastTimestamp, externalId, timezone } = schedule;
  const upcoming = cronOf(schedule).nextRuns(10, timestamp);
  return { scheduleId, type, timestamp, lastTimestamp, externalId, timezone, upcoming };
}

/** The schedule that a task declares with its `cron`. */
function declaredBy({ id: task, schedule }: TaskManifest): Schedule | undefined {
  if (!schedule) return undefined;
  const { cron, timezone } = schedule;
  return { id: `sched_${task}`, type: "DECLARATIVE", task, cron, timezone, active: true };
}

/** For a test that triggers a scheduled task: what its schedule would give it now, with the `given` fields in place. */
export function scheduledPayload(task: TaskManifest, given: Partial<ScheduledTaskPayload>): ScheduledTaskPayload {
  const { timestamp = new Date() } = given;
  const schedule = declaredBy(task);
  const made = schedule
    ? payloadOf(schedule, timestamp)
    : { scheduleId: `sched_${task.id}`, type: "IMPERATIVE" as const, timestamp, timezone: "UTC", upcoming: [] };
  return { ...made, ...given };
}

/** A project's schedules, which trigger their tasks. */
export class Schedules {
  readonly #all = new Map<string, { schedule: Schedule; timer?: Cron }>();

  /** Without `fires`, they are only kept. */
  constructor(
    readonly engine: Engine,
    readonly fires: boolean,
  ) {}

  /** Oldest first. */
  get all(): Schedule[] {
    return [...this.#all.values()].map(({ schedule }) => schedule);
  }

  /** Makes the declared schedules those of the engine's tasks, in its environment. Throws for a bad one. */
  declare(): void {
    for (const { id, type } of this.all) if (type === "DECLARATIVE") this.delete(id);
    for (const task of this.engine.tasks) {
      const schedule = declaredBy(task);
      if (!schedule || task.schedule?.environments?.includes(this.engine.environment) === false) continue;
      try {
        this.set(schedule);
      } catch (error) {
        throw new Error(`Task "${task.id}" has a bad schedule, "${schedule.cron}" in ${schedule.timezone}: ${error}`);
      }
    }
  }

  /** Adds a schedule, or replaces the one with its id. Throws for a bad pattern or time zone. */
  set(schedule: Schedule): void {
    const cron = cronOf(schedule);
    let due = cron.nextRun();
    const fire = async () => {
      const payload = payloadOf(schedule, due ?? new Date());
      schedule.lastTimestamp = payload.timestamp;
      due = cron.nextRun();
      const packet = await stringifyIO(payload);
      this.engine.trigger({ taskId: schedule.task, payload: packet, options: {}, scheduleId: schedule.id });
    };
    this.#all.get(schedule.id)?.timer?.stop();
    this.#all.set(schedule.id, { schedule, timer: this.fires && schedule.active ? cron.schedule(fire) : undefined });
  }

  delete(id: string): void {
    this.#all.get(id)?.timer?.stop();
    this.#all.delete(id);
  }

  stop(): void {
    for (const { id } of this.all) this.delete(id);
  }
}
