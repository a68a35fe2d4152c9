// What can follow an attempt that did not succeed. `decide` in the library chooses between the two.
import type { Cause, DeadLetterReason } from "../event.js";
import { IS_OPEN } from "../step.js";
import type { Guard, Transition } from "../transition.js";
import { LOOK_AFTER } from "./looks.js";

export type Retry = {
  /** Why, for the history. */
  cause?: Cause;
  /** The policy's delay. With one, the retry is an event that observers hear of; without, it is only a warning. */
  backoffMs?: number;
  /** The attempt that was running is not held against the step. */
  refundAttempt?: boolean;
  /** The run at hand is not the one to make the next attempt. */
  inNewRun: boolean;
};

/** Gives a step another attempt. Returns how long it is until that, or null if the step has changed. */
export const retryStep: Transition<Retry & { guard: Guard }, number | null> = {
  name: "retry_step",
  sql: /* sql */ `
  create function intake.retry_step(guard intake.guard, cause intake.cause, backoff_ms integer, refund_attempt boolean, in_new_run boolean)
  returns float8 language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(guard, with_row => false);
    -- A requested wait counts only when it is longer than the backoff.
    wait_ms float8 := greatest(backoff_ms, cause."requestedWaitMs");
    next_run text;
  begin
    if step.id is null then
      -- It may be a repeated call, after a commit whose reply was lost.
      guard.state := 'retry_wait';
      step := intake.lock_step(guard, with_row => false);
      return case when step.id is not null and not in_new_run then greatest(0, extract(epoch from step.next_run_at - intake.now()) * 1000) end;
    end if;

    if backoff_ms is not null then
      step.next_run_at := intake.now() + wait_ms * interval '1 millisecond';
      next_run := intake.iso(step.next_run_at);
      perform intake.record_events(array[step], 'retry_scheduled', cause, case when wait_ms > backoff_ms
        then jsonb_build_object('type', 'retry_scheduled_at', 'requestedRetryAt', next_run, 'nextRunAt', next_run)
        else jsonb_build_object('type', 'retry_scheduled', 'retryDelayMs', backoff_ms, 'nextRunAt', next_run) end);
    elsif cause.reason is not null then
      perform intake.record_events(array[step], 'warning', cause, ends_attempt => true);
    end if;

    if in_new_run then
      if refund_attempt then step.attempts := step.attempts - 1; end if;
      -- It goes behind the steps that have not tried its dependency yet.
      if step.state = 'running' and step.bulk and step.dependency is not null then step.next_run_at := coalesce(step.next_run_at, intake.now()); end if;
      perform intake.send_back(step);
    else
      update intake.steps set state = 'retry_wait', next_run_at = step.next_run_at where id = step.id;
      update intake.dispatches set ready_at = step.next_run_at, due_at = intake.now() + ${LOOK_AFTER} where step_id = step.id;
    end if;
    return greatest(0, extract(epoch from step.next_run_at - intake.now()) * 1000);
  end $$;`,
};

/** A plain task that has succeeded is not run again by a Retry, so nothing would name its successor again. */
const SUCCESSOR_TO_KEEP = "case when plain ? 'hasRun' then successor end";

/** Fails a step for good. Its fallback takes over; or else its parent or its item bears the failure. */
export const failStep: Transition<{ guard: Guard; cause: Cause; why: DeadLetterReason }, boolean> = {
  name: "fail_step",
  sql: /* sql */ `
  create function intake.fail_step(guard intake.guard, cause intake.cause, why text) returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(guard);
  begin
    if step.id is null then return false; end if;
    perform intake.fail(step, cause, why, cancel_run => false);
    return true;
  end $$;

  create function intake.fail(step intake.steps, cause intake.cause, why text, cancel_run boolean, failed_child uuid default null)
  returns void language plpgsql as $$
  declare
    -- A fallback stands in for the step's own work, and would hide the failure of work that was joined to it.
    stand_in jsonb := case when step.fallback is null or cause.reason = 'cancelled' then null
      when not exists (select from intake.joined_below(step.id) where state = 'failed') then step.fallback end;
    heir intake.steps;
    parent intake.steps;
  begin
    update intake.steps set state = 'failed', closed_at = intake.now(), failure_reason = cause.reason,
      failure_message = cause.message, error = cause.error, replaced = stand_in is not null,
      next_run_at = null, line = null, successor = ${SUCCESSOR_TO_KEEP}
    where id = step.id;
    perform intake.record_events(array[step], 'failed', cause, jsonb_strip_nulls(jsonb_build_object('type', 'dead_lettered', 'reason', why,
        'childStepId', failed_child, 'requestedRetryAt', intake.iso(intake.now() + cause."requestedWaitMs" * interval '1 millisecond')))),
      intake.dequeue(array[step], cancel_run), intake.erase_input(step);

    if stand_in is not null then
      heir := (intake.create_steps(intake.plan_after(step, stand_in)))[1];
      update intake.steps set parent_id = heir.id, child_key = id
      where id = any (array(select id from intake.joined_below(step.id) where closed_at is null));
    end if;
    perform intake.drop_steps(array(select id from intake.steps where parent_id = step.id));

    if stand_in is not null then
      return;
    elsif step.child_policy = 'ignore' then
      perform intake.wake_parent(step.parent_id);
    elsif step.parent_id is not null then
      select * into parent from intake.steps where id = step.parent_id and closed_at is null for no key update;
      cause."requestedWaitMs" := null;
      if found then perform intake.fail(parent, cause, 'child_failed', cancel_run => true, failed_child => step.id); end if;
    elsif step.role = 'foreground' then
      perform intake.set_status(step.item_id, 'failed', cause), intake.record_events(array[step], 'item_failed', cause);
    end if;
  end $$;

  -- The joined steps below this one whose work is not done, without those below them.
  create function intake.joined_below(ancestor uuid) returns setof intake.steps language plpgsql stable as $$
  begin
    return query with recursive below as (
      select * from intake.steps where parent_id = ancestor and state <> 'succeeded' and not replaced
      union all
      select child.* from below, lateral (
        select * from intake.steps where parent_id = below.id and state <> 'succeeded' and not replaced offset 0) child
      where below.child_policy <> 'joined')
    select * from below where child_policy = 'joined' order by seq;
  end $$;

  -- Closes those of the steps that are open, and all that is open below them, and cancels their runs.
  -- A dropped child keeps its input, like a failed step, so that Retry can resume it.
  create function intake.drop_steps(ids uuid[]) returns integer language plpgsql as $$
  declare
    dropping intake.steps[] := array(select steps from intake.steps where id = any (ids) and ${IS_OPEN} order by seq for no key update);
    open_ids uuid[] := array(select id from unnest(dropping));
  begin
    if open_ids = '{}' then return 0; end if;
    update intake.steps set state = 'dropped', closed_at = intake.now(), next_run_at = null, line = null, successor = ${SUCCESSOR_TO_KEEP}
    where id = any (open_ids);
    perform intake.record_events(dropping, 'dropped'), intake.dequeue(dropping, cancel_runs => true);
    perform intake.erase_input(step) from unnest(dropping) step;
    return cardinality(open_ids) + intake.drop_steps(array(select id from intake.steps where parent_id = any (open_ids)));
  end $$;`,
};
