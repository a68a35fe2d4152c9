import { eq } from "drizzle-orm";
import { checkMirrors } from "../../../db/ledger/functions/mirrors.js";
import { installMirror, type Mirror } from "../../../db/ledger/mirror.js";
import { deliveries, observers } from "../../../db/ledger/schema/control.js";
import { call } from "../../../db/ledger/transition.js";
import { runMigrations } from "../../../db/migrations/migrate.js";
import { database } from "../database.js";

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
  await call(database().$client, { subscriptions: [] }, checkMirrors, { onlySearch: true });
}

/** Stops writing deliveries for an observer that no process has any more, and deletes those that it was owed. */
export async function forgetObserver(name: string): Promise<boolean> {
  const owed = database()
    .$with("owed")
    .as(database().delete(deliveries).where(eq(deliveries.observer, name)).returning({ seq: deliveries.seq }));
  return (await database().with(owed).delete(observers).where(eq(observers.name, name))).count > 0;
}
