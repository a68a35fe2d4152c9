const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

type Time = string | number;

const formatter = (options: Intl.DateTimeFormatOptions) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time: Time) => format.format(new Date(time));
};

export const clockTime = formatter({ timeStyle: "short" });
export const exactClockTime = formatter({ timeStyle: "medium" });
export const dayOfYear = formatter({ month: "short", day: "numeric" });
export const fullDate = formatter({ dateStyle: "medium" });
export const fullTime = formatter({ dateStyle: "medium", timeStyle: "medium" });

const dateInUtc = formatter({ dateStyle: "medium", timeZone: "UTC" });

/** A day as its source wrote it, whatever the reader's time zone. */
export const calendarDate = (written: string) =>
  /^\d{4}-\d\d-\d\d/.test(written) && Date.parse(written.slice(0, 10)) ? dateInUtc(written.slice(0, 10)) : written;

/** A length of time, to the precision that a reader cares about. */
export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < 2 * MINUTE) return `${Math.round(ms / 1000)} s`;
  if (ms < 2 * HOUR) return `${Math.round(ms / MINUTE)} min`;
  return ms < 2 * DAY ? `${Math.round(ms / HOUR)} h` : `${Math.round(ms / DAY)} days`;
}

export function ago(time: string, now: number): string {
  const ms = now - Date.parse(time);
  if (ms < 2 * MINUTE) return "just now";
  if (ms < 7 * DAY) return `${duration(ms)} ago`;
  return new Date(time).getFullYear() === new Date(now).getFullYear() ? dayOfYear(time) : fullDate(time);
}
