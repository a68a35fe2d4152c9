// The observers' side of the outbox.
import type { ItemEvent } from "../event.js";
import type { Subscription } from "../schema/control.js";
import type { Transition } from "../transition.js";

export const DELIVERY_BATCH = 20;

export const subscribe = /* sql */ `
  -- Each version of an observer has a row of its own, so that two versions that run side by side both get their events.
  create function intake.subscribe(subscriptions jsonb) returns void language plpgsql as $$
  declare
    own record;
  begin
    -- In one order, so that two processes that start together cannot deadlock.
    for own in
      select * from jsonb_to_recordset(subscriptions) as given (name text, "eventTypes" jsonb, task text)
      where not exists (
        select from intake.observers where name = given.name and event_types = "eventTypes" and task is not distinct from given.task)
      order by name
    loop
      insert into intake.observers (name, event_types, task) values (own.name, own."eventTypes", own.task) on conflict do nothing;
    end loop;
  end $$;

  create function intake.hears(event_types jsonb, task text, event jsonb) returns boolean language sql immutable as $$
    select event_types ? (event ->> 'type') and coalesce(task = event ->> 'task', true)
  $$;`;

export type Delivery = { seq: number; event: ItemEvent };

/** Leases the due deliveries that the caller has handlers for, oldest first. One not settled is due again in 30 s. */
export const claimDeliveries: Transition<Subscription, Delivery[]> = {
  name: "claim_deliveries",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.claim_deliveries(name text, event_types jsonb, task text) returns jsonb language plpgsql as $$
  #variable_conflict use_variable
  declare
    claimed jsonb;
  begin
    update intake.observers set seen_at = intake.now()
    where observers.name = name and observers.event_types = event_types and observers.task is not distinct from task
      and seen_at < intake.now() - interval '1 hour';
    if exists (select from intake.observers where observers.name = name and resume_at > intake.now()) then return '[]'; end if;

    with leased as (
      update intake.deliveries set due_at = intake.now() + interval '30 seconds'
      where seq = any (array(
        select seq from intake.deliveries where observer = name and due_at <= intake.now() and intake.hears(event_types, task, event)
        order by due_at, seq limit ${DELIVERY_BATCH} for update skip locked))
      returning seq, event)
    select coalesce(jsonb_agg(leased order by seq), '[]') into claimed from leased;
    return claimed;
  end $$;`,
};

type Settling = { observer: string; delivered: number[]; failed: number[]; pauseMs: number };

/** Removes what was delivered. The rest backs off from 1 s to 5 minutes, and is never given up. */
export const settleDeliveries: Transition<Settling, true> = {
  name: "settle_deliveries",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.settle_deliveries(observer text, delivered bigint[], failed bigint[], pause_ms float8)
  returns boolean language plpgsql as $$
  declare
    resume timestamptz := intake.now() + pause_ms * interval '1 millisecond';
  begin
    update intake.observers set resume_at = resume where name = observer and resume > intake.now();
    delete from intake.deliveries where seq = any (delivered);
    update intake.deliveries set failures = failures + 1,
      due_at = greatest(resume, intake.now() + least(2 ^ least(failures, 10), 300) * interval '1 second')
    where seq = any (failed);
    return true;
  end $$;`,
};

/** Forgets an observer that is gone for good, with what it was owed. False if the ledger did not know it. */
export const forgetObserver: Transition<{ name: string }, boolean> = {
  name: "forget_observer",
  sql: /* sql */ `
  create function intake.forget_observer(name text) returns boolean language plpgsql as $$
  begin
    delete from intake.deliveries where observer = name;
    delete from intake.observers where observers.name = forget_observer.name;
    return found;
  end $$;`,
};
