import { and, count, eq, exists, gt, not, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { items } from "../schema/items.js";
import { type Step, steps } from "../schema/steps.js";
import { asSeenIn, inScope, type Scope } from "./item.js";

export const CHILD_GROUPS = ["unprocessed", "processed", "ignored", "unsuccessful"] as const;
export type ChildGroup = (typeof CHILD_GROUPS)[number];

export type ChildrenQuery = Scope & { cursor?: number; limit?: number };
export type ChildrenPage = { children: Step[]; nextCursor: number | null };

const group = sql<ChildGroup>`case
  when ${steps.state} = 'succeeded' then 'processed'
  when ${steps.state} <> 'failed' then 'unprocessed'
  when ${steps.childPolicy} = 'ignore' then 'ignored'
  else 'unsuccessful' end`;

/** A child's successor or fallback counts in its place. */
function childrenOf(db: Queryable, parentId: string, scope: Scope) {
  const owned = exists(
    db
      .select({ id: items.id })
      .from(items)
      .where(and(eq(items.id, steps.itemId), inScope(scope))),
  );
  return and(eq(steps.parentId, parentId), not(steps.replaced), scope.owner === undefined ? undefined : owned);
}

export async function readChildCounts(
  db: Queryable,
  parentId: string,
  scope: Scope,
): Promise<Record<ChildGroup, number>> {
  const counts = { unprocessed: 0, processed: 0, ignored: 0, unsuccessful: 0 };
  const rows = await db
    .select({ group, size: count() })
    .from(steps)
    .where(childrenOf(db, parentId, scope))
    .groupBy(group);
  for (const row of rows) counts[row.group] = row.size;
  return counts;
}

/**
 * One group in the order of creation. For unsuccessful children that is also the order of failure: the first fails
 * its parent, which drops the others.
 */
export async function readChildren(
  db: Queryable,
  parentId: string,
  wanted: ChildGroup,
  { cursor = 0, limit = 100, ...scope }: ChildrenQuery,
): Promise<ChildrenPage> {
  const rows = await db
    .select()
    .from(steps)
    .where(and(childrenOf(db, parentId, scope), eq(group, wanted), gt(steps.seq, cursor)))
    .orderBy(steps.seq)
    .limit(limit + 1);
  const children = asSeenIn(scope, rows.slice(0, limit));
  return { children, nextCursor: rows.length > limit ? (children.at(-1)?.seq ?? null) : null };
}
