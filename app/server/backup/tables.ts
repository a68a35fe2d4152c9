import { type SQL, sql } from "drizzle-orm";
import type { Database } from "../../../db/connection/connect.js";
import { intake } from "../../../db/ledger/schema/columns.js";

/** A database or one of its transactions. */
export type Session = Pick<Database, "execute">;

export type Column = { name: string; type: string; sequence: string | null };
export type Table = { name: string; columns: Column[] };

export const nameOf = ({ name }: Pick<Table, "name">): SQL =>
  sql`${sql.identifier(intake.schemaName)}.${sql.identifier(name)}`;

export const listed = (parts: SQL[]): SQL => sql.join(parts, sql`, `);

/** A condition on `pg_trigger`. */
export const keepsTally = sql`tgfoid in (
  select oid from pg_proc where pronamespace = to_regnamespace(${intake.schemaName}) and starts_with(proname, 'tally_'))`;

/** Every table of the schema. Postgres is asked, and not the code, so that none is forgotten whatever the version. */
export async function listTables(db: Session): Promise<Table[]> {
  const tables = await db.execute<Table>(sql`
    select relname as name, json_agg(json_build_object(
      'name', attname,
      'type', format_type(atttypid, atttypmod),
      'sequence', pg_get_serial_sequence(attrelid::regclass::text, attname)) order by attnum) as columns
    from pg_class join pg_attribute on attrelid = pg_class.oid
    where relnamespace = to_regnamespace(${intake.schemaName}) and relkind = 'r'
      and attnum > 0 and not attisdropped and attgenerated = ''
    group by relname order by relname`);
  return [...tables];
}

/** In bytes, without indexes. A backup is seldom larger. */
export async function sizeOfTables(db: Session): Promise<number> {
  const [size] = await db.execute<{ bytes: string }>(sql`
    select coalesce(sum(pg_table_size(oid)), 0) as bytes
    from pg_class where relnamespace = to_regnamespace(${intake.schemaName}) and relkind = 'r'`);
  return Number(size?.bytes);
}
