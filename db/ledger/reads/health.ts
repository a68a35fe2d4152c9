import { and, eq, type SQL, sql } from "drizzle-orm";
import type { Database, Queryable } from "../../connection/connect.js";
import { deliveries, EVERY_HOST, holds, ledger, observers } from "../schema/control.js";
import { events } from "../schema/events.js";
import { hasRun, INSIDE_WINDOW, OUTSIDE_WINDOW, steps } from "../schema/steps.js";

const isDue = sql`state = 'pending' and released`;

/** The facts from which the system's health is judged, in one statement whose cost the window bounds. */
export async function readVitals(db: Queryable) {
  const readySince = sql`min(greatest(created_at, next_run_at, probe_at))`;
  const [vitals] = await db
    .select({
      engineProblem: ledger.engineProblem,
      sweptAt: ledger.sweptAt,
      /** How long the oldest step that could run has not. Paused steps and those outside the window could not. */
      waitedSeconds: sql<number | null>`extract(epoch from now() - least(
        (select ${readySince} from ${steps} where ${hasRun} and state <> 'running' and trigger_options -> 'delay' is null),
        (select ${readySince} from ${steps}, intake.pauses() pauses where ${isDue} and not intake.is_paused(pauses, task))))::float8`,
      running: sql`(select count(*) from ${steps} where ${hasRun} and state = 'running')`.mapWith(Number),
      awaitingDeploy: sql<string[]>`(
        select coalesce(json_agg(distinct task), '[]') from ${steps} where ${hasRun} and awaiting_deploy)`,
      refused: sql<boolean>`exists (select from ${steps} where ${isDue} and dispatch_failures > 0)`,
      startedLately: sql<boolean>`exists (
        select from ${events} where at > now() - interval '30 seconds' and type = 'started')`,
      /** What stopped the latest run, if none has got as far as an attempt since. */
      startProblem: sql<string | null>`(
        select case when type = 'warning' then coalesce(error ->> 'message', message) end from ${events}
        where at > now() - interval '1 day' and (type = 'started' or (type = 'warning' and reason = 'not_started'))
        order by at desc limit 1)`,
      sweptSecondsAgo: sql<number | null>`extract(epoch from now() - swept_at)::float8`,
      mirrorProblem: sql<string | null>`(
        select format('The row of item %s does not have its status: %s', id, mirror_problem) from intake.items
        where mirror_problem is not null limit 1)`,
      observers: sql<{ name: string; owed: number }[]>`(
        select coalesce(json_agg(json_build_object('name', name, 'owed', (
          select count(*) from ${deliveries} where observer = name)) order by name), '[]')
        from (select distinct name from ${observers}) names)`,
    })
    .from(ledger);
  return vitals;
}

/** Only the embedded database watches its disk. On PostgreSQL the sign is a refused write: the caller's, or a step's. */
export async function readDiskFull(db: Queryable, wasRefused: boolean): Promise<boolean> {
  const [row] = await db
    .select({
      isFull: sql<boolean>`coalesce(current_setting('intake.disk_full', true)::boolean, ${wasRefused} or exists (
        select from ${events} where at > now() - interval '1 minute' and type = 'warning' and reason = 'disk_full'))`,
    })
    .from(ledger);
  return row?.isFull === true;
}

/** The condition that a hold keeps a step waiting. */
export const isHeldBy: SQL = sql`holds.state = 'holding' and steps.bulk and steps.state in ('pending', 'queued', 'retry_wait')
  and holds.dependency in (steps.dependency, case when steps.host is not null then ${EVERY_HOST}::text end)`;

/** The dependencies whose bulk steps are held, each with the number that wait, the longest held first. */
export function readHolds(db: Queryable) {
  const count = (where: string) =>
    sql`(select count(*) from (select * from ${steps} where ${sql.raw(where)}) steps where ${isHeldBy})`;
  const { dependency, since, until, reason, message } = holds;
  const outside = sql`case holds.dependency when ${EVERY_HOST} then ${count(OUTSIDE_WINDOW)}
    else ${count(`${OUTSIDE_WINDOW} and passed_over in (true, false) and dependency = holds.dependency`)} end`;
  return db
    .select({
      dependency,
      since,
      until,
      reason,
      message,
      steps: sql`${count(INSIDE_WINDOW)} + ${outside}`.mapWith(Number),
    })
    .from(holds)
    .where(eq(holds.state, "holding"))
    .orderBy(since);
}

/** For each version of these observers, the first delivery that is due and that no process has taken up. */
export function findNeglectedDeliveries(db: Queryable, names: string[]) {
  const first = db
    .select({ seq: deliveries.seq, dueAt: deliveries.dueAt })
    .from(deliveries)
    .where(
      and(
        eq(deliveries.observer, observers.name),
        // A process that has the observer takes a delivery as soon as it has written it.
        sql`due_at <= now() - interval '1 second' and intake.hears(event_types, task, event)`,
      ),
    )
    .orderBy(deliveries.dueAt, deliveries.seq)
    .limit(1)
    .as("first");
  return db
    .select({ seq: first.seq, dueAt: first.dueAt })
    .from(observers)
    .crossJoinLateral(first)
    .where(sql`name in ${names} and (resume_at > now()) is not true`)
    .orderBy(observers.name, first.seq);
}

/** Each observer that has deliveries due, with the first of them. */
export function findOwedObservers(db: Database) {
  const { observer, seq, dueAt } = deliveries;
  return db
    .selectDistinctOn([observer], { observer, seq, dueAt })
    .from(deliveries)
    .where(sql`due_at <= now()`)
    .orderBy(observer, dueAt, seq);
}
