import { createRequire } from "node:module";
import { dirname } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Database, Queryable } from "./connect.js";
import { lockKey } from "./locks.js";
import { ledger } from "./schema/control.js";
import { SCHEMA_VERSION, schemaMismatch } from "./schema-version.js";

/** The ledger's version and engine, read without changing anything. An empty database is at version 0. */
export async function inspectLedger(db: Queryable) {
  const [table] = await db
    .select({ exists: sql<boolean>`name is not null` })
    .from(sql`to_regclass('intake.ledger') name`);
  const [row] = table?.exists
    ? await db.select({ schemaVersion: ledger.schemaVersion, engine: ledger.engine }).from(ledger)
    : [];
  return row ?? { schemaVersion: 0, engine: null };
}

/**
 * Runs the missing migrations in one transaction, and returns how many there were.
 * drizzle's own migrator takes no lock, so two processes starting at once would both run them.
 */
export async function runMigrations(db: Database): Promise<number> {
  const journal = createRequire(import.meta.url).resolve("#migrations/meta/_journal.json");
  const migrations = readMigrationFiles({ migrationsFolder: dirname(dirname(journal)) });

  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${lockKey("migration")})`);
    const { schemaVersion } = await inspectLedger(tx);
    if (schemaVersion > SCHEMA_VERSION) throw schemaMismatch(schemaVersion);

    const missing = migrations.slice(schemaVersion);
    if (missing.length === 0) return 0;
    for (const statement of missing.flatMap((migration) => migration.sql)) await tx.execute(sql.raw(statement));
    const set = { schemaVersion: migrations.length };
    await tx.insert(ledger).values(set).onConflictDoUpdate({ target: ledger.singleton, set });
    return missing.length;
  });
}
