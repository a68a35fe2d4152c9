import { and, eq, inArray, lt, notExists, or, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { events } from "../ledger/schema/events.js";
import { items } from "../ledger/schema/items.js";
import { steps } from "../ledger/schema/steps.js";
import { isOpen, isOutstandingFailure } from "../steps/guards.js";
import type { Transition } from "../transition.js";

const daysAgo = (days: number) => sql`now() - make_interval(secs => ${days * 86_400})`;

/** Completed items with old history, of which no step is open or could still be requeued. */
export async function findPrunable(db: Queryable, days: number, limit: number, among?: string[]): Promise<string[]> {
  const isNeeded = and(eq(steps.itemId, items.id), or(isOpen, sql`(${isOutstandingFailure})`));
  const withOldEvents = db
    .select({ id: events.itemId })
    .from(events)
    .where(lt(events.at, daysAgo(days)));
  const rows = await db
    .select({ id: items.id })
    .from(items)
    .where(
      and(
        among && inArray(items.id, among),
        eq(items.status, "completed"),
        inArray(items.id, withOldEvents),
        notExists(db.select({ id: steps.id }).from(steps).where(isNeeded)),
      ),
    )
    .limit(limit);
  return rows.map(({ id }) => id);
}

/** Deletes the old events and closed steps of the locked items that are still prunable. Returns how many those were. */
export async function pruneHistory(t: Transition, days: number): Promise<number> {
  const ids = await findPrunable(t.tx, days, t.items.size, [...t.items.keys()]);
  await t.tx.delete(steps).where(and(inArray(steps.itemId, ids), lt(steps.closedAt, daysAgo(days))));
  await t.tx.delete(events).where(and(inArray(events.itemId, ids), lt(events.at, daysAgo(days))));
  return ids.length;
}
