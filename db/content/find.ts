import { and, desc, eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { contents } from "./schema/contents.js";

/** The ids on a page, and where the next begins. */
export type Found<Place> = { ids: string[]; next: Place | null };

/** An item's place among the newest: its `createdAt` in milliseconds, and its `seq`. */
export type Age = [number, number];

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
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { ids: rows.slice(0, limit).map(({ id }) => id), next: last ? [last.createdAt.getTime(), last.seq] : null };
}
