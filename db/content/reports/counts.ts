import { and, count, desc, eq, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { type ItemStatus, items } from "../../ledger/schema/items.js";
import { contents, trash } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";
import { selectItemCount } from "./tallies.js";

/** Outside the trash. The completed items are most of a library, so they are not visited: they are the rest. */
export async function countByStatus(db: Queryable, scope: Scope): Promise<Record<ItemStatus, number>> {
  const counting = (status: ItemStatus) =>
    db
      .select({ items: count() })
      .from(items)
      .where(and(eq(items.status, status), inScope(scope)));
  const inTrash = (status: ItemStatus) => sql`count(*) filter (where ${items.status} = ${status})`;
  const [counts = { all: 0, processing: 0, failed: 0 }] = await db
    .select({
      all: sql`(${selectItemCount(db, scope)}) - count(*)`.mapWith(Number),
      processing: sql`(${counting("processing")}) - ${inTrash("processing")}`.mapWith(Number),
      failed: sql`(${counting("failed")}) - ${inTrash("failed")}`.mapWith(Number),
    })
    .from(trash)
    .innerJoin(items, eq(items.id, trash.itemId))
    .where(inScope(scope));
  const { all, processing, failed } = counts;
  return { processing, completed: all - processing - failed, failed };
}

/** Tags are counted over this many of the newest items, so that the cost does not grow with the library. */
const TAGS_COUNTED_IN = 5000;

export function listCommonTags(db: Queryable, limit: number, scope: Scope): Promise<{ tag: string; items: number }[]> {
  const newest = db
    .select({ tags: contents.tags })
    .from(items)
    .innerJoin(contents, eq(contents.itemId, items.id))
    .where(and(isOutsideTrash, inScope(scope)))
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(TAGS_COUNTED_IN);
  return db
    .select({ tag: sql<string>`tag`, items: count() })
    .from(sql`(${newest}) newest, jsonb_array_elements_text(newest.tags) tag`)
    .groupBy(sql`tag`)
    .orderBy(desc(count()), sql`tag`)
    .limit(limit);
}
