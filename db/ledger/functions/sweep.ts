// What sweeps record, besides their verdicts on steps.
import type { EngineId } from "../engine-id.js";
import { literals } from "../schema/columns.js";
import { EVERY_HOST } from "../schema/control.js";
import { INSIDE_WINDOW, OUTSIDE_WINDOW, OUTSTANDING_FAILURE, RUN_STATES, type StepJson } from "../schema/steps.js";
import type { Guard, Transition } from "../transition.js";

// Trigger.dev allows 1,500 requests a minute. A burst of 60, and 240 a minute after it, is a fifth of that at most.
const BURST = 60;
export const MS_PER_LOOKUP = 250;
export const LOOKUP_BATCH = 20;
/** Checks of running steps leave so much of the budget, so that the other steps get their turn. */
const LEFT_FOR_SWEEPS = 10;

export type LookupRequest = {
  engine: EngineId;
  /** Takes runs that were last checked before this. The default is now, less `quietMs`. */
  since?: string;
  quietMs?: number;
  onlyRunning?: boolean;
};

type Lookups = {
  otherEngine?: EngineId;
  now: string;
  since: string;
  steps: StepJson[];
  /** False when some may be left, for want of budget or because the batch is full. */
  drained: boolean;
};

/** Takes steps whose runs are to be looked up, within the budget that all sweeps share: running ones, then the oldest. */
export const claimLookups: Transition<LookupRequest, Lookups> = {
  name: "claim_lookups",
  sql: /* sql */ `
  create or replace function intake.claim_lookups(args jsonb) returns jsonb language plpgsql as $$
  declare
    other_engine jsonb := intake.other_engine(args -> 'engine');
    only_running boolean := coalesce((args ->> 'onlyRunning')::boolean, false);
    since timestamptz := coalesce((args ->> 'since')::timestamptz,
      intake.now() + interval '1 millisecond' - coalesce(intake.ms(args -> 'quietMs'), '0'));
    each_costs interval := interval '${MS_PER_LOOKUP} milliseconds';
    spent_to timestamptz;
    allowed integer := ${LOOKUP_BATCH};
    taken jsonb;
  begin
    if other_engine is not null then return jsonb_build_object('otherEngine', other_engine); end if;
    perform intake.skip_flush();
    if args -> 'engine' ->> 'kind' <> 'embedded' then
      select greatest(lookups_spent_to, intake.now() - ${BURST} * each_costs) into spent_to from intake.ledger for no key update;
      allowed := greatest(0, least(allowed,
        floor(extract(epoch from intake.now() - spent_to) * 1000 / ${MS_PER_LOOKUP}) - only_running::int * ${LEFT_FOR_SWEEPS}));
    end if;

    with checked as (
      update intake.steps set checked_at = greatest(since, intake.now())
      where id = any (array(
        select id from intake.steps
        where state in ${literals(RUN_STATES)} and checked_at < since and (state = 'running' or not only_running)
        order by state <> 'running', checked_at limit allowed for no key update skip locked))
      returning *)
    select coalesce(jsonb_agg(to_jsonb(checked) - 'input' - 'memo'), '[]') into taken from checked;

    update intake.ledger set lookups_spent_to = spent_to + jsonb_array_length(taken) * each_costs where spent_to is not null;
    return jsonb_build_object('now', intake.now(), 'since', since, 'steps', taken, 'drained', jsonb_array_length(taken) < allowed);
  end $$;`,
};

/** Shows that a step's run waits for its task to be deployed, or no longer does. */
export const showAwaitingDeploy: Transition<{ guard: Guard; awaitingDeploy: boolean }, boolean> = {
  name: "show_awaiting_deploy",
  sql: /* sql */ `
  create or replace function intake.show_awaiting_deploy(args jsonb) returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(args -> 'guard');
  begin
    update intake.steps set awaiting_deploy = (args ->> 'awaitingDeploy')::boolean where id = step.id returning * into step;
    if step.awaiting_deploy then
      perform intake.record_events(array[step], 'warning', jsonb_build_object(
        'reason', 'not_deployed', 'message', format('The run waits for %s to be deployed.', step.task)));
    end if;
    return step.id is not null;
  end $$;`,
};

/** Notes that a sweep has ended and what it learnt of the engine, if it asked anything, and tidies up. */
export const recordSweep: Transition<{ engineProblem?: string | null }, true> = {
  name: "record_sweep",
  sql: /* sql */ `
  create or replace function intake.record_sweep(args jsonb) returns boolean language plpgsql as $$
  begin
    -- Dispatchers skip the steps that a frozen process has locked, so nobody else may be waiting to notice it.
    perform intake.end_frozen_transitions(null), intake.forget_old_versions();
    -- A hold with nothing left to hold is forgotten.
    delete from intake.holds where dependency = any (array(
      select dependency from intake.holds
      where dependency <> '${EVERY_HOST}' and until < intake.now()
        and not exists (select from intake.steps where ${INSIDE_WINDOW} and dependency = holds.dependency)
        and not exists (select from intake.steps where ${OUTSIDE_WINDOW} and passed_over in (true, false) and dependency = holds.dependency)
      for update skip locked));
    update intake.holds set state = 'watching', failing = '[]'
    where dependency = '${EVERY_HOST}' and (state <> 'watching' or failing <> '[]') and until < intake.now()
      and not exists (select from intake.steps where ${INSIDE_WINDOW} and host is not null)
      and not exists (select from intake.steps where ${OUTSIDE_WINDOW} and host is not null);
    update intake.ledger set swept_at = intake.now(),
      engine_problem = case when args ? 'engineProblem' then args ->> 'engineProblem' else engine_problem end;
    return true;
  end $$;`,
};

/**
 * Ends the transitions whose process went silent in the middle of sending a statement, and returns whether there were
 * any. Postgres itself times out only a silence between two statements.
 */
export const endFrozenTransitions: Transition<null, boolean> = {
  name: "end_frozen_transitions",
  sql: /* sql */ `
  create or replace function intake.end_frozen_transitions(args jsonb) returns boolean language sql as $$
    select count(pg_terminate_backend(pid)) > 0 from pg_stat_activity
    where datname = current_database() and usename = current_user and application_name = 'intake transition'
      and wait_event_type = 'Client' and state_change < clock_timestamp() - interval '10 seconds'
  $$;`,
};

/** Gives the ledger to another engine, or ends the leases and back-offs of dispatchers whose engine has stopped. */
export const resetEngine: Transition<{ engine?: EngineId }, true> = {
  name: "reset_engine",
  sql: /* sql */ `
  create or replace function intake.reset_engine(args jsonb) returns boolean language plpgsql as $$
  begin
    update intake.ledger set engine = args -> 'engine', engine_problem = null where args ? 'engine';
    -- Those runs are the old engine's, which nobody can reach any more.
    delete from intake.cancellations;
    update intake.steps set dispatch_at = created_at, dispatch_failures = 0 where id = any (array(
      select id from intake.steps where state = 'pending' and released and dispatch_at > intake.now() for no key update skip locked));
    return true;
  end $$;`,
};

export const PRUNE_BATCH = 200;

/** Deletes the old events and closed steps of a batch of completed items. Returns how many items those were. */
export const pruneHistory: Transition<{ days: number }, number> = {
  name: "prune_history",
  sql: /* sql */ `
  create or replace function intake.prune_history(args jsonb) returns integer language plpgsql as $$
  declare
    cutoff timestamptz := intake.now() - (args ->> 'days')::float8 * interval '24 hours';
    ids text[] := intake.lock_items(jsonb_build_object('status', 'completed', 'itemIds', array(
      select id from intake.items
      where status = 'completed' and id in (select item_id from intake.events where at < cutoff) and intake.is_at_rest(id)
      limit ${PRUNE_BATCH})));
  begin
    ids := array(select id from unnest(ids) id where intake.is_at_rest(id));
    delete from intake.steps where item_id = any (ids) and closed_at < cutoff;
    delete from intake.events where item_id = any (ids) and at < cutoff;
    return cardinality(ids);
  end $$;

  -- Whether no step of the item is open, or could still be requeued.
  create or replace function intake.is_at_rest(item text) returns boolean language sql stable as $$
    select not exists (select from intake.steps where item_id = item and (closed_at is null or ${OUTSTANDING_FAILURE}))
  $$;`,
};
