// Dates as people, exports and spreadsheets write them. A time with no zone is taken as UTC. A day with no time is
// taken as its noon, which falls on that day in nearly every zone.

export const DATE_ORDERS = ["day-first", "month-first"] as const;

export type DateOrder = (typeof DATE_ORDERS)[number];

const DAY_MS = 86_400_000;
/** Whose names of months are read. Where two have the same name, the later counts. */
const LANGUAGES = "cs da el fi nb pl ro ru sv tr uk nl pt it es fr de en-GB en".split(" ");

const YEAR_FIRST = /^(\d{4})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[.日일]?(?:[T,\s]+(.+))?$/i;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:[,\s]+(.+))?$/;
const DAY_AND_NAME =
  /^(?:[\p{L}.]+,? )?(\d\d?)(?:st|nd|rd|th|er|\.| de)?(?: of)?[- ](\p{L}+)\.?(?: de)?[-, ]+(\d{4}|\d\d)(?: [гр]\.)?(?:[,\s]+(?:at |um |à )?(.+))?$/iu;
const NAME_AND_DAY = /^(?:[a-z]+,? )?([a-z]+)\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})(?:[,\s]+(?:at )?(.+))?$/i;
const TIME =
  /^(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?(?: \(.*\))?$/i;

function timeOfDay(time: string): number {
  const [, hours, minutes, seconds = "0", half, sign, zoneHours = 0, zoneMinutes = 0] = TIME.exec(time) ?? [];
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  const zone = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  if (hour > 24 || Number(minutes) > 59) return Number.NaN;
  return Math.round(((hour * 60 + Number(minutes) - zone) * 60 + Number(seconds.replace(",", "."))) * 1000);
}

function fromParts(year = "", month: string | number = "", day = "", time = "12:00"): number {
  const century = year.length > 2 ? 0 : Number(year) < 70 ? 2000 : 1900;
  const date = new Date(0);
  date.setUTCFullYear(century + Number(year), Number(month) - 1, Number(day));
  // The 31st of February would roll over into March.
  return date.getUTCMonth() === Number(month) - 1 ? date.getTime() + timeOfDay(time) : Number.NaN;
}

/** Each month by its names, long and short, as they stand beside a day. Excel has one of its own for March in German. */
function nameMonths(): Map<string, number> {
  const months = new Map([["mrz", 3]]);
  for (const language of LANGUAGES) {
    for (const length of ["long", "short"] as const) {
      const format = new Intl.DateTimeFormat(language, { day: "numeric", month: length });
      for (let month = 1; month <= 12; month++) {
        const name = format.formatToParts(new Date(2000, month - 1, 15)).find(({ type }) => type === "month");
        if (name) months.set(name.value.toLowerCase().replace(".", ""), month);
      }
    }
  }
  return months;
}

let months: Map<string, number> | undefined;

function monthNamed(name = ""): number {
  months ??= nameMonths();
  return months.get(name.toLowerCase()) ?? Number.NaN;
}

/** The count of digits tells the unit, since no link was saved before 1973 or after 2286. */
function fromNumber(number: number): number {
  const digits = String(Math.floor(number));
  const excelDays = number - 25_569 + (Number.isInteger(number) ? 0.5 : 0); // Excel counts days since 1900
  if (digits.length === 5) return Math.round((excelDays * DAY_MS) / 1000) * 1000;
  if (digits.length === 8) return fromParts(digits.slice(0, 4), digits.slice(4, 6), digits.slice(6));
  if (digits.length === 17) return Math.round(number / 1000) + Date.UTC(1601, 0); // Chromium's microseconds
  const perMs = { 9: 0.001, 10: 0.001, 12: 1, 13: 1, 15: 1000, 16: 1000 }[digits.length];
  return Math.round(number / (perMs ?? Number.NaN));
}

type Parts = [year?: string, month?: string | number, day?: string, time?: string];

function partsOf(text: string, order: DateOrder): Parts {
  let parts = YEAR_FIRST.exec(text);
  if (parts) return [parts[1], parts[2], parts[3], parts[4]];
  parts = YEAR_LAST.exec(text);
  if (parts) {
    const [, first, separator, second, year, time] = parts;
    return separator === "." || order === "day-first" ? [year, second, first, time] : [year, first, second, time];
  }
  parts = DAY_AND_NAME.exec(text);
  if (parts) return [parts[3], monthNamed(parts[2]), parts[1], parts[4]];
  parts = NAME_AND_DAY.exec(text);
  return parts ? [parts[3], monthNamed(parts[1]), parts[2], parts[4]] : [];
}

const tidy = (given: string) => (given.length > 100 ? "" : given.trim().replace(/\s+/g, " "));

/** Milliseconds since 1970, or NaN. */
export function parseDate(given: string, order: DateOrder): number {
  const text = tidy(given);
  const grouped = /^(\d{1,3}(?:([,. '’])\d{3})(?:\2\d{3}){1,3})(?:[.,]\d+)?$/.exec(text);
  if (grouped) return fromNumber(Number(grouped[1]?.replace(/\D/g, "")));
  if (/^\d+([.,]\d+)?$/.test(text)) return fromNumber(Number(text.replace(",", ".")));
  return fromParts(...partsOf(text, order));
}

/** The day as it is written, whatever time and zone follow it, in the form 2024-01-31. */
export function parseDay(given: string, order: DateOrder): string | undefined {
  const time = parseDate(given, order);
  if (Number.isNaN(time)) return undefined;
  const [year, month, day] = partsOf(tidy(given), order);
  const date = new Date(year ? fromParts(year, month, day) : time);
  // A letter of '65 is more likely from the past than from 2065, but that would be a guess.
  if (year?.length === 2 && date.getUTCFullYear() > new Date().getUTCFullYear() + 10) return undefined;
  return /^[1-9]\d{3}-\d\d-\d\d/.exec(date.toISOString())?.[0];
}

/** A day that somebody typed. No other dates are there to show its order, and no number stands for one. */
export function typedDay(typed: string): { day: string } | { why: string } {
  const text = tidy(typed);
  const [dayFirst, monthFirst] = DATE_ORDERS.map((order) => parseDay(text, order));
  if (dayFirst && monthFirst && dayFirst !== monthFirst)
    return { why: `"${text}" could begin with the day or the month. Write ${dayFirst} or ${monthFirst}.` };
  const day = dayFirst ?? monthFirst;
  if (day && !/^(?!\d{8}$)\d+([.,]\d+)?$/.test(text)) return { day };
  return { why: `"${typed.slice(0, 100)}" is not a day of the calendar. Write one such as 2024-01-31.` };
}

/** Its first and last day. One of them is missing if it is open at that end. */
export type Period = { from?: string; to?: string };

function spanOf(text: string): Period | undefined {
  if (/^[1-9]\d{3}$/.test(text)) return { from: `${text}-01-01`, to: `${text}-12-31` };
  const { year, month = "" } =
    (
      /^(?<year>[1-9]\d{3})[-/.](?<month>\d\d?)$/.exec(text) ??
      /^(?<month>\d\d?|\p{L}+)[-/. ]+(?<year>[1-9]\d{3})$/u.exec(text)
    )?.groups ?? {};
  const number = Number(month) || (year && monthNamed(month));
  if (number && number <= 12) {
    const dayOf = (months: number, day: number) =>
      new Date(Date.UTC(Number(year), months, day)).toISOString().slice(0, 10);
    return { from: dayOf(number - 1, 1), to: dayOf(number, 0) };
  }
  const typed = typedDay(text);
  return "day" in typed ? { from: typed.day, to: typed.day } : undefined;
}

export const PERIOD_EXPECTED =
  "Give a year, a month or a day, or a range such as 2023-11..2024-01-31, the earlier first.";

/** A year, a month or a day, or two with `..` between them, of which one may be left out. */
export function parsePeriod(typed: string): Period | undefined {
  const [first = "", last = first, ...more] = typed.split("..").map(tidy);
  const [start, end] = [first, last].map((text): Period | undefined => (text ? spanOf(text) : {}));
  if (!start || !end || more.length > 0 || !(first || last)) return undefined;
  return start.from && end.to && start.from > end.to ? undefined : { from: start.from, to: end.to };
}

/** Whether a stored time stands for a day. It is noon in UTC, or midnight, as spreadsheets write a day. */
export const isDayOnly = (time: string) => Date.parse(time) % (DAY_MS / 2) === 0;

export const isDate = (text: string) => DATE_ORDERS.some((order) => !Number.isNaN(parseDate(text, order)));

/** What a date says of its file's order: 13/2/2024 can be read in only one, and 1/2/2024 in either. */
export function orderShownBy(text: string): DateOrder | "either" | undefined {
  if (!YEAR_LAST.test(text)) return undefined;
  const [dayFirst, monthFirst] = DATE_ORDERS.map((order) => parseDate(text, order));
  if (Object.is(dayFirst, monthFirst)) return undefined;
  return Number.isNaN(monthFirst) ? "day-first" : Number.isNaN(dayFirst) ? "month-first" : "either";
}
