import { getTableColumns, type Placeholder, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { PgTable } from "drizzle-orm/pg-core";

/**
 * An INSERT of any number of rows as one JSON parameter. drizzle's builder sends a parameter a value, which is
 * several times slower on an import and stops at 65,535. A column that no row names keeps its default.
 */
export function insertMany<Table extends PgTable>(table: Table, rows: Table["$inferInsert"][]): SQL {
  const values: Record<string, unknown>[] = rows;
  const columns = Object.entries(getTableColumns(table)).filter(
    ([key, { hasDefault }]) => !hasDefault || values.some((row) => row[key] !== undefined),
  );
  const names = sql.raw(columns.map(([, { name }]) => `"${name}"`).join(", "));
  const keys = sql.raw(columns.map(([key, column]) => `"${key}" ${column.getSQLType()}`).join(", "));
  return sql`insert into ${table} (${names})
    select * from json_to_recordset(${JSON.stringify(rows)}::json) as given (${keys})`;
}

/** `texts` is an array in JSON. */
export const isInJson = (column: SQLWrapper, texts: string | Placeholder): SQL =>
  sql`${column} = any (array(select json_array_elements_text(${texts}::json)))`;

/** `inArray` for a long list of texts, as one parameter for the same reason. */
export const isOneOf = (column: SQLWrapper, texts: string[]): SQL => isInJson(column, JSON.stringify(texts));
