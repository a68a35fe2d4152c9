import { EVERY_HOST } from "../breaker.js";
import type { Cause } from "../event.js";
import type { Policy } from "../policy.js";
import type { StepJson } from "../step.js";
import type { Guard, Transition } from "../transition.js";
import { LOOK_AFTER } from "./looks.js";

export type AttemptRequest = {
  itemId: string;
  stepId: string;
  /** What the run was given with its step. A run that is known by its id needs none. */
  dispatchId?: string;
  task: string;
  runId: string;
  /** The engine's number for the attempt. */
  runAttempt: number;
  /** A plain task's limits, which only its run knows. */
  policy?: Partial<Policy>;
  /** The step as it was when the caller found that its budget allows another attempt. */
  reviewed?: Guard;
  /** Why the last attempt ended, if it could not say so itself. */
  silentEnd?: Cause;
};

export type AttemptOutcome = { is: "started" | "to_review"; step: StepJson } | { is: "refused" };

/** Takes the step for one attempt, and counts it. A step that has had attempts is first handed back for review. */
export const startAttempt: Transition<AttemptRequest, AttemptOutcome> = {
  name: "start_attempt",
  sql: /* sql */ `
  create function intake.start_attempt(
    item_id text, step_id uuid, dispatch_id uuid, task text, run_id text, run_attempt integer, policy jsonb,
    reviewed intake.guard, silent_end intake.cause)
  returns jsonb language plpgsql as $$
  #variable_conflict use_variable
  declare
    step intake.steps;
    dispatch intake.dispatches;
  begin
    perform intake.lock_item(item_id, with_row => false);
    select * into step from intake.steps where id = step_id and steps.item_id = item_id and steps.task = task for no key update;
    -- A run may start before the engine's answer has been recorded. It then shows that it is the one for this dispatch.
    select * into dispatch from intake.dispatches
    where dispatches.step_id = step.id and case when accepted then step.run_id = run_id else id = dispatch_id end;

    if step.state = 'running' and dispatch.run_attempt = run_attempt then
      -- A repeated call, after a commit whose reply was lost.
      return jsonb_build_object('is', 'started', 'step', step);
    elsif dispatch.id is null or dispatch.run_attempt >= run_attempt then
      return '{"is": "refused"}';
    elsif step.attempts > 0 and (intake.lock_step(reviewed, with_row => false)).id is null then
      return jsonb_build_object('is', 'to_review', 'step', step);
    end if;

    if step.state = 'running' then perform intake.record_events(array[step], 'warning', silent_end, ends_attempt => true); end if;
    -- The task may have been paused, or a breaker opened, since the step was dispatched. A trial was dispatched later.
    if intake.is_paused(task) or (step.bulk and step.dependency is not null and exists (
      select from intake.breakers
      where state = 'open' and until > dispatch.ready_at and dependency in (step.dependency,
        case when (select needs_connection from intake.lines where id = dispatch.line) then '${EVERY_HOST}' end))) then
      perform intake.send_back(step);
      return '{"is": "refused"}';
    end if;

    update intake.dispatches set accepted = true, run_attempt = run_attempt, problem = null, due_at = intake.now() + ${LOOK_AFTER}
    where dispatches.step_id = step.id;
    update intake.steps set state = 'running', run_id = run_id, attempts = attempts + 1, started_at = intake.now(),
      next_run_at = null, policy = steps.policy || coalesce(policy, '{}')
    where id = step.id returning * into step;
    perform intake.record_events(array[step], 'started');
    return jsonb_build_object('is', 'started', 'step', step);
  end $$;`,
};
