// Items in the order of their own dates. Those of one day, and after all others those with no date, are newest first.
import { and, eq, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import { items } from "../ledger/schema/items.js";
import { contents } from "./schema/contents.js";

export type DateSort = { isAscending: boolean; owner: string | undefined };

/** An item's place: the rank of its date, its `createdAt` in milliseconds, and its `seq`. The highest comes first. */
export type DatedPlace = [number, number, number];

/** More days than lie between any date and `DAY_ZERO`, and fewer than would leave Postgres's calendar. */
const MAX_DAYS = 2_000_000;
const DAY_ZERO = sql`date '5500-01-01'`;

export function dateRank({ isAscending }: DateSort): SQL {
  const days = isAscending ? sql`${DAY_ZERO} - ${contents.ownDate}` : sql`${contents.ownDate} - ${DAY_ZERO}`;
  return sql`coalesce(${days}, ${-MAX_DAYS}::int)`;
}

/** The next `size` items within `scope`, as rows of `id`, `created_at`, `seq` and `label_rank`, in no order. */
export function selectByDate(sort: DateSort, scope: SQL | undefined, size: number, after?: DatedPlace): SQL {
  const { ownDate } = contents;
  const select = (...conditions: (SQL | undefined)[]) => sql`
    select ${items.id}, ${items.createdAt}, ${items.seq}, ${dateRank(sort)} as label_rank
    from ${items} left join ${contents} on ${contents.itemId} = ${items.id} where ${and(scope, ...conditions)}`;
  const newestFirst = sql`${items.createdAt} desc, ${items.seq} desc limit ${size}`;

  const [rank = MAX_DAYS, time = 0, seq = 0] = after ?? [];
  const days = Math.min(Math.max(rank, -MAX_DAYS), MAX_DAYS);
  const isOlder = sql`(${items.createdAt}, ${items.seq}) < (${new Date(time).toISOString()}, ${seq})`;
  const day = sort.isAscending ? sql`${DAY_ZERO} - ${days}::int` : sql`${DAY_ZERO} + ${days}::int`;
  // The bare comparison, and the owner on `contents`, are what the planner can look up in an index of dates.
  const isLater = sql`${ownDate} ${sql.raw(sort.isAscending ? ">=" : "<=")} ${day} and (${ownDate} <> ${day} or ${isOlder})`;
  return sql`
    with dated as (
      ${select(isNotNull(ownDate), sort.owner ? eq(contents.owner, sort.owner) : undefined, after && isLater)}
      order by ${ownDate} ${sql.raw(sort.isAscending ? "asc" : "desc")}, ${newestFirst})
    select * from dated union all (
      select * from (${select(isNull(ownDate), days === -MAX_DAYS ? isOlder : undefined)} order by ${newestFirst}) undated
      limit ${size} - (select count(*) from dated))`;
}
