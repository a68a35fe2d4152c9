// When the ledger next needs a look, and the look-ups of runs that a sweep then makes.

import { EVERY_HOST } from "../breaker.js";
import type { StepJson } from "../step.js";
import type { Guard, Transition } from "../transition.js";

/**
 * How long a run that is at work goes without a look. With the slot that its wake-up is rounded to, a run that dies is
 * found within a minute, which leaves the reaper half a minute to start.
 */
export const LOOK_AFTER_MS = 45_000;
export const LOOK_AFTER = `interval '${LOOK_AFTER_MS} milliseconds'`;
/** Wake-ups are rounded up to a slot, so that all who need one at about the same time ask for the same run. */
const SLOT = "interval '15 seconds'";
/** A wake-up that is closer than this is not relied on: it might be over before the transaction at hand has committed. */
const NOTICE = "interval '10 seconds'";

/** When a step that waits in a line for a time may next go. The connection's breaker holds lines without closing them. */
export const nextOpening = (now: string) => `least(
  (select nullif(min(opens_at), 'infinity') from intake.lines where opens_at is not null),
  (select until from intake.breakers where dependency = '${EVERY_HOST}' and state = 'open' and until > ${now}))`;

export const planNextLook = /* sql */ `
  -- Says which observers are owed events, and when the ledger next needs a look. With only_observers it skips the look.
  create function intake.plan_next_look(only_observers boolean) returns jsonb language plpgsql stable as $$
  declare
    now timestamptz := intake.now();
    observers_due text[];
    next_look timestamptz;
    slot timestamptz;
  begin
    -- Whoever writes a delivery usually makes it at once. One that nobody takes may have no observer any more, so looks
    -- at it grow further apart, and after an hour it is left to the schedule.
    select array_agg(name) filter (where first_due <= now),
      min(greatest(first_due, now + greatest(${LOOK_AFTER}, now - first_due))) filter (where first_due > now - interval '1 hour')
    into observers_due, next_look
    from (
      select name, (select greatest(min(due_at), resume_at) from intake.deliveries where observer = name having min(due_at) is not null) as first_due
      from (select name, max(resume_at) as resume_at from intake.observers group by name) names) owed;
    if only_observers then return jsonb_build_object('observersDue', coalesce(observers_due, '{}')); end if;

    next_look := least(next_look,
      (select now from intake.line_changes order by seq limit 1),
      ${nextOpening("now")},
      (select min(due_at) from intake.cancellations),
      (select min(due_at) from intake.doubtful_rows),
      (select min(due_at) from intake.dispatches where accepted),
      -- Its dispatcher nearly always sees to this one, and its run then needs a look at about this time anyway.
      (select min(due_at) + interval '30 seconds' from intake.dispatches where not accepted));

    if next_look is not null then
      select date_bin(${SLOT}, greatest(next_look, now + ${NOTICE}), 'epoch') + ${SLOT} into slot from intake.ledger where not is_watched;
      if (select wake_up_at between now + ${NOTICE} and slot from intake.ledger) then slot := null; end if;
    end if;
    return jsonb_build_object(
      'observersDue', coalesce(observers_due, '{}'),
      'mustPoll', (select work_left_at > now - interval '30 days' from intake.ledger) is true,
      'nextLookInMs', extract(epoch from next_look - now) * 1000,
      'wakeUp', case when slot is not null then jsonb_build_object('at', intake.iso(slot), 'inMs', extract(epoch from slot - now) * 1000) end);
  end $$;`;

// Trigger.dev allows 1,500 requests a minute. A burst of 60, and 240 a minute after it, is a fifth of that at most.
const BURST = 60;
export const MS_PER_LOOKUP = 250;
export const LOOKUP_BATCH = 20;
/** Checks of running steps leave so much of the budget, so that the other steps get their turn. */
const LEFT_FOR_SWEEPS = 10;

/** The warnings of a step that was given a new run at no cost in attempts, which may happen only so often. */
export const RECOVERIES = ["database_unavailable", "expired", "not_started", "outcome_lost"];

export type LookupRequest = {
  /** First makes the look at every run due. */
  everyRun?: boolean;
  /** Also takes the looks that will be due within this time. */
  aheadMs?: number;
  onlyRunning?: boolean;
  /** Takes just this run, due or not. */
  runId?: string;
};

export type Lookup = {
  step: StepJson;
  /** How long ago the engine took its dispatch. */
  ageMs: number;
  awaitsDeploy: boolean;
  recoveries: number;
};

/**
 * Takes the steps whose runs are to be looked up, running ones first, within the budget that all sweeps share, and sets
 * the time of each one's next look. `drained` is false when some may be left.
 */
export const claimLookups: Transition<LookupRequest, { lookups: Lookup[]; drained: boolean }> = {
  name: "claim_lookups",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.claim_lookups(every_run boolean, ahead_ms float8, only_running boolean, run_id text)
  returns jsonb language plpgsql as $$
  declare
    now timestamptz := intake.now();
    each_costs interval := interval '${MS_PER_LOOKUP} milliseconds';
    spent_to timestamptz;
    allowed integer := ${LOOKUP_BATCH};
    due uuid[];
    taken jsonb[];
  begin
    if (select engine ->> 'kind' <> 'embedded' from intake.ledger) then
      select greatest(lookups_spent_to, now - ${BURST} * each_costs) into spent_to from intake.ledger for no key update;
      allowed := greatest(0, least(allowed,
        floor(extract(epoch from now - spent_to) * 1000 / ${MS_PER_LOOKUP}) - case when only_running then ${LEFT_FOR_SWEEPS} else 0 end));
    end if;
    if every_run then
      update intake.dispatches set due_at = now where step_id = any (array(
        select step_id from intake.dispatches where accepted and due_at > now for no key update skip locked));
    end if;

    due := array(
      select step_id from intake.dispatches, lateral (select state, steps.run_id from intake.steps where id = step_id limit 1) step
      where accepted and due_at <= case when claim_lookups.run_id is null then now + coalesce(ahead_ms, 0) * interval '1 millisecond' else 'infinity' end
        and step.run_id = coalesce(claim_lookups.run_id, step.run_id) and (state = 'running' or only_running is not true)
      order by state <> 'running', due_at limit allowed for no key update of dispatches skip locked);

    -- Looks at a run that only waits grow further apart, each after half as long as it has waited. They begin again
    -- when its delay ends.
    with looked as (
      update intake.dispatches set due_at = case
        when (select state = 'running' from intake.steps where id = step_id) then now + ${LOOK_AFTER}
        when ready_at > now then least(now + greatest(${LOOK_AFTER}, (now - created_at) / 2), ready_at + ${LOOK_AFTER})
        else now + greatest(${LOOK_AFTER}, (now - ready_at) / 2) end
      where step_id = any (due) returning *)
    select coalesce(array_agg(jsonb_build_object(
      'step', to_jsonb(step) - 'input' - 'memo',
      'ageMs', extract(epoch from now - looked.created_at) * 1000,
      'awaitsDeploy', problem is not null,
      'recoveries', (
        select count(*) from intake.events
        where item_id = step.item_id and events.step_id = step.id and type = 'warning' and reason = any ('{${RECOVERIES}}')))), '{}')
    into taken from looked, lateral (select * from intake.steps where id = looked.step_id limit 1) step;

    update intake.ledger set lookups_spent_to = spent_to + cardinality(taken) * each_costs where spent_to is not null;
    return jsonb_build_object('lookups', taken, 'drained', cardinality(taken) < allowed);
  end $$;`,
};

/** Why a run that is alive does no work. With neither, it no longer waits for a deploy. */
export type Standstill = { awaitsDeploy: boolean; isSuspended: boolean };

/** Records what a look has found of a run that is alive. False if the step has changed since. */
export const recordStandstill: Transition<Standstill & { guard: Guard }, boolean> = {
  name: "record_standstill",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.record_standstill(guard intake.guard, awaits_deploy boolean, is_suspended boolean)
  returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(guard, with_row => false);
  begin
    if step.id is null then return false; end if;
    -- A run that is suspended in a wait of its own has no process that could die. It says when it resumes.
    update intake.dispatches set problem = case when awaits_deploy then 'not_deployed' end,
      due_at = greatest(due_at, case when is_suspended then intake.now() + (intake.now() - step.started_at) / 2 end)
    where step_id = step.id;
    if awaits_deploy then
      perform intake.record_events(array[step], 'warning',
        row('not_deployed', format('The run waits for %s to be deployed.', step.task), null, null));
    end if;
    return true;
  end $$;`,
};
