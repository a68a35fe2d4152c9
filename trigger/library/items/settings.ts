import { z } from "zod/v4";
import { recordAnswers } from "../../../db/ledger/functions/claim-work.js";
import { saveSettings } from "../../../db/ledger/functions/settings.js";
import { readLedger } from "../../../db/ledger/reads/health.js";
import { readRecord, type Settings, settingsSchema } from "../../../db/ledger/settings.js";
import { call } from "../../../db/ledger/transition.js";
import { cleanJson } from "../../../db/text.js";
import { commit } from "../commit.js";
import { database } from "../database.js";
import { subscriptions } from "../observers/observers.js";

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

export async function readOwnLedger() {
  // Any transition checks the schema's version and registers this process's observers. This one names no engine, so that
  // a ledger which belongs to another can be reported on too.
  await call(database().$client, { subscriptions: subscriptions() }, recordAnswers, {});
  return readLedger(database());
}

/** Every stored record by scope, and the names of the observers that a record may choose among. */
export async function getSettings(): Promise<{ records: Map<string, SettingsRecord>; observers: string[] }> {
  const { settings, observers } = await readOwnLedger();
  const records = Object.entries(settings).map(
    ([scope, stored]) => [scope, { stored, ...readRecord(scope, stored, observers) }] as const,
  );
  return { records: new Map(records), observers };
}

/**
 * Replaces the record of a scope: `all`, or a task's id. It applies to steps that are dispatched from now on.
 * With `merge`, only the keys that are given change, and one that is `undefined` is removed.
 *
 * @throws {InvalidSettingsError} with the cause, if any value is bad.
 */
export async function setSettings(
  scope: string,
  settings: Settings,
  { merge = false }: { merge?: boolean } = {},
): Promise<void> {
  const { data: value, error } = settingsSchema.safeParse(settings);
  if (error) throw new InvalidSettingsError(z.prettifyError(error));
  const known = value.observers ? (await getSettings()).observers : [];
  const unknown = value.observers?.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new InvalidSettingsError(
      `No observer is named "${unknown}". The registered ones are: ${known.join(", ") || "none"}.`,
    );
  }
  await commit(saveSettings, cleanJson({ scope, value, keys: merge ? Object.keys(settings) : undefined }));
}
