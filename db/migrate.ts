import { sql } from "drizzle-orm";
import type { Database, Queryable, Transaction } from "./connect.js";
import { ledger } from "./ledger/schema/control.js";
import { lockKey } from "./locks.js";
import { MIGRATIONS, type Migration } from "./migrations/index.js";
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

export async function applyMigrations(tx: Transaction, migrations: Migration[]): Promise<void> {
  // CREATE SCHEMA needs a right over the database even with IF NOT EXISTS, which a role that was given the schema lacks.
  await tx.execute(sql`do $$ begin if to_regnamespace('intake') is null then create schema intake; end if; end $$`);
  for (const migration of migrations) await tx.execute(sql.raw(migration.sql));
}

/**
 * Runs the missing migrations in one transaction, and returns how many there were.
 * drizzle's own migrator takes no lock, so two processes starting at once would both run them.
 */
export async function runMigrations(db: Database): Promise<number> {
  return db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${lockKey("migration")})`);
    const { schemaVersion } = await inspectLedger(tx);
    if (schemaVersion > SCHEMA_VERSION) throw schemaMismatch(schemaVersion);

    const missing = MIGRATIONS.slice(schemaVersion);
    if (missing.length === 0) return 0;
    await applyMigrations(tx, missing);
    const set = { schemaVersion: SCHEMA_VERSION };
    await tx.insert(ledger).values(set).onConflictDoUpdate({ target: ledger.singleton, set });
    return missing.length;
  });
}
