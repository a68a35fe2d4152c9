import type { Readable } from "node:stream";
import { inArray, sql } from "drizzle-orm";
import type { Database, Transaction } from "../../db/connect.js";
import { ledger } from "../../db/ledger/schema/control.js";
import { items } from "../../db/ledger/schema/items.js";
import { cancellations } from "../../db/ledger/schema/outbox.js";
import { OPEN_STATES, steps } from "../../db/ledger/schema/steps.js";
import { lockKey } from "../../db/locks.js";
import { applyMigrations, inspectLedger } from "../../db/migrate.js";
import { MIGRATIONS } from "../../db/migrations/index.js";
import type { Header } from "./format.js";
import { loadRows } from "./load-rows.js";
import { listed, listTables, nameOf } from "./tables.js";

export function expectKnownVersion({ schemaVersion }: Header, migrations = MIGRATIONS): void {
  if (schemaVersion <= migrations.length) return;
  throw new Error(
    `The backup is from a newer Intake (schema version ${schemaVersion}; this one knows ${migrations.length}). Upgrade Intake.`,
  );
}

/**
 * Fills a database that has no items from a backup, in one transaction. The rows go into the schema of the backup's
 * own version, and the later migrations then run over them. The ledger is left with no engine.
 */
export async function restoreBackup(
  db: Database,
  header: Header,
  source: Readable,
  migrations = MIGRATIONS,
): Promise<void> {
  expectKnownVersion(header, migrations);
  await db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(${lockKey("migration")})`);
    const emptyVersion = await makeRoom(tx, header.schemaVersion);
    await applyMigrations(tx, migrations.slice(emptyVersion, header.schemaVersion));
    await loadRows(tx, source);
    await applyMigrations(tx, migrations.slice(header.schemaVersion));
    await tx.update(ledger).set({ schemaVersion: migrations.length });
    await leaveEngine(tx, header);
  });
}

/** Returns the version that the empty schema is left at, which is at most `version`. */
async function makeRoom(tx: Transaction, version: number): Promise<number> {
  const { schemaVersion } = await inspectLedger(tx);
  if (schemaVersion === 0) return 0;

  const tables = listed((await listTables(tx)).map(nameOf));
  // Writers wait from here on, so no item can arrive after the count and be lost.
  await tx.execute(sql`lock table ${items} in exclusive mode`);
  const count = await tx.$count(items);
  if (count > 0) {
    throw new Error(
      `This database already has ${count === 1 ? "an item" : `${count} items`}. ` +
        "Restore into an empty one: set INTAKE_DATA_DIR to a new folder, or DATABASE_URL to a new database.",
    );
  }
  if (schemaVersion <= version) return schemaVersion;

  // Without CASCADE, so that Postgres refuses if anything of an application's own depends on them.
  await tx.execute(sql`drop table ${tables}`);
  await tx.execute(sql`drop schema intake`);
  return 0;
}

async function leaveEngine(tx: Transaction, { takenAt }: Header): Promise<void> {
  await tx.update(ledger).set({ engine: null, engineProblem: null, sweptAt: null });
  await tx.delete(cancellations);
  // Trigger.dev may remember keys that these steps used after the backup, here or in an earlier restore. It would answer
  // with a finished run, whose work this ledger lacks. Counting on by the backup's age in seconds passes them all.
  const age = sql`greatest(1, extract(epoch from now() - ${takenAt}::text::timestamptz))::int`;
  await tx
    .update(steps)
    .set({ dispatchCount: sql`${steps.dispatchCount} + ${age}` })
    .where(inArray(steps.state, OPEN_STATES));
}
