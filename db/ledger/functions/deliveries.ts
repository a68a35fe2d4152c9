// The observers' side of the outbox.
import type { ItemEvent } from "../event.js";
import type { Subscription } from "../schema/control.js";
import type { Transition } from "../transition.js";

/** Each observer that has deliveries due, with the first of them. */
export const FIRST_DUE_DELIVERIES = /* sql */ `
  select distinct on (observer) observer, seq, due_at::text from intake.deliveries where due_at <= now()
  order by observer, deliveries.due_at, seq`;

export type Delivery = { seq: number; event: ItemEvent };

/** What became of the deliveries that the caller last claimed, and the pause that its observer asks for. */
export type Settlement = { delivered?: number[]; failed?: number[]; pauseMs?: number };

/**
 * Removes what was delivered. What failed backs off from 1 s to 5 minutes, and is never given up. It then leases up to
 * `most` due deliveries that the caller has handlers for, oldest first. One that is not settled is due again in 30 s.
 */
export const claimDeliveries: Transition<Subscription & Settlement & { most: number }, Delivery[]> = {
  name: "claim_deliveries",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.claim_deliveries(
    name text, event_types jsonb, task text, delivered bigint[], failed bigint[], pause_ms float8, most integer)
  returns jsonb language plpgsql as $$
  #variable_conflict use_variable
  declare
    resume timestamptz := intake.now() + pause_ms * interval '1 millisecond';
    claimed jsonb;
  begin
    if delivered <> '{}' then delete from intake.deliveries where seq = any (delivered); end if;
    if failed <> '{}' then
      update intake.deliveries set failures = failures + 1,
        due_at = greatest(resume, intake.now() + least(2 ^ least(failures, 10), 300) * interval '1 second')
      where seq = any (failed);
    end if;
    if pause_ms > 0 then update intake.observers set resume_at = resume where observers.name = name; end if;

    update intake.observers set seen_at = intake.now()
    where observers.name = name and observers.event_types = event_types and observers.task is not distinct from task
      and seen_at < intake.now() - interval '1 hour';
    if exists (select from intake.observers where observers.name = name and resume_at > intake.now()) then return '[]'; end if;

    with leased as (
      update intake.deliveries set due_at = intake.now() + interval '30 seconds'
      where seq = any (array(
        select seq from intake.deliveries where observer = name and due_at <= intake.now() and intake.hears(event_types, task, event)
        order by due_at, seq limit most for update skip locked))
      returning seq, event)
    select coalesce(jsonb_agg(leased order by seq), '[]') into claimed from leased;
    return claimed;
  end $$;

  create function intake.hears(event_types jsonb, task text, event jsonb) returns boolean language sql immutable as $$
    select event_types ? (event ->> 'type') and coalesce(task = event ->> 'task', true)
  $$;`,
};
