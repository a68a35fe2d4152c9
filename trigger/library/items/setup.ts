import * as deliveries from "../../../db/ledger/functions/deliveries.js";
import { checkMirrors } from "../../../db/ledger/functions/mirrors.js";
import { installMirror, type Mirror } from "../../../db/ledger/mirror.js";
import { call } from "../../../db/ledger/transition.js";
import { runMigrations } from "../../../db/migrations/migrate.js";
import { commit } from "../commit.js";
import { database } from "../connection.js";

/** Creates or upgrades the schema `intake`, and returns the number of migrations run. Safe to call at every start. */
export function migrate(): Promise<number> {
  return runMigrations(database());
}

/**
 * Makes a column of your own table follow its item's status, in the same transaction, whoever changes it.
 * Call it after `migrate()`.
 *
 * @example
 * await mirrorStatus({ table: "invoices", values: { completed: "sent" }, failure: "problem" });
 */
export async function mirrorStatus(mirror: Mirror): Promise<void> {
  await installMirror(database(), mirror);
  // From now on the table's triggers report the rows that need a look. This finds those that are there already.
  await call(database(), { subscriptions: [] }, checkMirrors, { onlySearch: true });
}

/** Stops writing deliveries for an observer that no process has any more, and deletes those that it was owed. */
export function forgetObserver(name: string): Promise<boolean> {
  return commit(deliveries.forgetObserver, { name });
}
