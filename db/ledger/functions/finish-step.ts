import { EVERY_HOST } from "../breaker.js";
import { IS_OPEN } from "../step.js";
import type { StepSpec } from "../step-spec.js";
import type { Guard, Transition } from "../transition.js";
import type { BreakerReading } from "./breakers.js";
import type { Child } from "./record-progress.js";

export type Finish = { next?: StepSpec; children?: Child[]; background?: StepSpec[]; result?: unknown };

export type Finished = {
  is: "finished" | "finished_before" | "lost";
  /** The breakers that the success may close. They are changed after the commit, so that no shared row stays locked. */
  reading?: BreakerReading | null;
};

/** Ends a step's own work. It succeeds now, or waits for its children with no run. */
export const finishStep: Transition<Finish & { guard: Guard }, Finished> = {
  name: "finish_step",
  sql: /* sql */ `
  create function intake.finish_step(guard intake.guard, next jsonb, children intake.child[], background jsonb[], result jsonb)
  returns jsonb language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(guard);
  begin
    if step.id is null then
      perform from intake.steps
      where id = guard.step and state in ('succeeded', 'waiting_children') and run_id = guard.run and attempts = guard.attempts;
      return jsonb_build_object('is', case when found then 'finished_before' else 'lost' end);
    end if;

    step.successor := case when intake.step_with_key(step.item_id, next) is null then next end;
    step.result := result;
    if children <> '{}' then perform intake.record_progress(guard, children => children); end if;
    perform intake.dequeue(array[step], cancel_runs => false);
    if exists (select from intake.steps where parent_id = step.id and ${IS_OPEN}) then
      update intake.steps set state = 'waiting_children', successor = step.successor, result = step.result,
        plain = plain || case when step.successor is null or intake.to_remember(step.successor) ? 'input' then '{"hasRun": true}'::jsonb else '{}' end
      where id = step.id;
    else
      perform intake.succeed(step);
    end if;
    if background <> '{}' then perform intake.start_side_steps(step.item_id, null, background, step.bulk, step.info); end if;
    return jsonb_build_object('is', 'finished', 'reading', case when step.dependency is not null
      then intake.swap_breakers(array[step.dependency, case when step.host is not null then '${EVERY_HOST}' end]) end);
  end $$;

  -- Closes the step. Its successor takes over; or else its parent or its item goes on.
  create function intake.succeed(step intake.steps) returns void language plpgsql as $$
  begin
    update intake.steps set state = 'succeeded', closed_at = intake.now(), result = step.result,
      replaced = step.successor is not null, input = null, memo = null, fallback = null, successor = null
    where id = step.id;
    perform intake.record_events(array[step], 'succeeded'), intake.erase_input(step);

    if step.successor is not null then
      perform intake.create_steps(intake.plan_after(step, step.successor));
    elsif step.parent_id is not null then
      perform intake.wake_parent(step.parent_id);
    elsif step.role = 'foreground' then
      perform intake.set_status(step.item_id, 'completed'), intake.record_events(array[step], 'item_completed');
    end if;
  end $$;

  -- A child is done and nothing takes its place. If it was the last, and the parent only waits, the parent succeeds.
  create function intake.wake_parent(parent uuid) returns void language plpgsql as $$
  begin
    perform intake.succeed(steps) from intake.steps
    where id = parent and state = 'waiting_children' and not exists (select from intake.steps where parent_id = parent and ${IS_OPEN});
  end $$;

  -- Erases the input of a step that has closed, and its item's copy of it, unless that may be kept.
  create function intake.erase_input(step intake.steps) returns void language plpgsql as $$
  begin
    if intake.keeps_input(step.task, step.policy, step.settings) then return; end if;
    update intake.steps set input = null, memo = null, fallback = null, successor = null where id = step.id;
    update intake.items set first_step = first_step - 'input' - 'fallback'
    where id = step.item_id and first_step ->> 'task' = step.task;
  end $$;`,
};
