import { createRequire } from "node:module";
import { dirname } from "node:path";
import { sql } from "drizzle-orm";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Database, Queryable, Transaction } from "./connect.js";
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

/** The statements of each migration, oldest first. */
export function listMigrations(): string[][] {
  const journal = createRequire(import.meta.url).resolve("#migrations/meta/_journal.json");
  return readMigrationFiles({ migrationsFolder: dirname(dirname(journal)) }).map((migration) => migration.sql);
}

export async function applyMigrations(tx: Transaction, migrations: string[][]): Promise<void> {
  for (const statement of migrations.flat()) await tx.execute(sql.raw(statement));
}

/**
 * Runs the missing migrations in one transaction, and returns how many there were.
 * drizzle's own migrator takes no lock, so two processes starting at once would both run them.
 */
export async function runMigrations(db: Database): Promise<number> {
  const migrations = listMigrations();
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${lockKey("migration")})`);
    const { schemaVersion } = await inspectLedger(tx);
    if (schemaVersion > SCHEMA_VERSION) throw schemaMismatch(schemaVersion);

    const missing = migrations.slice(schemaVersion);
    if (missing.length === 0) return 0;
    await applyMigrations(tx, missing);
    const set = { schemaVersion: migrations.length };
    await tx.insert(ledger).values(set).onConflictDoUpdate({ target: ledger.singleton, set });
    return missing.length;
  });
}
