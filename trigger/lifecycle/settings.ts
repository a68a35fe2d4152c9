import { z } from "zod";
import { saveSettings } from "../../db/save-settings.js";
import { readRecord, type Settings, settingsSchema } from "../../db/settings.js";
import { commit } from "./commit.js";

export class InvalidSettingsError extends Error {
  override name = "InvalidSettingsError";
}

export type SettingsRecord = {
  /** The row as it is, which someone may have written in SQL. */
  stored: unknown;
  /** What of it is usable. A key that is `undefined` has a bad value. */
  values: Settings;
  warnings: string[];
};

/** Every stored record by scope, and the names of the observers that a record may choose among. */
export function getSettings(): Promise<{ records: Map<string, SettingsRecord>; observers: string[] }> {
  return commit([], async (t) => {
    const observers = t.subscriptions.map(({ name }) => name).sort();
    const records = Object.entries(t.settings).map(
      ([scope, stored]) => [scope, { stored, ...readRecord(scope, stored, observers) }] as const,
    );
    return { records: new Map(records), observers };
  });
}

/**
 * Replaces the record of a scope: `all`, or a task's id. It applies to steps that are dispatched from now on.
 *
 * @throws {InvalidSettingsError} with the cause, if any value is bad.
 */
export async function setSettings(scope: string, settings: Settings): Promise<void> {
  const { data: value, error } = settingsSchema.safeParse(settings);
  if (error) throw new InvalidSettingsError(z.prettifyError(error));
  await commit([], (t) => {
    const known = t.subscriptions.map(({ name }) => name);
    const unknown = value.observers?.find((name) => !known.includes(name));
    if (unknown !== undefined) {
      throw new InvalidSettingsError(
        `No observer is named "${unknown}". The registered ones are: ${known.join(", ") || "none"}.`,
      );
    }
    return saveSettings(t, scope, value);
  });
}
