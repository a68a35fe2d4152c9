import { z } from "zod";
import { MAX_ATTEMPTS, type Policy, policySchema } from "./policy.js";

export const ALL_TASKS = "all";

export const settingsSchema = policySchema.extend({ paused: z.boolean() }).partial();

export type Settings = z.infer<typeof settingsSchema>;

/** The stored rows by scope, exactly as someone wrote them. */
export type StoredSettings = Record<string, unknown>;

/** What applies to one task, and what was wrong with the rest. */
export type TaskSettings = { values: Settings; warnings: string[] };

const isSetting = (key: string): key is keyof Settings => Object.hasOwn(settingsSchema.shape, key);
/** The cut may halve a character, and Postgres would then refuse the statement that dispatches every step. */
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
      values[key] = data;
      if (error) warn(`${key} is ${quote(value)}, and was ignored (${error.issues[0]?.message})`);
    }
  }

  const { observers: chosen }: Settings = values;
  for (const name of chosen ?? []) {
    if (!observers.includes(name)) warn(`the observer ${quote(name)} is not registered, and was skipped`);
  }
  return { values, warnings: warnings.slice(0, 10) };
}

/** A task's record overrides `all`, key by key. A bad value gives way to the task's own policy. */
export function settingsFor(task: string, stored: StoredSettings, observers: string[]): TaskSettings {
  const read = (scope: string) =>
    readRecord(scope, Object.hasOwn(stored, scope) ? stored[scope] : undefined, observers);
  const all = read(ALL_TASKS);
  if (task === ALL_TASKS) return all;
  const own = read(task);
  // A mistake must make the system do less, so it cannot lift a pause.
  const paused = own.values.paused ?? all.values.paused;
  return { values: { ...all.values, ...own.values, paused }, warnings: [...all.warnings, ...own.warnings] };
}

/** The policy in force for a step: its own, under the settings that it was dispatched with. */
export function policyOf(step: { policy: Policy; settings: TaskSettings | null }): Policy {
  const { policy } = step;
  const values = step.settings?.values ?? {};
  return {
    maxAttempts: policy.maxAttempts === 1 ? 1 : (values.maxAttempts ?? policy.maxAttempts),
    backoff: values.backoff ?? policy.backoff,
    backoffMs: values.backoffMs ?? policy.backoffMs,
    maxDuration: values.maxDuration ?? policy.maxDuration,
    retryOn: values.retryOn?.filter((reason) => policy.retryOn?.includes(reason) ?? true) ?? policy.retryOn,
    observers: values.observers ?? policy.observers,
    keepInput: values.keepInput ?? policy.keepInput,
  };
}

/** Everything that an operator should know about the settings that a step was dispatched with. */
export function warningsOf(step: { task: string; policy: Policy; settings: TaskSettings | null }): string[] {
  const { values = {}, warnings = [] } = step.settings ?? {};
  const overruled = step.policy.maxAttempts === 1 && (values.maxAttempts ?? 1) > 1;
  return overruled ? [...warnings, `${step.task} is not safe to repeat, so maxAttempts was ignored.`] : warnings;
}
