import { literals } from "../schema/columns.js";
import { OPEN_STATES } from "../schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import type { Guard, Transition } from "../transition.js";
import type { Child } from "./record-progress.js";

export type Finish = { next?: StepSpec; children?: Child[]; background?: StepSpec[]; result?: unknown };

/** Ends a step's own work. It succeeds now, or waits for its children with no run. */
export const finishStep: Transition<Finish & { guard: Guard }, "finished" | "finished_before" | "lost"> = {
  name: "finish_step",
  sql: /* sql */ `
  create or replace function intake.finish_step(args jsonb) returns text language plpgsql as $$
  declare
    guard jsonb := args -> 'guard';
    step intake.steps := intake.lock_step(guard);
  begin
    if step.id is null then
      perform from intake.steps where id = (guard ->> 'id')::uuid and state in ('succeeded', 'waiting_children')
        and run_id = guard ->> 'runId' and attempts = (guard ->> 'attempts')::int;
      return case when found then 'finished_before' else 'lost' end;
    end if;

    if step.dependency is not null and intake.awaiting_answer(step, is_success => true) <> '{}' then
      perform intake.follow_up(jsonb_build_object('succeeded', step.id));
    end if;
    step.successor := case when not intake.is_key_taken(step.item_id, args -> 'next') then args -> 'next' end;
    step.result := args -> 'result';
    if args -> 'children' <> '[]' then perform intake.add_children(args); end if;
    if intake.has_open_child(step.id) then
      update intake.steps set state = 'waiting_children', successor = step.successor, result = step.result, next_run_at = null,
        plain = plain || case when step.successor is null then '{"hasRun": true}'::jsonb else '{}' end
      where id = step.id;
      perform intake.follow_up('{"claimWork": true}');
    else
      perform intake.succeed(step);
    end if;
    if args -> 'background' <> '[]' then
      perform intake.start_side_steps(jsonb_build_object(
        'itemId', step.item_id, 'steps', args -> 'background', 'bulk', step.bulk, 'info', step.info));
    end if;
    return 'finished';
  end $$;

  create or replace function intake.has_open_child(parent uuid) returns boolean language plpgsql stable as $$
  begin
    return exists (select from intake.steps where parent_id = parent and state in ${literals(OPEN_STATES)});
  end $$;

  -- Closes the step. Its successor takes over; or else its parent or its item goes on.
  create or replace function intake.succeed(step intake.steps) returns void language plpgsql as $$
  begin
    update intake.steps set state = 'succeeded', closed_at = intake.now(), result = step.result,
      replaced = step.successor is not null, input = null, memo = null, fallback = null, successor = null, next_run_at = null
    where id = step.id;
    perform intake.record_events(array[step], 'succeeded', intake.end_of_attempt(step)), intake.after_closing(step);

    if step.successor is not null then
      perform intake.create_step(intake.place_after(step), step.successor);
    elsif step.parent_id is not null then
      perform intake.wake_parent(step.parent_id);
    elsif step.role = 'foreground' then
      perform intake.set_status(step.item_id, 'completed'), intake.record_events(array[step], 'item_completed');
    end if;
  end $$;

  -- A child is done and nothing takes its place. If it was the last, and the parent only waits, the parent succeeds.
  create or replace function intake.wake_parent(parent uuid) returns void language plpgsql as $$
  begin
    perform intake.succeed(steps) from intake.steps
    where id = parent and state = 'waiting_children' and not intake.has_open_child(parent);
  end $$;

  -- What follows however a step closes: its place in the window is free, and input that may not be kept is erased.
  create or replace function intake.after_closing(step intake.steps) returns void language plpgsql as $$
  begin
    if step.bulk or step.parent_id is not null then perform intake.follow_up('{"claimWork": true}'); end if;
    if intake.keeps_input(step.task, step.policy, step.settings) then return; end if;
    update intake.steps set input = null, memo = null, fallback = null where id = step.id;
    update intake.items set first_step = first_step - 'input' - 'fallback'
    where id = step.item_id and first_step ->> 'task' = step.task;
  end $$;`,
};
