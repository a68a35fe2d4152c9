import type { Readable } from "node:stream";
import { sql } from "drizzle-orm";
import { intake } from "../../../db/ledger/schema/columns.js";
import { type Heading, type Row, readBackup } from "./format.js";
import { keepsTally, listed, listTables, nameOf, type Session, type Table } from "./tables.js";

/** Replaces the rows of every table with the backup's. The schema must be at the backup's version. */
export async function loadRows(tx: Session, source: Readable): Promise<void> {
  const tables = await listTables(tx);
  await withoutUpkeep(tx, async () => {
    for (const table of tables) await tx.execute(sql`delete from ${nameOf(table)}`);
    await readBackup(source, (heading, rows) => insertRows(tx, tables, heading, rows));
  });
  for (const table of tables) {
    for (const { name, sequence } of table.columns) {
      if (sequence)
        await tx.execute(sql`select setval(${sequence}, max(${sql.identifier(name)})) from ${nameOf(table)}`);
    }
    await tx.execute(sql`analyze ${nameOf(table)}`);
  }
}

/**
 * Rows come in no useful order: a child step may lie before its parent. Adding a key again checks every row.
 * The backup has the tallies, so their triggers would count each row a second time. And building an index once takes
 * a fraction of the time that keeping it up would.
 */
async function withoutUpkeep(tx: Session, load: () => Promise<void>): Promise<void> {
  const parts = await tx.execute<{ remove: string; add: string }>(sql`
    select format('alter table %s drop constraint %I', conrelid::regclass, conname) as remove,
      format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as add
    from pg_constraint where contype = 'f' and connamespace = to_regnamespace(${intake.schemaName})
    union all
    select format('drop trigger %I on %s', tgname, tgrelid::regclass), pg_get_triggerdef(oid) from pg_trigger where ${keepsTally}
    union all
    select format('drop index %s', indexrelid::regclass), pg_get_indexdef(indexrelid) from pg_index join pg_class on oid = indexrelid
    where relnamespace = to_regnamespace(${intake.schemaName}) and not indisunique and not indisexclusion`);
  for (const { remove } of parts) await tx.execute(sql.raw(remove));
  await load();
  for (const { add } of parts) await tx.execute(sql.raw(add));
}

async function insertRows(tx: Session, tables: Table[], heading: Heading, rows: Row[]): Promise<void> {
  const table = tables.find(({ name }) => name === heading.table);
  const values = heading.columns.map((name, index) => {
    // Only what the database itself has named becomes SQL.
    const column = table?.columns.find((known) => known.name === name);
    if (column) return sql.raw(`(value ->> ${index})::${column.type}`);
    throw new Error(
      `The backup has intake.${heading.table}.${name}, which Intake's migrations do not make. ` +
        "Run `intake migrate`, create it yourself, and restore again.",
    );
  });
  await tx.execute(sql`
    insert into ${nameOf({ name: heading.table })} (${listed(heading.columns.map((name) => sql`${sql.identifier(name)}`))})
    overriding system value
    select ${listed(values)} from jsonb_array_elements(${JSON.stringify(rows)}::text::jsonb)`);
}
