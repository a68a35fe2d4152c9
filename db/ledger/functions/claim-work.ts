// The dispatcher's side of the outbox. It takes no item's lock, so it skips the steps that are locked and waits for none.
import { type EngineId, isOtherEngine } from "../engine-id.js";
import { literals } from "../schema/columns.js";
import { OUTSIDE_WINDOW, RUN_STATES, type StepJson } from "../schema/steps.js";
import type { Transition } from "../transition.js";

/** What is claimed is handed to the engine side by side, so this is also the most calls at a time. */
export const CLAIM_SIZE = 25;
/** Longer than a call to the engine may take. If it does lapse, the idempotency key makes a second call harmless. */
const LEASE = "interval '15 seconds'";
const IS_DUE = "state = 'pending' and released and dispatch_at <= intake.now()";
const NO_WORK = `'{"steps": [], "queuedForMs": 0, "runsToCancel": []}'::jsonb`;

export type Work = {
  /** Given, with nothing claimed, if the ledger belongs to another engine. */
  otherEngine?: EngineId;
  /** `delayMs` is what remains of a scheduled wait. */
  steps: { step: StepJson; delayMs: number }[];
  /** How long the oldest of users' own steps has been in the engine's queue. */
  queuedForMs: number;
  runsToCancel: string[];
};

/** Moves the window, and leases the steps and cancellations that are due. A user's own steps come first. */
export const claimWork: Transition<{ engine: EngineId }, Work> = {
  name: "claim_work",
  sql: /* sql */ `
  create or replace function intake.claim_work(args jsonb) returns jsonb language plpgsql as $$
  declare
    other_engine jsonb := intake.other_engine(args -> 'engine');
    pauses jsonb := intake.pauses();
    runs text[];
  begin
    if other_engine is not null then return ${NO_WORK} || jsonb_build_object('otherEngine', other_engine); end if;
    perform intake.skip_flush();
    if exists (select from intake.steps where ${OUTSIDE_WINDOW})
      or exists (select from intake.steps where probe_at is not null and state in ('pending', 'queued', 'retry_wait')) then
      perform intake.fill_window(pauses);
    end if;

    with leased as (
      update intake.cancellations set due_at = intake.now() + ${LEASE}
      where run_id = any (array(
        select run_id from intake.cancellations where due_at <= intake.now() limit ${CLAIM_SIZE} for update skip locked))
      returning run_id)
    select array(select run_id from leased) into runs;
    return intake.lease_steps(pauses, only_own => false) || jsonb_build_object('runsToCancel', runs);
  end $$;

  -- A transition that has made steps which need no place in the window claims them itself, which saves a round trip.
  -- Its transaction holds them already. Whatever else is due is left to claim_work, which follows any full claim.
  create or replace function intake.claim_own_steps(bound jsonb, own jsonb) returns jsonb language plpgsql as $$
  declare
    work jsonb;
  begin
    if own is null or bound is null or ${isOtherEngine("bound", "own")} then return '[{"claimWork": true}]'; end if;
    work := intake.lease_steps(intake.pauses(), only_own => true);
    if jsonb_array_length(work -> 'steps') < ${CLAIM_SIZE} and exists (select from intake.steps where ${IS_DUE}) then
      return jsonb_build_array(jsonb_build_object('claimed', work, 'claimWork', true));
    end if;
    return jsonb_build_array(jsonb_build_object('claimed', work));
  end $$;

  -- A row's xmin is the transaction that wrote it.
  create or replace function intake.lease_steps(pauses jsonb, only_own boolean) returns jsonb language plpgsql as $$
  declare
    work jsonb;
  begin
    with claimed as (
      update intake.steps set dispatch_at = intake.now() + ${LEASE}, dispatched_at = coalesce(dispatched_at, intake.now()),
        settings = intake.stamp_for(task)
      where id = any (array(
        select id from intake.steps
        where ${IS_DUE} and not intake.is_paused(pauses, task) and (not only_own or xmin = pg_current_xact_id()::xid)
        order by bulk, dispatch_at, seq limit ${CLAIM_SIZE} for no key update skip locked))
      returning *)
    select ${NO_WORK} || jsonb_build_object(
      'steps', array(
        select jsonb_build_object('step', to_jsonb(claimed) - 'memo' - 'fallback' - case when plain is null then 'input' else '' end,
          'delayMs', greatest(0, extract(epoch from greatest(next_run_at, probe_at) - intake.now()) * 1000))
        from claimed order by seq),
      'queuedForMs', (
        select coalesce(extract(epoch from intake.now() - min(dispatched_at)) * 1000, 0) from intake.steps
        where state = 'queued' and not bulk and not awaiting_deploy and trigger_options -> 'delay' is null))
    into work;
    return work;
  end $$;

  -- The ledger's engine, if it is not the caller's. The first caller that has one gives the ledger its engine.
  create or replace function intake.other_engine(own jsonb) returns jsonb language plpgsql as $$
  declare
    bound jsonb := (select engine from intake.ledger);
  begin
    if own is null then return null; end if;
    if bound is null then update intake.ledger set engine = coalesce(engine, own) returning engine into bound; end if;
    return case when ${isOtherEngine("bound", "own")} then bound end;
  end $$;`,
};

type Dispatch = { id: string; dispatchCount: number };

export type EngineAnswers = {
  started: (Dispatch & { runId: string })[];
  refused: (Dispatch & { problem: string; minWaitMs: number })[];
  cancelled: string[];
};

/**
 * Records what the engine made of claimed work. A step that is locked is being taken by its run, or closed, and either
 * makes the record needless. One that was refused backs off, with one warning however long that lasts.
 */
export const recordRuns: Transition<EngineAnswers, true> = {
  name: "record_runs",
  sql: /* sql */ `
  create or replace function intake.record_runs(args jsonb) returns boolean language plpgsql as $$
  declare
    answer jsonb;
    step intake.steps;
  begin
    perform intake.skip_flush();
    with started as materialized (
      select step_id, "runId" from jsonb_to_recordset(args -> 'started') as runs (id uuid, "dispatchCount" integer, "runId" text),
        lateral (
          select id as step_id from intake.steps where id = runs.id and (state = 'pending') is true and dispatch_count = "dispatchCount"
          for no key update skip locked) unchanged)
    update intake.steps set state = case when next_run_at is null then 'queued' else 'retry_wait' end,
      run_id = "runId", dispatched_at = intake.now(), checked_at = intake.now(), dispatch_failures = 0
    from started where id = step_id and id = any (array(select step_id from started));

    for answer in select jsonb_array_elements(args -> 'refused') loop
      select * into step from intake.steps
      where id = (answer ->> 'id')::uuid and (state = 'pending') is true and dispatch_count = (answer ->> 'dispatchCount')::int
      for no key update skip locked;
      continue when not found;
      update intake.steps set dispatch_failures = dispatch_failures + 1, dispatch_at = intake.now()
        + greatest(least(2 ^ least(dispatch_failures, 10), 30) * interval '1 second', intake.ms(answer -> 'minWaitMs'))
      where id = step.id;
      if step.dispatch_failures = 0 then
        perform intake.record_events(array[step], 'warning', jsonb_build_object('reason', 'dispatch_failed',
          'message', 'The engine did not take the step, which waits and will be offered again: ' || (answer ->> 'problem')));
      end if;
    end loop;

    if args -> 'cancelled' <> '[]' then
      delete from intake.cancellations where run_id in (select jsonb_array_elements_text(args -> 'cancelled'));
    end if;
    return true;
  end $$;`,
};

/** What there is to do, for a server that asks every second or two. */
export type Survey = Work & { observersDue: string[]; hasRuns: boolean };

/** `claimWork`, if the caller has an engine, and a look at the rest. */
export const surveyWork: Transition<{ engine?: EngineId }, Survey> = {
  name: "survey_work",
  sql: /* sql */ `
  create or replace function intake.survey_work(args jsonb) returns jsonb language plpgsql as $$
  declare
    work jsonb := ${NO_WORK};
  begin
    if args ? 'engine' then work := intake.claim_work(args); end if;
    return work || jsonb_build_object(
      'observersDue', array(
        select distinct name from intake.observers
        where exists (select from intake.deliveries where observer = name and due_at <= intake.now())),
      'hasRuns', exists (select from intake.steps where state in ${literals(RUN_STATES)}));
  end $$;`,
};
