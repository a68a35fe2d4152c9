import { and, count, eq, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { type ItemStatus, items } from "../../ledger/schema/items.js";
import { trash } from "../schema/contents.js";
import { selectItemCount } from "./tallies.js";

/** Outside the trash. The completed items are most of a library, so they are not visited: they are the rest. */
export async function countByStatus(db: Queryable, scope: Scope): Promise<Record<ItemStatus, number>> {
  const counting = (status: ItemStatus) =>
    db
      .select({ items: count() })
      .from(items)
      .where(and(eq(items.status, status), inScope(scope)));
  const inTrash = (status: ItemStatus) => sql`count(*) filter (where trashed.status = ${status})`;
  const [counts = { all: 0, processing: 0, failed: 0 }] = await db
    .select({
      all: sql`(${selectItemCount(db, scope)}) - count(*)`.mapWith(Number),
      processing: sql`(${counting("processing")}) - ${inTrash("processing")}`.mapWith(Number),
      failed: sql`(${counting("failed")}) - ${inTrash("failed")}`.mapWith(Number),
    })
    .from(trash)
    // The offset makes Postgres start from the trash, where it would look through all items for an owner's.
    .crossJoinLateral(
      sql`(select status from ${items} where ${and(eq(items.id, trash.itemId), inScope(scope))} offset 0) trashed`,
    );
  const { all, processing, failed } = counts;
  return { processing, completed: all - processing - failed, failed };
}
