// Parsers of options' values. commander puts the option's name before their messages.
import { InvalidArgumentError } from "commander";
import { typedDay } from "../../db/content/dates.js";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function wholeNumber(given: string): number {
  if (/^[1-9]\d*$/.test(given)) return Number(given);
  throw new InvalidArgumentError("Give a whole number, at least 1.");
}

/** An unset shell variable must not turn a filter into no filter. */
export function word(given: string): string {
  if (given.trim()) return given.trim();
  throw new InvalidArgumentError("It is empty.");
}

export const commaList = (given: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...given
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean),
];

/** A time ago, or a date with or without a time. With no offset it is local, like the times that `show` prints. */
export function moment(given: string): string {
  const [, amount, unit] = /^(\d{1,5}) ?([smhdw])$/.exec(given) ?? [];
  if (unit) return new Date(Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]).toISOString();

  const [, day, time = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(given) ?? [];
  const at = new Date(`${day}T${time}`);
  // JavaScript takes 30 February for a day in March.
  if (day && at.toJSON() && new Date(day).toJSON().startsWith(day)) return at.toISOString();
  throw new InvalidArgumentError('Give a time ago, such as 30m, 2h or 7d, or a date, such as "2026-03-01 14:00".');
}

export function day(given: string): string {
  const read = typedDay(given);
  if ("day" in read) return read.day;
  throw new InvalidArgumentError(read.why);
}
