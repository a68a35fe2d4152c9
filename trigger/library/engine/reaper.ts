import { schedules } from "@trigger.dev/sdk";
import { PRUNE_BATCH, pruneHistory } from "../../../db/ledger/functions/sweep.js";
import { commit } from "../commit.js";
import { wakeObservers } from "../observers/observer-tasks.js";
import { ensureWakeUp } from "./dispatch.js";
import { REAPER_ID } from "./engine.js";
import { sweepRuns } from "./sweep.js";

export type ReaperOptions = {
  /** The default is hourly, which every Trigger.dev plan accepts. */
  cron?: string;
  /** When set, old history of completed items is pruned after each sweep. */
  retentionDays?: number;
};

/** Each wake-up schedules the next, so it must outlast an outage of the database or the API until the schedule takes over. */
export const REAPER_RETRY = {
  maxAttempts: 65,
  minTimeoutInMs: 10_000,
  maxTimeoutInMs: 60_000,
  factor: 2,
  randomize: false,
};

/** One attempt of the reaper. */
export async function reap({ isWakeUp, retentionDays }: { isWakeUp: boolean; retentionDays?: number }) {
  // Ten minutes of the shared budget cover 2,400 open runs. A wake-up leaves what it cannot reach to the next.
  const report = await sweepRuns({ everyRun: !isWakeUp }, isWakeUp ? 30_000 : 600_000);
  await wakeObservers();
  await ensureWakeUp();
  return { ...report, pruned: isWakeUp || retentionDays === undefined ? 0 : await prune({ days: retentionDays }) };
}

/**
 * The task that settles the steps of runs that ended with no failure hook. The ledger wakes it whenever something
 * needs a look, and its schedule is the net below that.
 *
 * @example
 * export const reapStuckItems = createReaperTask({ cron: "0,30 * * * *" });
 */
export function createReaperTask({ cron = "0 * * * *", retentionDays }: ReaperOptions = {}) {
  return schedules.task({
    id: REAPER_ID,
    cron,
    machine: "small-1x",
    maxDuration: 900,
    retry: REAPER_RETRY,
    concurrency: { total: 1 },
    run: (payload) => reap({ isWakeUp: "wakeUp" in Object(payload), retentionDays }),
  });
}

/**
 * Deletes the events and closed steps of completed items once they are older than `days`. An item with a step that is
 * open, or that could still be requeued, keeps all of its history. Returns the number of items that it pruned.
 */
export async function prune({ days }: { days: number }): Promise<number> {
  if (!(days > 0 && Number.isFinite(days)))
    throw new RangeError(`The retention time must be a positive number of days, not ${days}.`);
  const pruned = await commit(pruneHistory, { days });
  return pruned < PRUNE_BATCH ? pruned : pruned + (await prune({ days }));
}
