import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { type DatedPlace, type DateSort, selectByDate } from "./date-order.js";
import { contents } from "./schema/contents.js";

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

export async function findNewest(
  db: Queryable,
  scope: SQL | undefined,
  limit: number,
  after?: Age,
): Promise<Found<Age>> {
  const isOlder = after && sql`(${items.createdAt}, ${items.seq}) < (${new Date(after[0]).toISOString()}, ${after[1]})`;
  const rows = await db
    .select({ id: items.id, createdAt: items.createdAt, seq: items.seq })
    .from(items)
    .leftJoin(contents, eq(contents.itemId, items.id))
    .where(and(scope, isOlder))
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
