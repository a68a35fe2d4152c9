import type { Cause, DeadLetterReason } from "../event.js";
import { literals } from "../schema/columns.js";
import { OPEN_STATES, RUN_STATES } from "../schema/steps.js";
import type { Guard, Transition } from "../transition.js";

type Failing = {
  guard: Guard;
  cause: Cause;
  why: DeadLetterReason;
  /** The failure is the dependency's own answer, such as a 404, which shows that it is up. */
  isAnswer?: boolean;
};

/** Fails a step for good. Its fallback takes over; or else its parent or its item bears the failure. */
export const failStep: Transition<Failing, boolean> = {
  name: "fail_step",
  sql: /* sql */ `
  create or replace function intake.fail_step(args jsonb) returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(args -> 'guard');
  begin
    if step.id is null then return false; end if;
    if (args ->> 'isAnswer')::boolean then perform intake.note_answer(step, is_success => false); end if;
    perform intake.fail(step, args -> 'cause', args ->> 'why');
    return true;
  end $$;

  create or replace function intake.fail(step intake.steps, cause jsonb, why text) returns void language plpgsql as $$
  declare
    stand_in jsonb := case when cause ->> 'reason' <> 'cancelled' then step.fallback end;
    disposition jsonb := jsonb_strip_nulls(jsonb_build_object('type', 'dead_lettered', 'reason', why,
      'requestedRetryAt', intake.iso(intake.now() + intake.ms(cause -> 'requestedWaitMs'))));
    attempt jsonb := case step.state when 'running' then intake.end_of_attempt(step)
      else jsonb_build_object('attempt', nullif(step.attempts, 0)) end;
    parent intake.steps;
  begin
    update intake.steps set state = 'failed', closed_at = intake.now(), failure_reason = cause ->> 'reason',
      failure_message = cause ->> 'message', error = cause -> 'error', replaced = stand_in is not null,
      next_run_at = null, successor = null
    where id = step.id;
    perform intake.record_events(array[step], 'failed', cause || attempt || jsonb_build_object('disposition', disposition)),
      intake.after_closing(step), intake.drop_steps(array(select id from intake.steps where parent_id = step.id));

    if stand_in is not null then
      perform intake.create_step(intake.place_after(step), stand_in);
    elsif step.child_policy = 'ignore' then
      perform intake.wake_parent(step.parent_id);
    elsif step.parent_id is not null then
      select * into parent from intake.steps where id = step.parent_id and closed_at is null for no key update;
      if found then
        perform intake.cancel_run(parent), intake.fail(parent, cause - 'requestedWaitMs', 'child_failed');
      end if;
    elsif step.role = 'foreground' then
      perform intake.set_status(step.item_id, 'failed', cause), intake.record_events(array[step], 'item_failed', cause);
    end if;
  end $$;

  -- Closes those of the steps that are open, and all that is open below them, and cancels their runs.
  -- A dropped child keeps its input, like a failed step, so that Retry can resume it.
  create or replace function intake.drop_steps(ids uuid[]) returns integer language plpgsql as $$
  declare
    open intake.steps[] := array(
      select steps from intake.steps where id = any (ids) and state in ${literals(OPEN_STATES)} order by seq for no key update);
    open_ids uuid[] := array(select id from unnest(open));
  begin
    if open_ids = '{}' then return 0; end if;
    update intake.steps set state = 'dropped', closed_at = intake.now(), next_run_at = null, successor = null
    where id = any (open_ids);
    perform intake.record_events(open, 'dropped');
    perform intake.cancel_run(step), intake.after_closing(step) from unnest(open) step;
    return cardinality(open_ids) + intake.drop_steps(array(select id from intake.steps where parent_id = any (open_ids)));
  end $$;

  -- Notes that the engine must cancel the run of a step that is taken from it. The step is as it was before that.
  create or replace function intake.cancel_run(step intake.steps) returns void language plpgsql as $$
  begin
    if step.state not in ${literals(RUN_STATES)} then return; end if;
    insert into intake.cancellations (run_id, due_at) values (step.run_id, intake.now()) on conflict do nothing;
    perform intake.follow_up('{"claimWork": true}');
  end $$;`,
};
