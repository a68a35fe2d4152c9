import type { Readable } from "node:stream";
import { not, sql } from "drizzle-orm";
import { sessions } from "../../../db/access/schema/tokens.js";
import { type Database, longTransaction, type Transaction } from "../../../db/connection/connect.js";
import { DROP_FUNCTIONS } from "../../../db/ledger/functions/index.js";
import { cancellations, ledger } from "../../../db/ledger/schema/control.js";
import { items } from "../../../db/ledger/schema/items.js";
import { dispatches } from "../../../db/ledger/schema/waiting.js";
import { MIGRATIONS } from "../../../db/migrations/index.js";
import {
  applyMigrations,
  EMPTY,
  inspectLedger,
  installFunctions,
  lockSchema,
  recordVersion,
  type Versions,
} from "../../../db/migrations/migrate.js";
import type { Header } from "./format.js";
import { loadRows } from "./load-rows.js";
import { keepsTally, listed, listTables, nameOf } from "./tables.js";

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
  await longTransaction(db, async (tx) => {
    await lockSchema(tx);
    const { schemaVersion, contentVersion = schemaVersion } = header;
    const versions = { schemaVersion, contentVersion };
    const { empty, mirrors } = await makeRoom(tx, versions);
    await applyMigrations(tx, migrations, empty, versions);
    await loadRows(tx, source);
    await applyMigrations(tx, migrations, versions);
    await recordVersion(tx, migrations);
    await installFunctions(tx);
    for (const mirror of mirrors) await tx.execute(sql.raw(mirror));
    // This gives the application's rows their items' statuses.
    if (mirrors.length > 0) await tx.update(items).set({ status: sql`status` });
    await leaveEngine(tx);
    // Any of them may have been signed out of since.
    await tx.delete(sessions);
  });
}

/** Returns the versions that the empty schema is left at, at most `most`, and the mirrors that went with its tables. */
async function makeRoom(tx: Transaction, most: Versions): Promise<{ empty: Versions; mirrors: string[] }> {
  const found = await inspectLedger(tx);
  if (found.schemaVersion === 0) return { empty: EMPTY, mirrors: [] };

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
  if (found.schemaVersion <= most.schemaVersion && found.contentVersion <= most.contentVersion)
    return { empty: found, mirrors: [] };

  const mirrors = await tx.execute<{ definition: string }>(sql`
    select pg_get_triggerdef(oid) as definition from pg_trigger
    where tgrelid = 'intake.items'::regclass and not tgisinternal and not ${keepsTally}`);
  // Without CASCADE, so that Postgres refuses if anything of an application's own depends on them.
  await tx.execute(sql.raw(DROP_FUNCTIONS));
  await tx.execute(sql`drop table ${tables}`);
  return { empty: EMPTY, mirrors: mirrors.map(({ definition }) => definition) };
}

async function leaveEngine(tx: Transaction): Promise<void> {
  await tx.update(ledger).set({ engine: null, engineProblem: null, sweptAt: null, wakeUpAt: null, isWatched: false });
  await tx.delete(cancellations);
  // The engine cannot know these idempotency keys from before the restore.
  await tx.update(dispatches).set({ id: sql`gen_random_uuid()` }).where(not(dispatches.accepted));
}
