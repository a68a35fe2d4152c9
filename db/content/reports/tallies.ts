import { desc, sql, sum } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { rowsOf } from "../rows.js";
import { tagTallies, tagTotals, tallies } from "../schema/tallies.js";

const total = sql`coalesce(${sum(tallies.amount)}, 0)`.mapWith(Number);

/** Selects how many items there are, those in the trash included. */
export const selectItemCount = (db: Queryable, scope: Scope) =>
  db.select({ total }).from(tallies).where(inScope(scope, tallies.owner));

export const MOST_OWNERS = 1000;

/** The owners that have items, those with the most first. */
export function listOwners(db: Queryable, scope: Scope) {
  return db
    .select({ owner: tallies.owner, items: total })
    .from(tallies)
    .where(inScope(scope, tallies.owner))
    .groupBy(tallies.owner)
    .having(sql`${total} > 0`)
    .orderBy(desc(total), tallies.owner)
    .limit(MOST_OWNERS);
}

const MOST_ROWS_AN_OWNER = 20;

/** Replaces the tallies of each owner who has many by one, and moves those of tags into their totals. No count changes. */
export async function foldTallies(db: Queryable): Promise<void> {
  // The totals are written in order, so that two servers that fold at once cannot deadlock.
  const unused = await rowsOf<{ key: string }>(
    db,
    sql`
    with of_items as (
      delete from ${tallies} where owner in (select owner from ${tallies} group by owner having count(*) > ${MOST_ROWS_AN_OWNER})
      returning *),
    summed as (insert into ${tallies} (owner, amount) select owner, sum(amount) from of_items group by owner),
    of_tags as (delete from ${tagTallies} returning *),
    totals as (
      insert into ${tagTotals} (key, owner, items, own)
      select key, owner, sum(items), sum(own) from of_tags group by key, owner order by key, owner
      on conflict (key, owner) do update set items = tag_totals.items + excluded.items, own = tag_totals.own + excluded.own
      returning key, items)
    select key from totals where items = 0`,
  );
  if (unused.length === 0) return;
  await db.execute(sql`
    delete from ${tagTotals} where (key, owner) in (
      select key, owner from ${tagTotals}
      where key in (select key from json_to_recordset(${JSON.stringify(unused)}::text::json) as unused (key text))
        and items = 0 and own = 0 for update skip locked)`);
}
