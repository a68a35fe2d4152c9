// The observers' side of the outbox.
import type { ItemEvent } from "../event.js";
import type { Subscription } from "../schema/control.js";
import type { Transition } from "../transition.js";

export const DELIVERY_BATCH = 20;

export const subscribe = /* sql */ `
  -- Each version of an observer has a row of its own, so that two versions that run side by side both get their events.
  create or replace function intake.subscribe(subscriptions jsonb) returns void language plpgsql as $$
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

  create or replace function intake.hears(event_types jsonb, task text, event jsonb) returns boolean language sql immutable as $$
    select event_types ? (event ->> 'type') and coalesce(task = event ->> 'task', true)
  $$;`;

export type Delivery = { seq: number; event: ItemEvent };

/** Leases the due deliveries that the caller has handlers for, oldest first. One not settled is due again in 30 s. */
export const claimDeliveries: Transition<Subscription, Delivery[]> = {
  name: "claim_deliveries",
  sql: /* sql */ `
  create or replace function intake.claim_deliveries(args jsonb) returns jsonb language plpgsql as $$
  declare
    claimed jsonb;
  begin
    perform intake.skip_flush();
    update intake.observers set seen_at = intake.now()
    where name = args ->> 'name' and event_types = args -> 'eventTypes' and task is not distinct from args ->> 'task'
      and seen_at < intake.now() - interval '1 hour';
    if exists (select from intake.observers where name = args ->> 'name' and resume_at > intake.now()) then return '[]'; end if;

    with leased as (
      update intake.deliveries set due_at = intake.now() + interval '30 seconds'
      where seq = any (array(
        select seq from intake.deliveries
        where observer = args ->> 'name' and due_at <= intake.now() and intake.hears(args -> 'eventTypes', args ->> 'task', event)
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
  sql: /* sql */ `
  create or replace function intake.settle_deliveries(args jsonb) returns boolean language plpgsql as $$
  declare
    resume timestamptz := intake.now() + intake.ms(args -> 'pauseMs');
  begin
    perform intake.skip_flush();
    update intake.observers set resume_at = resume where name = args ->> 'observer' and resume > intake.now();
    delete from intake.deliveries where seq = any (array(select jsonb_array_elements(args -> 'delivered')::bigint));
    update intake.deliveries set failures = failures + 1,
      due_at = greatest(resume, intake.now() + least(2 ^ least(failures, 10), 300) * interval '1 second')
    where seq = any (array(select jsonb_array_elements(args -> 'failed')::bigint));
    return true;
  end $$;`,
};

/** Forgets an observer that is gone for good, with what it was owed. False if the ledger did not know it. */
export const forgetObserver: Transition<{ name: string }, boolean> = {
  name: "forget_observer",
  sql: /* sql */ `
  create or replace function intake.forget_observer(args jsonb) returns boolean language plpgsql as $$
  declare
    was_known boolean;
  begin
    delete from intake.observers where name = args ->> 'name';
    was_known := found;
    delete from intake.deliveries where observer = args ->> 'name';
    return was_known;
  end $$;

  -- Forgets a version of an observer once another has gone on for a week without it, with what only it would hear.
  create or replace function intake.forget_old_versions() returns void language plpgsql as $$
  declare
    retired text;
  begin
    for retired in
      delete from intake.observers old
      where exists (select from intake.observers where name = old.name and seen_at > old.seen_at + interval '7 days')
      returning name
    loop
      delete from intake.deliveries where observer = retired and not exists (
        select from intake.observers where name = retired and intake.hears(event_types, task, event));
    end loop;
  end $$;`,
};
