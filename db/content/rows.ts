import type { SQL } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";

/** The rows of a statement that drizzle cannot build. Content is reached only through postgres.js, which gives an array. */
export const rowsOf = async <Row>(db: Queryable, statement: SQL): Promise<Row[]> =>
  (await db.execute(statement)) as Row[];
