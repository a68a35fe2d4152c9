import { sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import { LOCK_TIMEOUT } from "../frozen.js";
import type { Subscription } from "../ledger/schema/outbox.js";
import type { Step } from "../ledger/schema/steps.js";
import { rowsOf } from "../rows-of.js";
import { policyOf } from "../settings.js";
import { type Holder, hasNoOpenChild, heldBy, isWindowed } from "../steps/guards.js";
import { giveWay, isUpToDate } from "./give-way.js";

/**
 * The shortcut for `finishStep`, on an item's last step. Returns the observers that have new deliveries. It gives way,
 * with `undefined`, if the step has children or a place in the window, chooses its observers, or is locked.
 */
export async function completeItem(
  db: Database,
  subscriptions: Subscription[],
  step: Step,
  holder: Holder,
): Promise<string[] | undefined> {
  if (step.role !== "foreground" || isWindowed(step) || !step.settings || policyOf(step).observers) return undefined;

  // The timeout is for a mirrored status, which may wait for a row of the application's own.
  const statement = sql`
    with plain as materialized (
      select steps.id as step_id, owner, coalesce(steps.host, items.host) as source, ${LOCK_TIMEOUT},
        date_trunc('milliseconds', clock_timestamp()) as now
      from intake.items, intake.steps, intake.ledger
      where items.id = ${holder.itemId} and item_id = items.id and ${heldBy(holder)} and ${hasNoOpenChild}
        and ${isUpToDate(subscriptions)}
      for no key update of items, steps skip locked),
    succeeded as (
      update intake.steps set state = 'succeeded', closed_at = now, input = null, fallback = null, successor = null
      from plain where id = step_id returning *),
    completed as (
      update intake.items set status = 'completed', status_changed_at = now from succeeded where items.id = item_id),
    history as (
      insert into intake.events (id, at, item_id, owner, host, info, step_id, task, run_id, type, attempt, duration_ms)
      select gen_random_uuid(), now, item_id, owner, source, info, id, task, run_id, ending.*
      from succeeded, lateral (values
        ('succeeded', attempts, least(extract(epoch from now - started_at) * 1000, 2 ^ 31 - 1)),
        ('item_completed', null, null)) ending
      returning *),
    owed as (
      insert into intake.deliveries (observer, due_at, event)
      select name, at, jsonb_strip_nulls(jsonb_build_object(
        'id', id, 'at', to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), 'type', type,
        'itemId', item_id, 'owner', owner, 'host', host, 'info', info, 'stepId', step_id, 'task', history.task,
        'runId', run_id, 'attempt', attempt, 'durationMs', duration_ms))
      from history join intake.observers on event_types ? type and coalesce(observers.task, history.task) = history.task
      order by seq returning observer)
    select (select coalesce(json_agg(distinct observer), '[]') from owed) as observers from plain`;

  const [done] = await rowsOf<{ observers: string[] }>(db, statement).catch(giveWay);
  return done?.observers;
}
