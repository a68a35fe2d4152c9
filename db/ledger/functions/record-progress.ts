// What a run can write without ending its step.
import type { Cause } from "../event.js";
import type { StepSpec } from "../step-spec.js";
import type { Guard, Transition } from "../transition.js";
import { LOOK_AFTER } from "./looks.js";

export type Child = {
  /** Unique under the parent. A key that is already there is left as it is. */
  key: string;
  step: StepSpec;
  /** What the child's final failure does to its parent. The default is `fail_parent`. */
  onFailure?: "fail_parent" | "ignore";
};

export type Progress = {
  /** Results of `once`, by key. */
  memo?: Record<string, unknown>;
  warnings?: Cause[];
  /** They start at once. */
  children?: Child[];
};

/** False if the run has lost its step. With nothing to record, it takes the item's lock for the caller's own writes. */
export const recordProgress: Transition<Progress & { guard: Guard }, boolean> = {
  name: "record_progress",
  sql: /* sql */ `
  create function intake.record_progress(
    guard intake.guard, memo jsonb default null, warnings intake.cause[] default null, children intake.child[] default null)
  returns boolean language plpgsql as $$
  declare
    parent intake.steps := intake.lock_step(guard, with_row => num_nonnulls(memo, warnings, children) = 0);
  begin
    if parent.id is null then return false; end if;
    -- The run is at work, so looks at it are no longer far apart, as they were if it had been suspended.
    update intake.dispatches set due_at = intake.now() + ${LOOK_AFTER} where step_id = parent.id and due_at > intake.now() + ${LOOK_AFTER};
    update intake.steps set memo = coalesce(steps.memo, '{}') || record_progress.memo where id = parent.id and record_progress.memo is not null;
    perform intake.record_events(array[parent], 'warning', warning) from unnest(warnings) warning;
    if children is null then return true; end if;

    perform intake.create_steps(variadic array(
      select intake.plan_step(step, parent.item_id, parent.role, parent.bulk, parent.info,
        parent_id => parent.id, child_key => key, child_policy => coalesce("onFailure", 'fail_parent'))
      from (select distinct on (key) * from unnest(children) with ordinality order by key, ordinality) child
      where not exists (select from intake.steps where parent_id = parent.id and child_key = key and not replaced)
        and intake.step_with_key(parent.item_id, step) is null
      order by ordinality));
    return true;
  end $$;`,
};
