import { and, desc, eq, sql, sum } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { tallies } from "../schema/tallies.js";

const total = sql`coalesce(${sum(tallies.amount)}, 0)`.mapWith(Number);
const countsItemsIn = (scope: Scope) => and(eq(tallies.counted, "items"), inScope(scope, tallies.owner));

/** Selects how many items there are, those in the trash included. */
export const selectItemCount = (db: Queryable, scope: Scope) =>
  db.select({ total }).from(tallies).where(countsItemsIn(scope));

export const MOST_OWNERS = 1000;

/** The owners that have items, those with the most first. */
export function listOwners(db: Queryable, scope: Scope) {
  return db
    .select({ owner: sql<string>`${tallies.owner}`, items: total })
    .from(tallies)
    .where(countsItemsIn(scope))
    .groupBy(tallies.owner)
    .having(sql`${total} > 0`)
    .orderBy(desc(total), tallies.owner)
    .limit(MOST_OWNERS);
}

const MOST_REPORTS = 100;
const kept = new WeakMap<Queryable, { changes: number; reports: Map<string, unknown> }>();

/**
 * Gives a report on failures as it was last read, unless a failure has changed since. Reading one visits every failure,
 * and the dashboard asks every two seconds. `key` must name all that `read` depends on, but for the failures themselves.
 */
export async function untilFailuresChange<Report>(db: Queryable, key: unknown[], read: () => Promise<Report>) {
  // Counted first, so that a report is never older than the count that it is kept under.
  const [{ changes } = { changes: 0 }] = await db
    .select({ changes: total })
    .from(tallies)
    .where(eq(tallies.counted, "failure_changes"));
  const last = kept.get(db);
  const reports = last?.changes === changes && last.reports.size < MOST_REPORTS ? last.reports : new Map();
  kept.set(db, { changes, reports });
  const name = JSON.stringify(key);
  if (!reports.has(name)) reports.set(name, await read());
  return reports.get(name) as Report;
}

const MOST_ROWS_A_TOTAL = 20;

/** Replaces the rows of each total that has many by one. No total changes. */
export async function foldTallies(db: Queryable): Promise<void> {
  await db.execute(sql`
    with folded as (
      delete from ${tallies} where (counted, coalesce(owner, '')) in (
        select counted, coalesce(owner, '') from ${tallies} group by 1, 2 having count(*) > ${MOST_ROWS_A_TOTAL})
      returning *)
    insert into ${tallies} (counted, owner, amount) select counted, owner, sum(amount) from folded group by 1, 2`);
}
