import { and, count, desc, eq, gte, inArray, max, min, ne, not, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { failureHost, failurePlace } from "../../ledger/reads/selection.js";
import { events } from "../../ledger/schema/events.js";
import { items } from "../../ledger/schema/items.js";
import { isOutstandingFailure, steps } from "../../ledger/schema/steps.js";
import { contents } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";

const MOST_ROWS = 200;
const MOST_MESSAGES = 3;

/** A condition on steps joined with their items: a failure that has been neither retried, dismissed nor trashed. */
export const isUnresolved = and(isOutstandingFailure, not(steps.dismissed), isOutsideTrash);

const failedSince = (since: Date | undefined) => and(isUnresolved, since && gte(steps.closedAt, since));

/** Each kind of message within each group. A bug has its place in the code, and belongs to no one host. */
function countMessages(db: Queryable, since: Date | undefined) {
  const isUnknown = sql`${steps.failureReason} = 'unknown'`;
  const place = sql<string | null>`case when ${isUnknown} then ${failurePlace} end`;
  const thrown = sql`case when ${isUnknown} and ${steps.error} ->> 'name' not like '%StepError:%'
    then left((${steps.error} ->> 'name') || ': ' || (${steps.error} ->> 'message'), 300) end`;
  return db
    .select({
      reason: sql<string>`${steps.failureReason}`.as("reason"),
      task: steps.task,
      host: sql<string | null>`case when ${place} is null then ${failureHost} end`.as("host"),
      thrownAt: place.as("thrown_at"),
      message: sql`coalesce(${thrown}, ${steps.failureMessage})`.as("message"),
      failures: count().as("failures"),
      background: sql`count(*) filter (where ${steps.role} <> 'foreground')`.as("background"),
      firstAt: min(steps.closedAt).as("first_at"),
      lastAt: max(steps.closedAt).as("last_at"),
    })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .where(failedSince(since))
    .groupBy(sql`1, 2, 3, 4, 5`)
    .as("by_message");
}

/** The failures that a requeue could take, by reason, task and host or place, the largest group first. */
export async function groupFailures(db: Queryable, since?: Date) {
  const byMessage = countMessages(db, since);
  const groups = await db
    .select({
      reason: byMessage.reason,
      task: byMessage.task,
      host: byMessage.host,
      thrownAt: byMessage.thrownAt,
      count: sql`sum(failures)`.mapWith(Number),
      background: sql`sum(background)`.mapWith(Number),
      messages: sql<{ message: string; count: number }[]>`to_json((
        array_agg(json_build_object('message', message, 'count', failures) order by failures desc, message)
      )[1:${sql.raw(`${MOST_MESSAGES}`)}])`,
      firstAt: sql`min(first_at)`.mapWith(steps.createdAt),
      lastAt: sql`max(last_at)`.mapWith(steps.createdAt),
    })
    .from(byMessage)
    .groupBy(sql`1, 2, 3, 4`)
    .orderBy(sql`sum(failures) desc, max(last_at) desc`)
    .limit(MOST_ROWS);

  return groups.map((group) => {
    const { reason, task, host, thrownAt, messages } = group;
    const where = thrownAt ? { thrownAt } : { host, ...(reason === "unknown" && { thrownAt }) };
    return { ...group, message: messages[0]?.message ?? "", selection: { reason, task, ...where, since } };
  });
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
