import type { EngineId } from "../engine-id.js";
import type { Cause } from "../event.js";
import type { Policy } from "../policy.js";
import { literals } from "../schema/columns.js";
import { RUN_STATES, type StepJson } from "../schema/steps.js";
import type { Guard, Transition } from "../transition.js";

export type AttemptRequest = {
  itemId: string;
  stepId: string;
  task: string;
  runId: string;
  /** The engine's number for the attempt. */
  runAttempt: number;
  engine?: EngineId;
  /** A plain task's limits, which only its run knows. */
  policy?: Partial<Policy>;
  /** The step as it was when the caller found that its budget allows another attempt. */
  reviewed?: Guard;
  /** Why the last attempt ended, if it could not say so itself. */
  silentEnd?: Cause;
};

export type AttemptOutcome =
  { is: "started" | "to_review"; step: StepJson } | { is: "refused" } | { is: "other_engine"; engine: EngineId };

/** Takes the step for one attempt, and counts it. A step that has had attempts is first handed back for review. */
export const startAttempt: Transition<AttemptRequest, AttemptOutcome> = {
  name: "start_attempt",
  sql: /* sql */ `
  create or replace function intake.start_attempt(args jsonb) returns jsonb language plpgsql as $$
  declare
    other_engine jsonb := intake.other_engine(args -> 'engine');
    pauses jsonb := intake.pauses();
    step intake.steps;
  begin
    if other_engine is not null then return jsonb_build_object('is', 'other_engine', 'engine', other_engine); end if;
    perform intake.lock_item(args);
    select * into step from intake.steps
    where id = (args ->> 'stepId')::uuid and item_id = args ->> 'itemId' and task = args ->> 'task'
      and case when state = 'pending' then released else state in ${literals(RUN_STATES)} and run_id = args ->> 'runId' end
    for no key update;

    if step.state = 'running' and step.run_attempt = (args ->> 'runAttempt')::int then
      -- A repeated call, after a commit whose reply was lost.
      return jsonb_build_object('is', 'started', 'step', step);
    elsif not found or step.run_attempt >= (args ->> 'runAttempt')::int then
      return '{"is": "refused"}';
    elsif step.attempts > 0 and (intake.lock_step(args -> 'reviewed')).id is null then
      return jsonb_build_object('is', 'to_review', 'step', step);
    end if;

    if step.state = 'running' then
      perform intake.record_events(array[step], 'warning', args -> 'silentEnd' || jsonb_build_object('attempt', step.attempts));
    end if;
    -- A delay that was asked for has passed, and no later run is to wait for it again.
    if step.trigger_options ? 'delay' then update intake.steps set trigger_options = trigger_options - 'delay' where id = step.id; end if;
    if intake.is_paused(pauses, step.task) or (step.bulk and intake.is_held(step)) then
      perform intake.send_back(step, leave_window => true);
      return '{"is": "refused"}';
    end if;

    update intake.steps set state = 'running', run_id = args ->> 'runId', run_attempt = (args ->> 'runAttempt')::int,
      attempts = attempts + 1, started_at = intake.now(), checked_at = intake.now(), next_run_at = null,
      awaiting_deploy = false, dispatch_failures = 0, policy = policy || coalesce(args -> 'policy', '{}')
    where id = step.id returning * into step;
    perform intake.record_events(array[step], 'started', jsonb_build_object('attempt', step.attempts));
    return jsonb_build_object('is', 'started', 'step', step);
  end $$;`,
};
