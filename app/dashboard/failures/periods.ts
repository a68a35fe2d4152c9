const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

export type Period = { value: string; name: string; bars: number; barMs: number };

export const LAST_DAY: Period = { value: "day", name: "24 hours", bars: 48, barMs: 30 * MINUTE };
/** Its list has no bound, and its chart shows 90 days. */
export const ALL_TIME: Period = { value: "all", name: "All time", bars: 90, barMs: DAY };

export const PERIODS: Period[] = [
  { value: "hour", name: "Hour", bars: 60, barMs: MINUTE },
  LAST_DAY,
  { value: "week", name: "7 days", bars: 56, barMs: 3 * HOUR },
  { value: "month", name: "30 days", bars: 30, barMs: DAY },
  ALL_TIME,
];

/** Bars begin at round local times, and the last one holds the present. */
export function startOf({ bars, barMs }: Period, now: number): number {
  const local = now - new Date(now).getTimezoneOffset() * MINUTE;
  return now - (local % barMs) - (bars - 1) * barMs;
}
