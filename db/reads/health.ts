import { sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { EVERY_HOST, holds, ledger } from "../ledger/schema/control.js";
import { events } from "../ledger/schema/events.js";
import { deliveries, observers } from "../ledger/schema/outbox.js";
import { steps } from "../ledger/schema/steps.js";
import type { LedgerState } from "../ledger-state.js";
import { isNotPaused } from "../outbox/paused.js";
import { hasRun } from "../steps/guards.js";

const isDue = sql`${steps.state} = 'pending' and ${steps.released}`;

/** The facts from which the system's health is judged, in one statement whose cost the window bounds. */
export async function readVitals(db: Queryable, state: LedgerState) {
  const readySince = sql`min(greatest(${steps.createdAt}, ${steps.nextRunAt}))`;
  const [vitals] = await db
    .select({
      engineProblem: ledger.engineProblem,
      sweptAt: ledger.sweptAt,
      /** Since when the oldest step that could run has not. Paused steps and those outside the window could not. */
      waitingSince: sql<Date | null>`least(
        (select ${readySince} from ${steps} where ${hasRun} and ${steps.state} <> 'running'),
        (select ${readySince} from ${steps} where ${isDue} and ${isNotPaused(state, steps.task)}))`.mapWith(
        ledger.sweptAt,
      ),
      running: sql`(select count(*) from ${steps} where ${hasRun} and ${steps.state} = 'running')`.mapWith(Number),
      awaitingDeploy: sql<string[]>`(
        select coalesce(json_agg(distinct ${steps.task}), '[]') from ${steps} where ${hasRun} and ${steps.awaitingDeploy})`,
      refused: sql<boolean>`exists (select from ${steps} where ${isDue} and ${steps.dispatchFailures} > 0)`,
      startedLately: sql<boolean>`exists (
        select from ${events} where ${events.at} > now() - interval '30 seconds' and ${events.type} = 'started')`,
      offline: sql<boolean>`exists (select from ${holds} where ${holds.host} = ${EVERY_HOST} and ${holds.until} > now())`,
      observers: sql<{ name: string; owed: number }[]>`(
        select coalesce(json_agg(json_build_object('name', name, 'owed', (
          select count(*) from ${deliveries} where observer = name)) order by name), '[]') from ${observers})`,
    })
    .from(ledger);
  return vitals;
}
