import type { SQL } from "drizzle-orm";
import type { Queryable } from "./connect.js";

/**
 * The rows of a statement, whatever the driver. What every step runs is written as plain SQL, because drizzle takes
 * longer to build a statement from its columns than Postgres takes to run it.
 */
export async function rowsOf<Row>(db: Queryable, statement: SQL): Promise<Row[]> {
  const answer = (await db.execute(statement)) as Row[] | { rows: Row[] };
  return "rows" in answer ? answer.rows : answer;
}
