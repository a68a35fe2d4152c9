import { and, count, desc, eq, gte, inArray, max, min, ne, not, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { failureHost, failurePlace } from "../../ledger/reads/selection.js";
import { events } from "../../ledger/schema/events.js";
import { items } from "../../ledger/schema/items.js";
import { isOutstandingFailure, steps } from "../../ledger/schema/steps.js";
import { contents } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";
import { untilFailuresChange } from "./tallies.js";

const MOST_ROWS = 200;
const MOST_MESSAGES = 3;

export type FailuresQuery = Scope & {
  since?: Date;
  /** Tell unknown errors apart by what was thrown and where, which is for the operator. */
  showsErrors: boolean;
};

/** A condition on steps joined with their items: a failure that has been neither retried, dismissed nor trashed. */
const isUnresolvedIn = ({ since, ...scope }: Omit<FailuresQuery, "showsErrors">) =>
  and(isOutstandingFailure, not(steps.dismissed), isOutsideTrash, inScope(scope), since && gte(steps.closedAt, since));

/** The failed items that have not been dismissed. */
export function countByReason(db: Queryable, scope: Scope): Promise<{ reason: string | null; items: number }[]> {
  return untilFailuresChange(db, ["by reason", scope], () =>
    db
      .select({ reason: steps.failureReason, items: count() })
      .from(steps)
      .innerJoin(items, eq(items.id, steps.itemId))
      .where(and(isUnresolvedIn(scope), eq(steps.role, "foreground")))
      .groupBy(steps.failureReason),
  );
}

/** Each kind of message within each group. A bug has its place in the code, and belongs to no one host. */
function countMessages(db: Queryable, query: FailuresQuery) {
  const isUnknown = query.showsErrors ? sql`${steps.failureReason} = 'unknown'` : sql`false`;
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
    .where(isUnresolvedIn(query))
    .groupBy(sql`1, 2, 3, 4, 5`)
    .as("by_message");
}

/** The failures that a requeue could take, by reason, task and host or place, the largest group first. */
async function groupFailures(db: Queryable, query: FailuresQuery) {
  const { since, showsErrors } = query;
  const byMessage = countMessages(db, query);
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
    const where = thrownAt ? { thrownAt } : { host, ...(showsErrors && reason === "unknown" && { thrownAt }) };
    return { ...group, message: messages[0]?.message ?? "", selection: { reason, task, ...where, since } };
  });
}

/** No item's status shows these, so they are listed by themselves, the latest first. */
function listBackgroundFailures(db: Queryable, query: FailuresQuery) {
  return db
    .select({
      itemId: steps.itemId,
      stepId: steps.id,
      task: steps.task,
      reason: sql<string>`${steps.failureReason}`,
      message: sql<string>`${steps.failureMessage}`,
      failedAt: steps.closedAt,
    })
    .from(steps)
    .innerJoin(items, eq(items.id, steps.itemId))
    .where(and(isUnresolvedIn(query), ne(steps.role, "foreground")))
    .orderBy(desc(steps.closedAt))
    .limit(MOST_ROWS);
}

async function readTitles(db: Queryable, itemIds: string[]): Promise<Map<string, string | null>> {
  if (itemIds.length === 0) return new Map();
  const rows = await db
    .select({
      itemId: contents.itemId,
      title: sql<string | null>`coalesce(${contents.ownTitle}, ${contents.facts} ->> 'title', ${contents.url})`,
    })
    .from(contents)
    .where(inArray(contents.itemId, itemIds));
  return new Map(rows.map(({ itemId, title }) => [itemId, title]));
}

export async function reportFailures(db: Queryable, query: FailuresQuery) {
  const { groups, background } = await untilFailuresChange(db, ["groups", query], async () => ({
    groups: await groupFailures(db, query),
    background: await listBackgroundFailures(db, query),
  }));
  // A title can change while its item's failure stands.
  const titles = await readTitles(
    db,
    background.map(({ itemId }) => itemId),
  );
  return { groups, background: background.map((step) => ({ ...step, title: titles.get(step.itemId) ?? null })) };
}

/** How many items completed and failed in each interval from `since` on. An interval with neither is left out. */
export function countOutcomes(db: Queryable, since: Date, intervalSeconds: number, scope: Scope) {
  const at = sql`date_bin(make_interval(secs => ${intervalSeconds}), ${events.at}, ${since.toISOString()})`;
  return db
    .select({
      at: at.mapWith(events.at),
      completed: sql`count(*) filter (where ${events.type} = 'item_completed')`.mapWith(Number),
      failed: sql`count(*) filter (where ${events.type} = 'item_failed')`.mapWith(Number),
    })
    .from(events)
    .where(
      and(gte(events.at, since), inArray(events.type, ["item_completed", "item_failed"]), inScope(scope, events.owner)),
    )
    .groupBy(sql`1`)
    .orderBy(sql`1`);
}
