import type { Settings } from "../../contract/types.js";

export type Control =
  | { type: "number"; unit?: "ms" | "s" }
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
  paused: { name: "Paused", help: "Running attempts finish, and no other starts.", control: YES_OR_NO },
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
    control: { type: "number", unit: "ms" },
  },
  maxDuration: {
    name: "Time limit",
    help: "How long one attempt may take, such as 90 s or 10 min.",
    control: { type: "number", unit: "s" },
  },
  patience: {
    name: "Patience",
    help: "How long imports and other bulk work wait for a site or service that is down.",
    control: { type: "number", unit: "s" },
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
