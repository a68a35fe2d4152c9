import { parseNaturalLanguageDurationInMs } from "@trigger.dev/core/v3/isomorphic";

/** Reads "1h30m", or a number of seconds. Zero is how Trigger.dev says "none". */
export function durationMs(option: string, value: string | number | undefined): number | undefined {
  if (!value) return undefined;
  const ms = typeof value === "number" ? value * 1000 : parseNaturalLanguageDurationInMs(value);
  if (ms === undefined) throw new RangeError(`${option} must be a duration such as "1h30m", not "${value}".`);
  return ms || undefined;
}

/** The time at which a delay or a timeout ends. It is given as a duration or as a date. */
export function endOf(option: string, value: string | Date, now: number): number {
  const ms = typeof value === "string" ? parseNaturalLanguageDurationInMs(value) : undefined;
  const time = ms === undefined ? new Date(value).getTime() : now + ms;
  if (Number.isNaN(time)) {
    throw new RangeError(`${option} must be a date or a duration such as "1h30m", not "${value}".`);
  }
  return time;
}
