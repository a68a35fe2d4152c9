import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { type DatedPlace, type DateSort, selectByDate } from "./date-order.js";
import { rowsOf } from "./rows.js";
import { contents, taggings } from "./schema/contents.js";
import { tagKey } from "./tags.js";

/** The ids on a page, and where the next begins. */
export type Found<Place> = { ids: string[]; next: Place | null };

/** An item's place among the newest: its `createdAt` in milliseconds, and its `seq`. */
export type Age = [number, number];

/** `rows` has one more than `limit` if there is another page. */
function pageOf<Row extends { id: string }, Place>(
  rows: Row[],
  limit: number,
  placeOf: (row: Row) => Place,
): Found<Place> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { ids: rows.slice(0, limit).map(({ id }) => id), next: last ? placeOf(last) : null };
}

/** Up to so many items of one tag are sorted more quickly than they are found among the newest. */
const FEW_TAGGED = 3000;

/**
 * A condition that makes Postgres begin with the items of one of these tags, if they are few. It would expect
 * them to be spread evenly over time, and walk through all the newer items for a tag that an old import gave.
 */
async function amongFewTagged(db: Queryable, tags: string[]): Promise<SQL | undefined> {
  for (const tag of tags) {
    const tagged = sql`select item_id from ${taggings} where key = ${tagKey(tag.trim())}`;
    const beyond = await rowsOf(db, sql`${tagged} offset ${FEW_TAGGED} limit 1`);
    if (beyond.length === 0) return sql`${items.id} = any (array(${tagged}))`;
  }
  return undefined;
}

/** `tags` are those that every item of the scope has. */
export async function findNewest(
  db: Queryable,
  scope: SQL | undefined,
  limit: number,
  { after, tags = [] }: { after?: Age; tags?: string[] } = {},
): Promise<Found<Age>> {
  const isOlder = after && sql`(${items.createdAt}, ${items.seq}) < (${new Date(after[0]).toISOString()}, ${after[1]})`;
  const rows = await db
    .select({ id: items.id, createdAt: items.createdAt, seq: items.seq })
    .from(items)
    .leftJoin(contents, eq(contents.itemId, items.id))
    .where(and(scope, isOlder, await amongFewTagged(db, tags)))
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(limit + 1);
  return pageOf(rows, limit, ({ createdAt, seq }) => [createdAt.getTime(), seq]);
}

export async function findByDate(
  db: Queryable,
  sort: DateSort,
  scope: SQL | undefined,
  limit: number,
  after?: DatedPlace,
): Promise<Found<DatedPlace>> {
  const rows = await db
    .select({
      id: sql<string>`id`,
      rank: sql<number>`label_rank`,
      createdAt: sql`created_at`.mapWith(items.createdAt),
      seq: sql`seq`.mapWith(Number),
    })
    .from(sql`(${selectByDate(sort, scope, limit + 1, after)}) page`)
    .orderBy(sql`2 desc, 3 desc, 4 desc`);
  return pageOf(rows, limit, ({ rank, createdAt, seq }) => [rank, createdAt.getTime(), seq]);
}
