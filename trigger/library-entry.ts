// The entry of the package `intake-library`: the same API, whose `migrate` creates no content tables.
import { runMigrations } from "../db/migrations/migrate.js";
import { database } from "./index.js";

export * from "./index.js";

/** Creates or upgrades the ledger, and returns the number of migrations run. Safe to call at every start. */
export function migrate(): Promise<number> {
  return runMigrations(database(), { content: false });
}
