import { and, count, desc, eq, gte, inArray, max, ne, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { failureHost } from "../../ledger/reads/selection.js";
import { events } from "../../ledger/schema/events.js";
import { items } from "../../ledger/schema/items.js";
import { isOutstandingFailure, steps } from "../../ledger/schema/steps.js";
import { contents } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";

const MOST_ROWS = 200;

const failedSince = (since: Date | undefined) =>
  and(isOutstandingFailure, isOutsideTrash, since && gte(steps.closedAt, since));

/** The failures that a requeue could take, by reason, task and host, the largest group first. */
export function groupFailures(db: Queryable, since?: Date) {
  return db
    .select({
      reason: sql<string>`${steps.failureReason}`,
      task: steps.task,
      host: failureHost,
      count: count(),
      background: sql`count(*) filter (where ${steps.role} <> 'foreground')`.mapWith(Number),
      message: sql<string>`min(${steps.failureMessage})`,
      lastAt: max(steps.closedAt),
    })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .where(failedSince(since))
    .groupBy(steps.failureReason, steps.task, failureHost)
    .orderBy(desc(count()), desc(max(steps.closedAt)))
    .limit(MOST_ROWS);
}

/** No item's status shows these, so they are listed by themselves, the latest first. */
export function listBackgroundFailures(db: Queryable, since?: Date) {
  return db
    .select({
      itemId: steps.itemId,
      title: sql<string | null>`coalesce(${contents.ownTitle}, ${contents.facts} ->> 'title', ${contents.url})`,
      stepId: steps.id,
      task: steps.task,
      reason: sql<string>`${steps.failureReason}`,
      message: sql<string>`${steps.failureMessage}`,
      failedAt: steps.closedAt,
    })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .leftJoin(contents, eq(contents.itemId, steps.itemId))
    .where(and(failedSince(since), ne(steps.role, "foreground")))
    .orderBy(desc(steps.closedAt))
    .limit(MOST_ROWS);
}

/** How many items completed and failed in each interval from `since` on. An interval with neither is left out. */
export function countOutcomes(db: Queryable, since: Date, intervalSeconds: number) {
  const at = sql`date_bin(make_interval(secs => ${intervalSeconds}), ${events.at}, ${since.toISOString()})`;
  return db
    .select({
      at: at.mapWith(events.at),
      completed: sql`count(*) filter (where ${events.type} = 'item_completed')`.mapWith(Number),
      failed: sql`count(*) filter (where ${events.type} = 'item_failed')`.mapWith(Number),
    })
    .from(events)
    .where(and(gte(events.at, since), inArray(events.type, ["item_completed", "item_failed"])))
    .groupBy(sql`1`)
    .orderBy(sql`1`);
}
