// The dispatcher's side of the outbox. It takes no item's lock, so it skips the rows that are locked and waits for none.
import type { StepJson } from "../step.js";
import { QUEUED_FOR_A_USER } from "../step.js";
import type { Transition } from "../transition.js";
import { LOOK_AFTER } from "./looks.js";

/** What is claimed is handed to the engine side by side, so this is also the most calls at a time. */
export const CLAIM_SIZE = 25;
/** Longer than a call to the engine usually takes. If it does lapse, the idempotency key makes a second call harmless. */
const LEASE = "interval '15 seconds'";

/** A step to be offered to the engine. */
export type Offer = {
  step: StepJson;
  dispatchId: string;
  /** What remains of its delay or backoff. */
  delayMs: number;
  /** Its item's. */
  concurrencyKey: string | null;
  wasRefused: boolean;
};

export type Work = {
  offers: Offer[];
  /** How long the oldest of users' own steps has been in the engine's queue. */
  queuedForMs: number;
  runsToCancel: string[];
  /** Another claim would find more. */
  hasMore: boolean;
};

export const claimWork = /* sql */ `
  -- Moves the window, and leases the dispatches and cancellations that are due.
  -- With own_since it leases only the dispatches that this transaction has made since then, whose rows it holds anyway.
  -- That saves a round trip, and takes no lock that anyone else could be waiting for.
  create function intake.claim_work(own_since timestamptz) returns jsonb language plpgsql as $$
  declare
    has_more boolean := false;
    runs text[] := '{}';
    due uuid[];
    offers jsonb[];
    queued_since timestamptz;
  begin
    if own_since is not null then
      -- A row's xmin is the transaction that wrote it.
      due := array(
        select step_id from intake.dispatches
        where not accepted and due_at between own_since and intake.now() and xmin = pg_current_xact_id_if_assigned()::xid
        order by due_at limit ${CLAIM_SIZE});
    else
      if (select min(seq) from intake.line_changes) is not null or (select min(id) from intake.lines) is not null then
        has_more := intake.admit_steps(${CLAIM_SIZE});
      end if;
      with leased as (
        update intake.cancellations set due_at = intake.now() + ${LEASE}
        where run_id = any (array(
          select run_id from intake.cancellations where due_at <= intake.now() order by due_at limit ${CLAIM_SIZE} for update skip locked))
        returning run_id)
      select array(select run_id from leased) into runs;
      due := array(
        select step_id from intake.dispatches where not accepted and due_at <= intake.now()
        order by due_at limit ${CLAIM_SIZE} for no key update skip locked);
      has_more := has_more or greatest(cardinality(runs), cardinality(due)) = ${CLAIM_SIZE};
      -- A step whose task has been paused since it got its dispatch goes to wait in a line.
      perform intake.send_back(step) from unnest(array(
        select steps from intake.steps where id = any (due) and intake.is_paused(task) for no key update skip locked)) step;
    end if;

    if due <> '{}' then
      with leased as (update intake.dispatches set due_at = intake.now() + ${LEASE} where step_id = any (due) returning *)
      select array_agg(jsonb_build_object(
          'step', to_jsonb(step) - 'memo' - 'fallback' - case when plain is null then 'input' else '' end,
          'dispatchId', leased.id, 'wasRefused', problem is not null,
          'delayMs', greatest(0, extract(epoch from next_run_at - intake.now()) * 1000),
          'concurrencyKey', (select concurrency_key from intake.items where id = item_id)) order by seq)
      into offers from leased, lateral (select * from intake.steps where id = step_id limit 1) step;
      select ready_at into queued_since from intake.dispatches where ${QUEUED_FOR_A_USER} order by ready_at limit 1;
    end if;
    if own_since is not null then
      has_more := (select min(seq) from intake.line_changes) is not null or coalesce(intake.now() >= least(
        (select min(due_at) from intake.cancellations), (select min(due_at) from intake.dispatches where not accepted)), false);
    end if;

    return jsonb_build_object('offers', coalesce(offers, '{}'), 'runsToCancel', runs, 'hasMore', has_more,
      'queuedForMs', greatest(0, extract(epoch from intake.now() - queued_since) * 1000));
  end $$;`;

/** What the engine has said of a dispatch: that it has a run for it, or why it has not. */
export type Answer = { stepId: string; dispatchId: string } & (
  | { runId: string }
  | { refusal: string; minWaitMs: number }
);

export type Answers = {
  answers?: Answer[];
  /** The runs that are now certain not to go on. */
  cancelled?: string[];
  /** The slot for which the engine has taken a run of the reaper. */
  wakeUpAt?: string;
};

/**
 * Records what the engine made of claimed work. Returns the ids of the steps that were refused for the first time, each
 * of which gets one warning however long that lasts. A dispatcher that only wants more work gives it no answers.
 */
export const recordAnswers: Transition<Answers, string[]> = {
  name: "record_answers",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.record_answers(answers intake.answer[], cancelled text[], wake_up_at timestamptz) returns uuid[] language plpgsql as $$
  declare
    locked uuid[];
    answer intake.answer;
    step intake.steps;
    dispatch intake.dispatches;
    warned uuid[] := '{}';
  begin
    if answers <> '{}' then
      -- A step that is locked is usually being taken by its run, or closed. If not, it is offered again under the same key.
      locked := array(select id from intake.steps where id = any (array(select "stepId" from unnest(answers))) for no key update skip locked);
      -- "is not true" keeps the planner from the index of all that are not accepted.
      with taken as (
        update intake.dispatches set accepted = true, problem = null, created_at = intake.now(),
          ready_at = greatest(ready_at, intake.now()), due_at = intake.now() + ${LOOK_AFTER}
        from unnest(answers)
        where step_id = any (locked) and step_id = "stepId" and id = "dispatchId" and "runId" is not null and accepted is not true
        returning step_id, "runId")
      update intake.steps set run_id = "runId", state = case when attempts > 0 and next_run_at is not null then 'retry_wait' else 'queued' end
      from taken where id = any (locked) and id = step_id;
    end if;

    foreach answer in array coalesce(answers, '{}') loop
      continue when answer.refusal is null or answer."stepId" <> all (locked);
      select * into dispatch from intake.dispatches where step_id = answer."stepId" and id = answer."dispatchId" and accepted is not true;
      continue when not found;
      select * into step from intake.steps where id = dispatch.step_id;
      -- It waits as long again as it has waited, from a second up to half a minute.
      update intake.dispatches set problem = 'dispatch_failed', due_at = intake.now() + greatest(
        interval '1 second', least(intake.now() - created_at, interval '30 seconds'), answer."minWaitMs" * interval '1 millisecond')
      where step_id = step.id;
      continue when dispatch.problem is not null;
      warned := warned || step.id;
      perform intake.record_events(array[step], 'warning', row('dispatch_failed', answer.refusal, null, null));
    end loop;

    if cancelled <> '{}' then delete from intake.cancellations where run_id = any (cancelled); end if;
    if wake_up_at is not null then update intake.ledger set wake_up_at = record_answers.wake_up_at; end if;
    return warned;
  end $$;`,
};
