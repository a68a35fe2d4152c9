import { and, count, desc, eq, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { type ItemStatus, items } from "../../ledger/schema/items.js";
import { steps } from "../../ledger/schema/steps.js";
import { contents } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";
import { isUnresolved } from "./failures.js";

export async function countByStatus(db: Queryable): Promise<Record<ItemStatus, number>> {
  const counts = { processing: 0, completed: 0, failed: 0 };
  for (const row of await db
    .select({ status: items.status, items: count() })
    .from(items)
    .where(isOutsideTrash)
    .groupBy(items.status)) {
    counts[row.status] = row.items;
  }
  return counts;
}

/** The failed items that have not been dismissed. */
export function countByReason(db: Queryable): Promise<{ reason: string | null; items: number }[]> {
  return db
    .select({ reason: steps.failureReason, items: count() })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .where(and(isUnresolved, eq(steps.role, "foreground")))
    .groupBy(steps.failureReason);
}

/** Tags are counted over this many of the newest items, so that the cost does not grow with the library. */
const TAGS_COUNTED_IN = 5000;

export function listCommonTags(db: Queryable, limit: number): Promise<{ tag: string; items: number }[]> {
  const newest = db
    .select({ tags: contents.tags })
    .from(items)
    .innerJoin(contents, eq(contents.itemId, items.id))
    .where(isOutsideTrash)
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(TAGS_COUNTED_IN);
  return db
    .select({ tag: sql<string>`tag`, items: count() })
    .from(sql`(${newest}) newest, jsonb_array_elements_text(newest.tags) tag`)
    .groupBy(sql`tag`)
    .orderBy(desc(count()), sql`tag`)
    .limit(limit);
}
