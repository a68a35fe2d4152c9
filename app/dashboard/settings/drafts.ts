// A setting's value as text, and back.
import type { Control } from "./keys.js";

/** What a control holds: its text, the option that is chosen, or the names that are ticked. "" is not set. */
export type Draft = string | string[];

/** A null value removes the setting from its record. */
export type Reading = { value: unknown; problem?: never } | { problem: string; value?: never };

const UNITS = [
  { name: "d", ms: 86_400_000, typed: /^(d|days?)$/ },
  { name: "h", ms: 3_600_000, typed: /^(h|hrs?|hours?)$/ },
  { name: "min", ms: 60_000, typed: /^(m|mins?|minutes?)$/ },
  { name: "s", ms: 1000, typed: /^(s|secs?|seconds?)$/ },
  { name: "ms", ms: 1, typed: /^ms$/ },
];

const msIn = (unit: string) => UNITS.find(({ typed }) => typed.test(unit))?.ms ?? Number.NaN;

/** In the largest unit that loses nothing. */
function writeNumber(value: number, unit: string | undefined): string {
  if (!unit) return String(value);
  const total = value * msIn(unit);
  const largest = UNITS.find(({ ms }) => total >= ms && total % ms === 0);
  return largest ? `${total / largest.ms} ${largest.name}` : `${value} ${unit}`;
}

/** Reads `90`, `10m` or `1 h 30 min` as a number of `unit`. NaN unless all of the text is understood. */
function readNumber(text: string, unit: string | undefined): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  const part = /(\d+(?:\.\d+)?) *([a-z]+) */g;
  if (!unit || text.replace(part, "")) return Number.NaN;
  const total = [...text.matchAll(part)].reduce((sum, [, count, name = ""]) => sum + Number(count) * msIn(name), 0);
  return Math.round(total) / msIn(unit);
}

export function draftOf(control: Control, value: unknown): Draft {
  if (Array.isArray(value)) return value.length > 0 ? value : "none";
  return control.type === "number" && typeof value === "number"
    ? writeNumber(value, control.unit)
    : String(value ?? "");
}

export function readDraft(control: Control, draft: Draft, { min = 0, max = Infinity } = {}): Reading {
  if (Array.isArray(draft))
    return draft.length > 0 ? { value: draft } : { problem: "Tick at least one, or choose “None”." };
  const text = draft.trim().toLowerCase();
  if (!text) return { value: null };
  if (control.type === "list") return { value: [] };
  if (control.type === "choice") return { value: control.options.find(([option]) => String(option) === text)?.[0] };

  const { unit } = control;
  const value = readNumber(text, unit);
  const isInRange = value >= min && value <= max;
  if (isInRange && Number.isInteger(value)) return { value };
  if (isInRange && unit) return { problem: `Give whole ${unit === "s" ? "seconds" : "milliseconds"}.` };
  return {
    problem: `Give ${unit ? "a time" : "a whole number"} from ${writeNumber(min, unit)} to ${writeNumber(max, unit)}.`,
  };
}

/** A value in force, in the words of its control. */
export function describeValue(control: Control, value: unknown): string {
  if (Array.isArray(value)) return value.join(", ") || "None";
  if (control.type === "choice") return control.options.find(([option]) => option === value)?.[1] ?? String(value);
  return String(draftOf(control, value));
}
