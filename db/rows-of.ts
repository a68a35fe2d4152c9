import type { SQL } from "drizzle-orm";
import type { Queryable } from "./connect.js";

/**
 * Sends a statement at once, and returns its rows. On an application's own driver, which may rename columns, give each a
 * name of one word. What every step runs is plain SQL, because drizzle takes longer to build it than Postgres to run it.
 */
export async function rowsOf<Row>(db: Queryable, statement: SQL): Promise<Row[]> {
  const answer = (await db.execute(statement).execute()) as Row[] | { rows: Row[] };
  return "rows" in answer ? answer.rows : answer;
}
