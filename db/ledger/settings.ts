import { z } from "zod/v4";
import { DEFAULT_PATIENCE, MAX_ATTEMPTS, type Policy, policySchema } from "./policy.js";

export const ALL_TASKS = "all";

export const settingsSchema = policySchema.extend({ paused: z.boolean() }).partial();

export type Settings = z.infer<typeof settingsSchema>;

/** The stored rows by scope, exactly as someone wrote them. */
export type StoredSettings = Record<string, unknown>;

/** What applies to one task, and what was wrong with the rest. `mistyped` lists the keys whose value was unusable. */
export type TaskSettings = { values: Settings; warnings: string[]; mistyped?: (keyof Settings)[] };

/** A step's settings as they are stored: its task's record and that of `all`, or in schema 1 their meaning. */
export type Stamp = { task: string; values?: unknown; all?: unknown; observers: string[] } | TaskSettings;

/** What a switch is taken to say when its value is neither true nor false. */
const DOING_LESS: Settings = { paused: true, keepInput: false };

const isSetting = (key: string): key is keyof Settings => Object.hasOwn(settingsSchema.shape, key);
/** The cut may halve a character, which Postgres would refuse. */
const quote = (value: unknown) => JSON.stringify(value).slice(0, 80).toWellFormed();

/** Reads one stored record. A key whose value is unusable comes out as `undefined`. It never throws. */
export function readRecord(scope: string, record: unknown, observers: string[]): TaskSettings {
  const values: Record<string, unknown> = {};
  const warnings: string[] = [];
  const warn = (problem: string) => warnings.push(`In the settings for ${quote(scope)}, ${problem}.`);

  if (record === undefined) return { values, warnings };
  if (typeof record !== "object" || record === null || Array.isArray(record)) {
    warn(`${quote(record)} is not a JSON object, and was ignored`);
    return { values, warnings };
  }

  for (const [key, value] of Object.entries(record)) {
    if (!isSetting(key)) {
      warn(`${quote(key)} is not a setting, and was ignored`);
    } else if (key === "maxAttempts" && typeof value === "number" && value > MAX_ATTEMPTS) {
      values[key] = MAX_ATTEMPTS;
      warn(`maxAttempts is ${value}, and was lowered to the cap of ${MAX_ATTEMPTS}`);
    } else {
      const { data, error } = settingsSchema.shape[key].safeParse(value);
      values[key] = error && value !== null ? DOING_LESS[key] : data;
      const outcome = values[key] === undefined ? "ignored" : `taken as ${values[key]}`;
      if (error) warn(`${key} is ${quote(value)}, and was ${outcome} (${error.issues[0]?.message})`);
    }
  }

  const { observers: chosen }: Settings = values;
  for (const name of chosen ?? []) {
    if (!observers.includes(name)) warn(`the observer ${quote(name)} is not registered, and was skipped`);
  }
  return { values, warnings: warnings.slice(0, 10) };
}

/** A task's record overrides `all`, key by key. An unusable value in it overrides nothing. */
export function settingsFor(task: string, stored: StoredSettings, observers: string[]): TaskSettings {
  const read = (scope: string) =>
    readRecord(scope, Object.hasOwn(stored, scope) ? stored[scope] : undefined, observers);
  const all = read(ALL_TASKS);
  if (task === ALL_TASKS) return all;
  const own = read(task);
  const given = Object.keys(own.values).filter(isSetting);
  const mistyped = given.filter((key) => own.values[key] === undefined);
  const usable = given.filter((key) => !mistyped.includes(key)).map((key) => [key, own.values[key]]);
  const values = { ...all.values, ...Object.fromEntries(usable) };
  return { values, warnings: [...all.warnings, ...own.warnings], ...(mistyped.length > 0 && { mistyped }) };
}

export function readStamp(stamp: Stamp): TaskSettings {
  if ("warnings" in stamp) return stamp;
  return settingsFor(stamp.task, { [ALL_TASKS]: stamp.all, [stamp.task]: stamp.values }, stamp.observers);
}

/** The policy in force for a step: its own, under the settings that it was dispatched with. */
export function policyOf(step: { policy: Policy; settings: TaskSettings | null }): Policy {
  const { policy } = step;
  const { values = {}, mistyped = [] } = step.settings ?? {};
  // After a mistake in the task's record, it is unknown whether `all` or the policy was meant, so the lesser applies.
  const limit = (key: "maxAttempts" | "maxDuration" | "patience", own: number) =>
    Math.min(values[key] ?? own, mistyped.includes(key) ? own : Infinity);
  const hasPatience = (values.patience ?? policy.patience) !== undefined;
  return {
    maxAttempts: policy.maxAttempts === 1 ? 1 : limit("maxAttempts", policy.maxAttempts),
    backoff: values.backoff ?? policy.backoff,
    backoffMs: values.backoffMs ?? policy.backoffMs,
    maxDuration: limit("maxDuration", policy.maxDuration),
    retryOn: values.retryOn?.filter((reason) => policy.retryOn?.includes(reason) ?? true) ?? policy.retryOn,
    observers: values.observers ?? policy.observers,
    keepInput: values.keepInput ?? policy.keepInput,
    patience: hasPatience ? limit("patience", policy.patience ?? DEFAULT_PATIENCE) : undefined,
  };
}

/** Everything that an operator should know about the settings that a step was dispatched with. */
export function warningsOf(step: { task: string; policy: Policy; settings: TaskSettings | null }): string[] {
  const { values = {}, warnings = [] } = step.settings ?? {};
  const overruled = step.policy.maxAttempts === 1 && (values.maxAttempts ?? 1) > 1;
  return overruled ? [...warnings, `${step.task} is not safe to repeat, so maxAttempts was ignored.`] : warnings;
}
