import { and, count, desc, gte, inArray, max, min, not, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { events } from "../../ledger/schema/events.js";
import { contents, trash } from "../schema/contents.js";
import { unresolvedFailures as failures } from "../schema/tallies.js";

const MOST_ROWS = 200;
const MOST_MESSAGES = 3;

export type FailuresQuery = Scope & {
  since?: Date;
  /** Tell unknown errors apart by what was thrown and where, which is for the operator. */
  showsErrors: boolean;
};

const isShownIn = ({ since, ...scope }: Omit<FailuresQuery, "showsErrors">) =>
  and(
    inScope(scope, failures.owner),
    since && gte(failures.failedAt, since),
    sql`not exists (select from ${trash} where trash.item_id = unresolved_failures.item_id)`,
  );

/** The failed items that have not been dismissed. */
export function countByReason(db: Queryable, scope: Scope): Promise<{ reason: string; items: number }[]> {
  return db
    .select({ reason: failures.reason, items: count() })
    .from(failures)
    .where(and(isShownIn(scope), not(failures.isBackground)))
    .groupBy(failures.reason);
}

/** Each kind of message within each group. A bug has its place in the code, and belongs to no one host. */
function countMessages(db: Queryable, query: FailuresQuery) {
  const [thrown, place] = query.showsErrors ? [failures.thrown, failures.thrownAt] : [sql`null`, sql`null::text`];
  return db
    .select({
      reason: failures.reason,
      task: failures.task,
      host: sql<string | null>`case when ${place} is null then ${failures.host} end`.as("host"),
      thrownAt: sql<string | null>`${place}`.as("thrown_at"),
      message: sql`coalesce(${thrown}, ${failures.message})`.as("message"),
      failures: count().as("failures"),
      background: sql`count(*) filter (where ${failures.isBackground})`.as("background"),
      firstAt: min(failures.failedAt).as("first_at"),
      lastAt: max(failures.failedAt).as("last_at"),
    })
    .from(failures)
    .where(isShownIn(query))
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
      firstAt: sql`min(first_at)`.mapWith(failures.failedAt),
      lastAt: sql`max(last_at)`.mapWith(failures.failedAt),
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
  const { itemId, stepId, task, reason, message, failedAt } = failures;
  const title = sql<string | null>`(
    select coalesce(own_title, facts ->> 'title', url) from ${contents} where contents.item_id = unresolved_failures.item_id)`;
  return db
    .select({ itemId, stepId, task, reason, message, failedAt, title })
    .from(failures)
    .where(and(isShownIn(query), failures.isBackground))
    .orderBy(desc(failedAt))
    .limit(MOST_ROWS);
}

export async function reportFailures(db: Queryable, query: FailuresQuery) {
  const [groups, background] = await Promise.all([groupFailures(db, query), listBackgroundFailures(db, query)]);
  return { groups, background };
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
