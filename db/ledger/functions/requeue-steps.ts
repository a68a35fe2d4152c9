// Retry and requeue: a failed root step is claimed once, and created anew.
import { IS_OPEN, OUTSTANDING_FAILURE } from "../step.js";
import type { StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";
import { UNPINNED } from "./start-items.js";

/** What an action on one item comes to. `needs_step`: it must start from the item's first step, whose input is erased. */
export type ActionOutcome = "done" | "refused" | "needs_step";
export type ItemAction = { itemId: string; owner?: string };

/** The first step that the variable `item` remembers, unless its input was erased. */
export const FIRST_STEP = "case when item.first_step ? 'input' then item.first_step end";

type Requeue = {
  itemIds: string[];
  owner?: string;
  /** The failed steps to take. The default, which is a Retry, is the one that has failed each item. */
  stepIds?: string[];
  bulk: boolean;
  /** By item: what stands in for its first step. */
  firstSteps?: Record<string, StepSpec | undefined>;
  /** Runs in the failed step's place. */
  replacement?: StepSpec;
};

/**
 * Starts what takes the place of failed root steps: the replacement, or else the step itself anew, or else the item's
 * first step. Returns what became of each item. One that is missing had no such step, or another call took it first.
 */
export const requeueSteps: Transition<Requeue, Record<string, ActionOutcome>> = {
  name: "requeue_steps",
  sql: /* sql */ `
  create function intake.requeue_steps(item_ids text[], owner text, step_ids uuid[], bulk boolean, first_steps jsonb, replacement jsonb)
  returns jsonb language plpgsql as $$
  #variable_conflict use_variable
  declare
    item intake.items;
    failed intake.steps;
    spec jsonb;
    heir intake.steps;
    outcomes jsonb := '{}';
  begin
    if step_ids is null then perform intake.adopt_row(id, '{failed}', first_steps -> id) from unnest(item_ids) id; end if;
    item_ids := intake.lock_items(item_ids, owner);
    for failed in
      select * from intake.steps
      where item_id = any (item_ids) and (${OUTSTANDING_FAILURE}) is true and coalesce(id = any (step_ids), role = 'foreground')
      order by closed_at, seq for no key update
    loop
      select * into item from intake.items where id = failed.item_id;
      spec := coalesce(replacement, case when failed.input is null and failed.role <> 'side' then coalesce(first_steps -> item.id, ${FIRST_STEP}) end);
      if spec is null and failed.input is null then
        outcomes := jsonb_build_object(item.id, 'needs_step') || outcomes;
        continue;
      end if;

      -- An item that is filed under a host moves with a replacement that names another.
      update intake.items set host = replacement ->> 'host' where id = item.id and host <> replacement ->> 'host';
      if replacement is not null and failed.predecessor_id is null then perform intake.replace_first_step(item.id, replacement); end if;
      if spec is null then
        perform intake.recreate(failed, null, bulk);
      else
        heir := (intake.create_steps(case when replacement is null
          then intake.plan_step(spec, item.id, failed.role, bulk, item.info, requeued_from => failed.id)
          else intake.plan_step(spec, item.id, failed.role, bulk, failed.info, predecessor_id => failed.predecessor_id, requeued_from => failed.id)
        end))[1];
        perform intake.resume_joined(failed.id, heir);
      end if;
      update intake.steps set replaced = true where id = failed.id;
      if failed.role = 'foreground' then perform intake.set_status(item.id, 'processing'); end if;
      outcomes := outcomes || jsonb_build_object(item.id, 'done');
    end loop;
    return outcomes;
  end $$;

  -- Creates anew, below a step's heir, the joined work that ended with that step. It leaves out a failed step of the
  -- heir's own task, whose place the heir takes.
  create function intake.resume_joined(ended uuid, heir intake.steps) returns void language plpgsql as $$
  declare
    child intake.steps;
  begin
    for child in select * from intake.joined_below(ended) where input is not null and (state, task) <> ('failed', heir.task) loop
      child.child_key := child.id;
      perform intake.recreate(child, heir.id, heir.bulk);
    end loop;
  end $$;

  -- Creates a closed step anew from its stored input. It inherits the children that succeeded, and the others are created
  -- anew in turn, so that finished work is kept at every depth. A child whose input was erased is left to be added again.
  -- The step below it whose id is "swapped" is not resumed: a joined step of "spec" takes its place.
  create function intake.recreate(old intake.steps, new_parent uuid, is_bulk boolean, swapped uuid default null, spec jsonb default null)
  returns intake.steps language plpgsql as $$
  declare
    created intake.steps := (intake.create_steps(intake.plan_step(
      jsonb_build_object('task', old.task, 'input', old.input, 'policy', old.policy, 'host', old.host, 'dependency', old.dependency,
        'fallback', old.fallback, 'triggerOptions', old.trigger_options, 'plain', old.plain - 'hasRun') ${UNPINNED},
      old.item_id, old.role, is_bulk, old.info, old.memo, new_parent, old.child_key, old.child_policy, old.predecessor_id, old.id)))[1];
    child intake.steps;
    is_any_erased boolean := false;
  begin
    update intake.steps set parent_id = created.id where parent_id = old.id and (state = 'succeeded' or replaced);
    for child in select * from intake.steps where parent_id = old.id order by seq loop
      if child.id = swapped then
        perform intake.create_steps(intake.plan_step(
          spec, child.item_id, child.role, is_bulk, child.info, null, created.id, child.child_key, 'joined', child.predecessor_id, child.id));
        perform intake.resume_joined(child.id, steps) from intake.steps where requeued_from = child.id;
      elsif child.input is null then
        is_any_erased := true;
        perform intake.resume_joined(child.id, created);
      else
        perform intake.recreate(child, created.id, is_bulk, swapped, spec);
      end if;
    end loop;
    -- A plain task that had succeeded is not run again, unless it must trigger a child whose input was erased.
    if old.plain ? 'hasRun' and exists (select from intake.steps where parent_id = created.id and ${IS_OPEN}) and not is_any_erased then
      update intake.steps set state = 'waiting_children', plain = old.plain, line = null, result = old.result, successor = old.successor ${UNPINNED}
      where id = created.id;
      perform intake.dequeue(array[created], cancel_runs => false);
    end if;
    return created;
  end $$;`,
};

/**
 * Takes the items' failures, or just `stepIds` of them, out of those that wait for someone to act. Retry still works.
 * Returns the items of those that were still failures.
 */
export const dismissFailures: Transition<{ itemIds: string[]; owner?: string; stepIds?: string[] }, string[]> = {
  name: "dismiss_failures",
  sql: /* sql */ `
  create function intake.dismiss_failures(item_ids text[], owner text, step_ids uuid[]) returns text[] language plpgsql as $$
  declare
    locked text[] := intake.lock_items(item_ids, owner);
  begin
    with marked as (
      update intake.steps set dismissed = true
      where item_id = any (locked) and (step_ids is null or id = any (step_ids)) and (${OUTSTANDING_FAILURE}) is true
      returning item_id)
    select array(select item_id from marked) into locked;
    return locked;
  end $$;`,
};
