import { sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { ledger } from "../../ledger/schema/control.js";

/** Postgres's time, by which events are dated. It throws unless the ledger can be read. */
export async function readClock(db: Queryable): Promise<Date> {
  const [row] = await db.select({ now: sql`now()`.mapWith(ledger.sweptAt) }).from(ledger);
  if (!row) throw new Error("The ledger's own row is missing.");
  return row.now;
}
