import { sql } from "drizzle-orm";
import type { Database } from "../../../db/connection/connect.js";
import { inspectLedger } from "../../../db/migrations/migrate.js";
import { FORMAT, type Header, pack } from "./format.js";
import { Spool } from "./spool.js";
import { TableCopy } from "./table-copy.js";
import { listTables } from "./tables.js";

/** The first pass reads everything, and the second what changed during the first, which may have been long. */
const PASSES_BEFORE_SNAPSHOT = 2;

export type Backup = {
  /** The backup's file. Reading it no longer involves the database, so the reader may be as slow as it likes. */
  bytes(): AsyncGenerator<Buffer>;
  /** Frees the spool. */
  close(): Promise<void>;
};

/**
 * Copies the whole schema, as it is at one moment, into a spool in `spoolFolder`.
 *
 * A transaction keeps everyone else from the embedded database. So the tables are first copied in short statements,
 * and the snapshot only has to find and read what has changed since.
 */
export async function takeBackup(db: Database, spoolFolder: string, signal?: AbortSignal): Promise<Backup> {
  const { schemaVersion, contentVersion } = await inspectLedger(db);
  if (schemaVersion === 0) throw new Error("This database has no ledger, so there is nothing to back up.");

  const spool = await Spool.open(spoolFolder);
  try {
    const copies = (await listTables(db)).map((table) => new TableCopy(table, spool));
    for (let pass = 0; pass < PASSES_BEFORE_SNAPSHOT; pass++) for (const copy of copies) await copy.catchUp(db, signal);

    const takenAt = await db.transaction(
      async (tx) => {
        if ((await inspectLedger(tx)).schemaVersion !== schemaVersion)
          throw new Error("The database was migrated during the backup. Try again.");
        const [clock] = await tx.execute<{ ms: string }>(sql`select extract(epoch from now()) * 1000 as ms`);
        for (const copy of copies) await copy.catchUp(tx, signal);
        return new Date(Number(clock?.ms)).toISOString();
      },
      { isolationLevel: "repeatable read", accessMode: "read only" },
    );
    return {
      bytes: () => assemble({ format: FORMAT, schemaVersion, contentVersion, takenAt }, copies),
      close: () => spool.close(),
    };
  } catch (error) {
    await spool.close();
    throw error;
  }
}

async function* assemble(header: Header, copies: TableCopy[]): AsyncGenerator<Buffer> {
  yield await pack([header]);
  for (const copy of copies) {
    yield await pack([{ table: copy.table.name, columns: copy.table.columns.map(({ name }) => name) }]);
    yield* copy.members();
  }
  yield await pack([{ rows: Object.fromEntries(copies.map(({ table, rows }) => [table.name, rows])) }]);
}
