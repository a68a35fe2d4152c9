import type { Settings } from "../../../trigger/index.js";
import { duration } from "../words/time.js";

export type Control =
  | { type: "number"; unit?: string; msEach?: number }
  | { type: "choice"; options: [value: string | boolean, name: string][] }
  | { type: "list"; of: "reasons" | "observers" };

export type Key = keyof Settings;
export type Setting = { name: string; help: string; control: Control };

const YES_OR_NO: Control = {
  type: "choice",
  options: [
    [true, "Yes"],
    [false, "No"],
  ],
};

export const SETTINGS: Record<Key, Setting> = {
  paused: { name: "Paused", help: "Holds new steps. Those that are running finish.", control: YES_OR_NO },
  maxAttempts: { name: "Attempts", help: "How often a step is tried, from 1 to 10.", control: { type: "number" } },
  backoff: {
    name: "Backoff",
    help: "How the delay grows between attempts.",
    control: {
      type: "choice",
      options: [
        ["fixed", "Fixed"],
        ["exponential", "Doubling"],
        ["exponential_jitter", "Doubling with jitter"],
      ],
    },
  },
  backoffMs: {
    name: "First delay",
    help: "The wait before the second attempt.",
    control: { type: "number", unit: "ms", msEach: 1 },
  },
  maxDuration: {
    name: "Time limit",
    help: "How long one attempt may take, at least 5 s.",
    control: { type: "number", unit: "s", msEach: 1000 },
  },
  patience: {
    name: "Patience",
    help: "How long imports and other bulk work wait for a site or service that is down.",
    control: { type: "number", unit: "s", msEach: 1000 },
  },
  keepInput: { name: "Keep a failed step's input", help: "A requeue needs it.", control: YES_OR_NO },
  retryOn: {
    name: "Reasons to retry",
    help: "A permanent failure is never retried.",
    control: { type: "list", of: "reasons" },
  },
  observers: { name: "Observers", help: "Who hears of a step's events.", control: { type: "list", of: "observers" } },
};

export const KEYS = Object.keys(SETTINGS) as Key[];

/** A value in force, in the words of its control. */
export function describeValue(control: Control, value: unknown): string {
  if (Array.isArray(value)) return value.join(", ") || "None";
  if (control.type === "choice") return control.options.find(([option]) => option === value)?.[1] ?? String(value);
  return control.type === "number" && control.msEach ? duration(Number(value) * control.msEach) : String(value);
}
