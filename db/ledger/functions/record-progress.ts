// What a run can write without ending its step.
import type { ChildPolicy } from "../schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import type { Guard, Transition } from "../transition.js";

type Progress = {
  guard: Guard;
  /** Results of `once`, by key. */
  memo?: Record<string, unknown>;
  warnings?: { reason: string; message: string }[];
};

/** False if the run has lost its step. With nothing to record, it takes the item's lock for the caller's own writes. */
export const recordProgress: Transition<Progress, boolean> = {
  name: "record_progress",
  sql: /* sql */ `
  create or replace function intake.record_progress(args jsonb) returns boolean language plpgsql as $$
  declare
    step intake.steps := intake.lock_step(args -> 'guard');
  begin
    if step.id is null then return false; end if;
    update intake.steps set memo = coalesce(memo, '{}') || (args -> 'memo') where id = step.id and args ? 'memo';
    perform intake.record_events(array[step], 'warning', warning) from jsonb_array_elements(args -> 'warnings') warning;
    return true;
  end $$;`,
};

export type Child = {
  /** Unique under the parent. A key that is already there is left as it is. */
  key: string;
  step: StepSpec;
  /** What the child's final failure does to its parent. The default is `fail_parent`. */
  onFailure?: ChildPolicy;
};

/** Adds children to a running step. They start at once. False if the run has lost its step. */
export const addChildren: Transition<{ guard: Guard; children: Child[] }, boolean> = {
  name: "add_children",
  sql: /* sql */ `
  create or replace function intake.add_children(args jsonb) returns boolean language plpgsql as $$
  declare
    parent intake.steps := intake.lock_step(args -> 'guard');
  begin
    if parent.id is null then return false; end if;
    perform intake.create_steps(jsonb_agg(jsonb_build_object(
      'item_id', parent.item_id, 'role', parent.role, 'bulk', parent.bulk, 'info', parent.info, 'parent_id', parent.id,
      'child_key', child -> 'key', 'child_policy', coalesce(child ->> 'onFailure', 'fail_parent'), 'spec', child -> 'step')
      order by position))
    from (
      select distinct on (child ->> 'key') * from jsonb_array_elements(args -> 'children') with ordinality given (child, position)
      order by child ->> 'key', position) children
    where not exists (select from intake.steps where parent_id = parent.id and child_key = child ->> 'key' and not replaced)
      and not intake.is_key_taken(parent.item_id, child -> 'step');
    return true;
  end $$;`,
};
