// Housekeeping: what a sweep records and forgets, besides its verdicts on steps.

import { EVERY_HOST } from "../breaker.js";
import type { EngineId } from "../engine-id.js";
import { OUTSTANDING_FAILURE } from "../step.js";
import type { Transition } from "../transition.js";

/**
 * Ends the transitions whose process went silent in the middle of sending a statement. Postgres itself times out only a
 * silence between two statements.
 */
export const END_FROZEN_TRANSITIONS = /* sql */ `
  select pg_terminate_backend(pid) from pg_stat_activity
  where datname = current_database() and usename = current_user and application_name = 'intake transition'
    and wait_event_type = 'Client' and state_change < clock_timestamp() - interval '10 seconds'`;

/** Notes that a sweep has ended, and what it learnt of the engine if it `hasAsked` anything, and tidies up. */
export const recordSweep: Transition<{ hasAsked: boolean; engineProblem?: string | null }, true> = {
  name: "record_sweep",
  sql: /* sql */ `
  create function intake.record_sweep(has_asked boolean, engine_problem text) returns boolean language plpgsql as $$
  declare
    retired text;
  begin
    -- Dispatchers skip the steps that a frozen process has locked, so nobody else may be waiting to notice it.
    perform from (${END_FROZEN_TRANSITIONS}) ended;

    -- A version of an observer is forgotten once another has gone on for a week without it, with what only it would hear.
    for retired in
      delete from intake.observers old
      where exists (select from intake.observers where name = old.name and seen_at > old.seen_at + interval '7 days')
      returning name
    loop
      delete from intake.deliveries where observer = retired and not exists (
        select from intake.observers where name = retired and intake.hears(event_types, task, event));
    end loop;

    -- So is a breaker with nothing left to hold.
    delete from intake.breakers where dependency = any (array(
      select dependency from intake.breakers
      where until < intake.now() and (select min(seq) from intake.line_changes) is null and case dependency
        when '${EVERY_HOST}' then not exists (select from intake.lines where on_host)
        else not exists (select from intake.lines where dependency = breakers.dependency) end
      for update skip locked));

    update intake.ledger set swept_at = intake.now(),
      engine_problem = case when has_asked then record_sweep.engine_problem else ledger.engine_problem end;
    return true;
  end $$;`,
};

/**
 * Ends the leases and back-offs of dispatchers whose engine has stopped. It gives the ledger to `engine`, if there is
 * one, and says whether the next engine `isWatched`.
 */
export const resetEngine: Transition<{ engine?: EngineId; isWatched: boolean }, true> = {
  name: "reset_engine",
  sql: /* sql */ `
  create function intake.reset_engine(engine jsonb, is_watched boolean) returns boolean language plpgsql as $$
  begin
    update intake.ledger set engine = coalesce(reset_engine.engine, ledger.engine), engine_problem = null,
      is_watched = reset_engine.is_watched, wake_up_at = null;
    -- Those runs are the old engine's, which nobody can reach any more.
    delete from intake.cancellations;
    update intake.dispatches set due_at = intake.now(), problem = null where step_id = any (array(
      select step_id from intake.dispatches where not accepted for no key update skip locked));
    return true;
  end $$;`,
};

export const PRUNE_BATCH = 200;

/** No step of the item is open, or could still be requeued. */
const IS_AT_REST = `not exists (select from intake.steps where item_id = items.id and (closed_at is null or ${OUTSTANDING_FAILURE}) offset 0)`;

/** Deletes the old events and closed steps of a batch of completed items. Returns how many items those were. */
export const pruneHistory: Transition<{ days: number }, number> = {
  name: "prune_history",
  sql: /* sql */ `
  create function intake.prune_history(days float8) returns integer language plpgsql as $$
  declare
    cutoff timestamptz := intake.now() - days * interval '24 hours';
    ids text[] := intake.lock_items(status => 'completed', item_ids => array(
      select id from intake.items
      where status = 'completed' and id in (select item_id from intake.events where at < cutoff) and ${IS_AT_REST}
      limit ${PRUNE_BATCH}));
  begin
    ids := array(select id from unnest(ids) items (id) where ${IS_AT_REST});
    delete from intake.steps where item_id = any (ids) and closed_at < cutoff;
    delete from intake.events where item_id = any (ids) and at < cutoff;
    return cardinality(ids);
  end $$;`,
};
