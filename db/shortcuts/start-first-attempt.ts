import { sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import type { Step } from "../ledger/schema/steps.js";
import type { Caller } from "../ledger-state.js";
import { stepsOf } from "../steps/rows.js";
import type { Run } from "../steps/start-attempt.js";
import { giveWay, isUpToDate } from "./give-way.js";

/**
 * The shortcut for `startAttempt`. It gives way, with `undefined`, after an earlier attempt, under a bad setting or a
 * hold, on another engine's ledger, or if a row is locked.
 */
export async function startFirstAttempt(
  db: Database,
  { engine, subscriptions }: Caller,
  { itemId, stepId, task, runId, runAttempt }: Run,
): Promise<Step | undefined> {
  const own = JSON.stringify(engine ?? {});
  // Two objects merge alike in either order if they agree on the keys that they share.
  const isOwnEngine = sql`engine || ${own}::jsonb = ${own}::jsonb || engine`;
  const statement = sql`
    with plain as materialized (
      select step.id, item.owner, item.host
      from intake.items item, intake.steps step, intake.ledger
      where item.id = ${itemId} and step.id = ${stepId} and step.item_id = item.id and task = ${task}
        and attempts = 0 and released and (state = 'pending' or state = 'queued' and run_id = ${runId})
        and settings -> 'warnings' = '[]' and (policy -> 'maxAttempts' <> '1' or settings #> '{values,maxAttempts}' is null)
        and not (bulk and exists (select from intake.holds where until > now()))
        and ${isOwnEngine} and ${isUpToDate(subscriptions)}
      for no key update of item, step skip locked),
    started as (
      update intake.steps set state = 'running', run_id = ${runId}, run_attempt = ${runAttempt}, attempts = 1,
        started_at = date_trunc('milliseconds', clock_timestamp()),
        next_run_at = null, awaiting_deploy = false, dispatch_failures = 0
      where id = (select id from plain) returning *),
    event as (
      insert into intake.events (id, at, type, item_id, owner, host, info, step_id, task, run_id, attempt)
      select gen_random_uuid(), started_at, 'started', item_id, owner, coalesce(started.host, plain.host), info,
        started.id, task, run_id, attempts
      from started, plain)
    select to_json(started) from started`;

  const [step] = await stepsOf(db, statement).catch(giveWay);
  return step;
}
