import { sql } from "drizzle-orm";
import { type Database, longTransaction, type Queryable, type Transaction } from "../connection/connect.js";
import { schemaMismatch } from "../connection/errors.js";
import { LOCKS } from "../connection/pool.js";
import { type EngineId, isOtherEngine } from "../ledger/engine-id.js";
import { FUNCTIONS_DIGEST, INSTALL_FUNCTIONS } from "../ledger/functions/index.js";
import { ledger } from "../ledger/schema/control.js";
import { MIGRATIONS, type Migration, SCHEMA_VERSION } from "./index.js";

/** For how many migrations the ledger's part has run, and the content's. An empty database is at 0. */
export type Versions = { schemaVersion: number; contentVersion: number };

export const EMPTY: Versions = { schemaVersion: 0, contentVersion: 0 };

export type LedgerFacts = Versions & {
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
            Partial<Record<`${"schema" | "content" | "oldest_usable"}_version`, number> & { functions: string[] }>
          >`to_jsonb(ledger)`,
          engine: sql<EngineId | null>`engine`,
          hasOtherEngine: sql<boolean>`${sql.raw(isOtherEngine("engine", "own"))}`,
        })
        .from(sql`intake.ledger, cast(${JSON.stringify(own ?? {})}::text as jsonb) own`)
    : [];

  const { row, engine = null, hasOtherEngine = false } = found ?? {};
  const { schema_version: schemaVersion = 0, functions = [] } = row ?? {};
  const isNewer = (row?.oldest_usable_version ?? 0) > SCHEMA_VERSION;
  // Code whose functions have been replaced by later ones keeps working with those.
  const isOlder =
    schemaVersion < SCHEMA_VERSION || (schemaVersion === SCHEMA_VERSION && !functions.includes(FUNCTIONS_DIGEST));
  const mismatch = isNewer ? "newer" : isOlder ? "older" : undefined;
  const contentVersion = row?.content_version ?? schemaVersion;
  return { schemaVersion, contentVersion, mismatch, engine, hasOtherEngine };
}

const versionsOf = ({ length }: Migration[]): Versions => ({ schemaVersion: length, contentVersion: length });
const oldestUsable = (migrations: Migration[]) => migrations.findLastIndex(({ breaking }) => breaking) + 1;

export async function lockSchema(tx: Transaction): Promise<void> {
  await tx.execute(sql.raw(`select pg_advisory_xact_lock(${LOCKS.migration})`));
}

/** Runs the parts that lie between two versions. */
export async function applyMigrations(
  tx: Transaction,
  migrations: Migration[],
  from = EMPTY,
  to = versionsOf(migrations),
): Promise<void> {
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
  for (const [index, { ledger, content }] of migrations.entries()) {
    if (ledger && from.schemaVersion <= index && index < to.schemaVersion) await tx.execute(sql.raw(ledger));
    if (content && from.contentVersion <= index && index < to.contentVersion) await tx.execute(sql.raw(content));
  }
}

/** Records how far these migrations have run. */
export async function recordVersion(
  tx: Transaction,
  migrations: Migration[],
  versions = versionsOf(migrations),
): Promise<void> {
  const set = { ...versions, oldestUsableVersion: oldestUsable(migrations) };
  await tx.insert(ledger).values(set).onConflictDoUpdate({ target: ledger.singleton, set });
}

export async function installFunctions(tx: Transaction): Promise<void> {
  await tx.execute(sql.raw(INSTALL_FUNCTIONS));
}

/**
 * Runs the missing migrations, and installs functions that the database has never had, in one transaction. An older
 * process that starts again so takes nothing from a newer one, unless it is told to `reinstall`. Returns the number of migrations.
 * drizzle's own migrator takes no lock, so two processes starting at once would both run them.
 */
export function runMigrations(db: Database, { content = true, reinstall = false } = {}): Promise<number> {
  return longTransaction(db, async (tx) => {
    await lockSchema(tx);
    const from = await inspectLedger(tx);
    if (from.mismatch === "newer") throw schemaMismatch("newer");

    const missing = Math.max(0, SCHEMA_VERSION - (content ? from.contentVersion : from.schemaVersion));
    if (missing > 0) {
      const schemaVersion = Math.max(from.schemaVersion, SCHEMA_VERSION);
      const to = { schemaVersion, contentVersion: content ? SCHEMA_VERSION : from.contentVersion };
      await applyMigrations(tx, MIGRATIONS, from, to);
      if (from.schemaVersion < SCHEMA_VERSION) await recordVersion(tx, MIGRATIONS, to);
      else await tx.update(ledger).set(to);
    }
    if (from.mismatch === "older" || (reinstall && from.schemaVersion === SCHEMA_VERSION)) await installFunctions(tx);
    return missing;
  });
}

/** The same as one statement, for another tool to run. It suits a database of any earlier version, and may be repeated. */
export function migrationScript({ content = true } = {}): string {
  const when = (condition: string, text?: string) =>
    text ? [`if ${condition} then execute $part$${text}$part$; end if;`] : [];
  const parts = MIGRATIONS.flatMap((migration, index) => [
    ...when(`ledger_at <= ${index}`, migration.ledger),
    ...when(`content_at <= ${index}`, content ? migration.content : undefined),
  ]);
  return `do $migrate$
declare
  found_row jsonb;
  ledger_at integer;
  content_at integer;
begin
perform pg_advisory_xact_lock(${LOCKS.migration});
if to_regnamespace('intake') is null then create schema intake; end if;
if to_regclass('intake.ledger') is not null then select to_jsonb(ledger) into found_row from intake.ledger; end if;
ledger_at := coalesce((found_row ->> 'schema_version')::int, 0);
content_at := coalesce((found_row ->> 'content_version')::int, ledger_at);
${parts.join("\n")}
insert into intake.ledger (schema_version) values (0) on conflict do nothing;
update intake.ledger set schema_version = greatest(ledger_at, ${SCHEMA_VERSION}),
  content_version = greatest(content_at, ${content ? SCHEMA_VERSION : 0}),
  oldest_usable_version = greatest(oldest_usable_version, ${oldestUsable(MIGRATIONS)});
${when(`ledger_at <= ${SCHEMA_VERSION}`, INSTALL_FUNCTIONS)}
end $migrate$;`;
}
