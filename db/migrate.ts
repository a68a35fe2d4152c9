import { sql } from "drizzle-orm";
import type { Database, Queryable, Transaction } from "./connect.js";
import { schemaMismatch } from "./errors.js";
import { type EngineId, isOtherEngine } from "./ledger/engine-id.js";
import { FUNCTIONS } from "./ledger/functions/index.js";
import { LOCKS } from "./ledger/schema/columns.js";
import { ledger } from "./ledger/schema/control.js";
import { FUNCTIONS_VERSION } from "./ledger/transition.js";
import { MIGRATIONS, type Migration, SCHEMA_VERSION } from "./migrations/index.js";

export type LedgerFacts = {
  /** An empty database is at version 0. */
  schemaVersion: number;
  functionsVersion: number;
  /** Why this code cannot use the ledger as it is. */
  mismatch: "older" | "newer" | undefined;
  engine: EngineId | null;
  /** The ledger belongs to an engine other than the one that was given. */
  hasOtherEngine: boolean;
};

/** Reads a ledger of any version, and changes nothing. */
export async function inspectLedger(db: Queryable, own?: EngineId): Promise<LedgerFacts> {
  const [table] = await db
    .select({ exists: sql<boolean>`name is not null` })
    .from(sql`to_regclass('intake.ledger') name`);
  const [found] = table?.exists
    ? await db
        .select({
          row: sql<
            Partial<Record<"schema_version" | "functions_version" | "oldest_usable_version", number>>
          >`to_jsonb(ledger)`,
          engine: sql<EngineId | null>`engine`,
          hasOtherEngine: sql<boolean>`${sql.raw(isOtherEngine("engine", "own"))}`,
        })
        .from(sql`intake.ledger, cast(${JSON.stringify(own ?? {})}::text as jsonb) own`)
    : [];

  const { row, engine = null, hasOtherEngine = false } = found ?? {};
  const { schema_version: schemaVersion = 0, functions_version: functionsVersion = 0 } = row ?? {};
  const isNewer = (row?.oldest_usable_version ?? 0) > SCHEMA_VERSION;
  const isOlder = schemaVersion < SCHEMA_VERSION || functionsVersion < FUNCTIONS_VERSION;
  const mismatch = isNewer ? "newer" : isOlder ? "older" : undefined;
  return { schemaVersion, functionsVersion, mismatch, engine, hasOtherEngine };
}

export async function lockSchema(tx: Transaction): Promise<void> {
  await tx.execute(sql.raw(`select pg_advisory_xact_lock(${LOCKS.migration})`));
}

export async function applyMigrations(tx: Transaction, migrations: Migration[]): Promise<void> {
  const [database] = await tx.execute<{ encoding: string; hasSchema: boolean }>(sql`
    select current_setting('server_encoding') as encoding, to_regnamespace('intake') is not null as "hasSchema"`);
  // SQL_ASCII stores the bytes that it is given.
  if (!["UTF8", "SQL_ASCII"].includes(String(database?.encoding))) {
    throw new Error(
      `The database's encoding is ${database?.encoding}, which cannot hold all text. Use one made with ENCODING 'UTF8'.`,
    );
  }
  // Even with IF NOT EXISTS, this needs a right over the database, which a role that was given the schema lacks.
  if (!database?.hasSchema) await tx.execute(sql`create schema intake`);
  for (const migration of migrations) await tx.execute(sql.raw(migration.sql));
}

/** Records that these migrations have all run. */
export async function recordVersion(tx: Transaction, migrations: Migration[]): Promise<void> {
  const set = {
    schemaVersion: migrations.length,
    oldestUsableVersion: migrations.findLastIndex(({ breaking }) => breaking) + 1,
  };
  await tx.insert(ledger).values(set).onConflictDoUpdate({ target: ledger.singleton, set });
}

export async function installFunctions(tx: Transaction): Promise<void> {
  // They call each other, so none can be checked before all are there.
  await tx.execute(sql.raw(`set local check_function_bodies = off; ${FUNCTIONS}`));
  await tx.update(ledger).set({ functionsVersion: FUNCTIONS_VERSION });
}

/**
 * Runs the missing migrations and replaces older functions, in one transaction. Returns the number of migrations.
 * drizzle's own migrator takes no lock, so two processes starting at once would both run them.
 */
export function runMigrations(db: Database): Promise<number> {
  return db.transaction(async (tx) => {
    await lockSchema(tx);
    const { schemaVersion, functionsVersion, mismatch } = await inspectLedger(tx);
    if (mismatch === "newer") throw schemaMismatch(mismatch);

    const missing = MIGRATIONS.slice(schemaVersion);
    if (missing.length > 0) {
      await applyMigrations(tx, missing);
      await recordVersion(tx, MIGRATIONS);
    }
    if (functionsVersion < FUNCTIONS_VERSION) await installFunctions(tx);
    return missing.length;
  });
}
