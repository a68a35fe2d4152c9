import { and, eq, lte, notInArray, sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import { deliveries, observers } from "../ledger/schema/outbox.js";

/** For each observer but those named, the first delivery that is due and that no process has taken up. */
export function findNeglectedDeliveries(db: Database, { except }: { except: string[] }) {
  const first = db
    .select({ seq: deliveries.seq, dueAt: deliveries.dueAt })
    .from(deliveries)
    // A process that has the observer takes a delivery as soon as it has written it.
    .where(and(eq(deliveries.observer, observers.name), lte(deliveries.dueAt, sql`now() - interval '1 second'`)))
    .orderBy(deliveries.dueAt, deliveries.seq)
    .limit(1)
    .as("first");
  return db
    .select({ seq: first.seq, dueAt: first.dueAt })
    .from(observers)
    .crossJoinLateral(first)
    .where(notInArray(observers.name, except))
    .orderBy(observers.name);
}
