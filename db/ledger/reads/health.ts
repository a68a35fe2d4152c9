import { and, eq, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type EngineId, isOtherEngine } from "../engine-id.js";
import { deliveries, ledger, observers, settings } from "../schema/control.js";
import { events } from "../schema/events.js";
import { steps } from "../schema/steps.js";
import { dispatches } from "../schema/waiting.js";
import type { StoredSettings } from "../settings.js";

const dispatched = sql`${dispatches} join ${steps} on steps.id = step_id`;

export async function readLedger(db: Queryable) {
  const [row] = await db
    .select({
      engine: ledger.engine,
      settings: sql<StoredSettings>`(select coalesce(jsonb_object_agg(scope, value), '{}') from ${settings})`,
      observers: sql<string[]>`to_jsonb(array(select distinct name from ${observers} order by name))`,
    })
    .from(ledger);
  if (!row) throw new Error("The ledger's own row is missing.");
  return row;
}

/** The facts from which the system's health is judged, in one statement that visits no step that waits in a line. */
export async function readVitals(db: Queryable, own?: EngineId) {
  const [vitals] = await db
    .select({
      engineProblem: ledger.engineProblem,
      hasOtherEngine: sql<boolean>`(select ${sql.raw(isOtherEngine("engine", "own"))} from cast(${JSON.stringify(own ?? {})}::text as jsonb) own)`,
      sweptAt: ledger.sweptAt,
      /** How long the oldest step that could run has not. Paused steps and those outside the window could not. */
      waitedSeconds: sql<number | null>`(
        select extract(epoch from now() - min(ready_at))::float8 from ${dispatched}
        where state <> 'running' and (accepted or not intake.is_paused(task)))`,
      running: sql`(select count(*) from ${dispatched} where state = 'running')`.mapWith(Number),
      awaitingDeploy: sql<string[]>`(
        select coalesce(json_agg(distinct task), '[]') from ${dispatched} where problem = 'not_deployed')`,
      refused: sql<boolean>`exists (select from ${dispatches} where not accepted and problem is not null)`,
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
