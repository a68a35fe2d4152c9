import { createReaperTask } from "../index.js";
import "./observers.js";

const { INTAKE_REAPER_CRON: cron, INTAKE_RETENTION_DAYS: retentionDays } = process.env;

/** Settles the steps of runs that timed out or crashed, and so ended with no failure hook. */
export const reapStuckItemsTask = createReaperTask({
  cron: cron || undefined,
  retentionDays: retentionDays ? Number(retentionDays) : undefined,
});
