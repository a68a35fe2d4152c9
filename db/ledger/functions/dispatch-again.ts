import type { Cause } from "../event.js";
import type { Guard, Transition } from "../transition.js";

export type Redispatch = {
  /** Why, for a warning in the history. */
  cause?: Cause;
  /** The attempt that was running is not held against the step. */
  refundAttempt?: boolean;
  /** No attempt was spent, and that may happen only so often. */
  countRecovery?: boolean;
};

/** Takes a step away from a run that has ended without settling it. */
export const dispatchAgain: Transition<Redispatch & { guard: Guard }, boolean> = {
  name: "dispatch_again",
  sql: /* sql */ `
  create or replace function intake.dispatch_again(args jsonb) returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(args -> 'guard');
  begin
    if step.id is null then return false; end if;
    if args ? 'cause' then
      perform intake.record_events(array[step], 'warning',
        args -> 'cause' || jsonb_build_object('attempt', case step.state when 'running' then step.attempts end));
    end if;
    update intake.steps set recoveries = recoveries + 1 where id = step.id and (args ->> 'countRecovery')::boolean;
    perform intake.send_back(step, refund_attempt => coalesce((args ->> 'refundAttempt')::boolean, false));
    return true;
  end $$;

  -- Makes a step pending again, to get a new run. Its next_run_at still holds.
  create or replace function intake.send_back(step intake.steps, refund_attempt boolean default false, leave_window boolean default false)
  returns void language plpgsql as $$
  begin
    update intake.steps set state = 'pending', run_id = null, run_attempt = null, awaiting_deploy = false,
      attempts = attempts - refund_attempt::int, dispatch_at = intake.now(), dispatched_at = null,
      dispatch_count = dispatch_count + 1, released = not (leave_window and bulk),
      probe_at = case when not leave_window then probe_at end
    where id = step.id;
    perform intake.follow_up('{"claimWork": true}');
  end $$;`,
};
