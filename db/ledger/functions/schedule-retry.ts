import type { Cause } from "../event.js";
import type { Guard, Transition } from "../transition.js";
import type { Outage } from "./holds.js";

type Retry = {
  guard: Guard;
  cause: Cause;
  /** The policy's delay. It is missing if no attempt is left, and then only a hold can save the step. */
  backoffMs?: number;
  /** This run is not the one to make the next attempt. */
  inNewRun?: boolean;
  /** Given if the failure may be that of the step's dependency. */
  outage?: Outage;
};

type Outcome = { is: "scheduled"; inMs: number } | { is: "sent_back" | "held" | "not_retried" | "lost" };

/** Decides what follows a passing failure: a hold, which gives the attempt back, or else another attempt. */
export const scheduleRetry: Transition<Retry, Outcome> = {
  name: "schedule_retry",
  sql: /* sql */ `
  create or replace function intake.schedule_retry(args jsonb) returns jsonb language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(args -> 'guard');
    cause jsonb := args -> 'cause';
    backoff interval := intake.ms(args -> 'backoffMs');
    -- A requested wait counts only when it is longer than the backoff.
    delay interval := greatest(backoff, intake.ms(cause -> 'requestedWaitMs'));
    next_run text := intake.iso(intake.now() + delay);
  begin
    if step.id is null then
      -- It may be a repeated call, after a commit whose reply was lost.
      step := intake.lock_step(args -> 'guard' || '{"state": "retry_wait"}');
      if step.id is null then return '{"is": "lost"}'; end if;
    elsif args ? 'outage' and intake.note_failure(step, cause, args -> 'outage') then
      return '{"is": "held"}';
    elsif backoff is null then
      return '{"is": "not_retried"}';
    else
      update intake.steps set state = 'retry_wait', next_run_at = intake.now() + delay where id = step.id returning * into step;
      perform intake.record_events(array[step], 'retry_scheduled', cause || intake.end_of_attempt(step) || jsonb_build_object(
        'disposition', case when delay > backoff
          then jsonb_build_object('type', 'retry_scheduled_at', 'requestedRetryAt', next_run, 'nextRunAt', next_run)
          else jsonb_build_object('type', 'retry_scheduled', 'retryDelayMs', args -> 'backoffMs', 'nextRunAt', next_run) end));
      if step.bulk or step.parent_id is not null then perform intake.follow_up('{"claimWork": true}'); end if;
    end if;

    if (args ->> 'inNewRun')::boolean then
      perform intake.send_back(step);
      return '{"is": "sent_back"}';
    end if;
    return jsonb_build_object('is', 'scheduled', 'inMs', greatest(0, extract(epoch from step.next_run_at - intake.now()) * 1000));
  end $$;`,
};
