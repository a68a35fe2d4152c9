// Retry and requeue: a failed root step is claimed once, and created anew.
import { OUTSTANDING_FAILURE } from "../schema/steps.js";
import type { StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";

/** What an action on one item comes to. `needs_step`: it must start from the item's first step, whose input is erased. */
export type ActionOutcome = "done" | "refused" | "needs_step";
export type ItemAction = { itemId: string; owner?: string };

/** Puts a failed item back to work at the step that failed, or at `replacement`. `step` stands in for its first step. */
export const retryItem: Transition<ItemAction & { step?: StepSpec; replacement?: StepSpec }, ActionOutcome> = {
  name: "retry_item",
  sql: /* sql */ `
  create or replace function intake.retry_item(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_or_adopt(args, '{failed}');
    failed intake.steps;
  begin
    select * into failed from intake.steps where item_id = item.id and role = 'foreground' and ${OUTSTANDING_FAILURE};
    if not found then return 'refused'; end if;
    -- An item that is filed under a host moves with a replacement that names another.
    update intake.items set host = args -> 'replacement' ->> 'host' where id = item.id and host <> args -> 'replacement' ->> 'host';
    return case when intake.take_over(item, failed, false, args) then 'done' else 'needs_step' end;
  end $$;

  -- Starts what takes the place of a failed root step. False if there is nothing to start it from.
  create or replace function intake.take_over(item intake.items, failed intake.steps, is_bulk boolean, given jsonb)
  returns boolean language plpgsql as $$
  declare
    requeued jsonb := jsonb_build_object('requeued_from', failed.id, 'bulk', is_bulk);
    first_step jsonb := case when failed.role <> 'side' then intake.first_step_of(item, given -> 'step') end;
  begin
    if given ? 'replacement' then
      perform intake.create_step(
        intake.place_after(failed) || requeued || jsonb_build_object('predecessor_id', failed.predecessor_id), given -> 'replacement');
      if failed.predecessor_id is null then perform intake.replace_first_step(item.id, given -> 'replacement'); end if;
    elsif failed.input is not null then
      perform intake.recreate(failed, null, is_bulk);
    elsif first_step is not null then
      perform intake.create_step(intake.place_in(item, failed.role, is_bulk) || requeued, first_step);
    else
      return false;
    end if;
    update intake.steps set replaced = true where id = failed.id;
    if failed.role = 'foreground' then perform intake.set_status(item.id, 'processing'); end if;
    return true;
  end $$;

  -- Creates a closed step anew from its stored input. It inherits the children that succeeded, and the others are created
  -- anew in turn, so that finished work is kept at every depth. A child whose input was erased is left to be added again.
  create or replace function intake.recreate(old intake.steps, new_parent uuid, is_bulk boolean) returns void language plpgsql as $$
  declare
    created intake.steps := intake.create_step(
      intake.place_after(old) || jsonb_build_object('parent_id', new_parent, 'predecessor_id', old.predecessor_id,
        'requeued_from', old.id, 'bulk', is_bulk, 'memo', old.memo),
      jsonb_build_object('task', old.task, 'input', old.input, 'policy', old.policy, 'host', old.host,
        'dependency', old.dependency, 'fallback', old.fallback, 'triggerOptions', old.trigger_options - 'delay', 'plain', old.plain - 'hasRun'));
    child intake.steps;
  begin
    update intake.steps set parent_id = created.id where parent_id = old.id and (state = 'succeeded' or replaced);
    for child in select * from intake.steps where parent_id = old.id and input is not null order by seq loop
      perform intake.recreate(child, created.id, is_bulk);
    end loop;
    -- A plain task that had succeeded is not run again, unless it must trigger a child whose input was erased.
    update intake.steps set state = 'waiting_children', plain = old.plain
    where id = created.id and old.plain ? 'hasRun' and intake.has_open_child(created.id)
      and not exists (select from intake.steps where parent_id = old.id and input is null);
  end $$;`,
};

/** Creates failed root steps anew as bulk work. Returns the items of those that no other call had taken first. */
export const requeueSteps: Transition<
  { itemIds: string[]; stepIds: string[]; steps?: Record<string, StepSpec> },
  string[]
> = {
  name: "requeue_steps",
  sql: /* sql */ `
  create or replace function intake.requeue_steps(args jsonb) returns text[] language plpgsql as $$
  declare
    failed intake.steps;
    item intake.items;
    taken text[] := '{}';
  begin
    perform intake.lock_items(args);
    for failed in
      select * from intake.steps
      where id = any (array(select jsonb_array_elements_text(args -> 'stepIds')::uuid)) and (${OUTSTANDING_FAILURE}) is true
      order by closed_at, seq
    loop
      select * into item from intake.items where id = failed.item_id;
      if intake.take_over(item, failed, true, jsonb_build_object('step', args -> 'steps' -> item.id)) then
        taken := taken || item.id;
      end if;
    end loop;
    return taken;
  end $$;`,
};

/** Takes an item's failures out of those that wait for someone to act. Retry still works. */
export const dismissFailures: Transition<ItemAction, ActionOutcome> = {
  name: "dismiss_failures",
  sql: /* sql */ `
  create or replace function intake.dismiss_failures(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
  begin
    update intake.steps set dismissed = true where item_id = item.id and ${OUTSTANDING_FAILURE};
    return case when found then 'done' else 'refused' end;
  end $$;`,
};

/** Dismisses these failed root steps and no others of their items. Returns the items of those that were still failures. */
export const dismissSteps: Transition<{ itemIds: string[]; stepIds: string[] }, string[]> = {
  name: "dismiss_steps",
  sql: /* sql */ `
  create or replace function intake.dismiss_steps(args jsonb) returns text[] language plpgsql as $$
  declare
    taken text[];
  begin
    perform intake.lock_items(args);
    with marked as (
      update intake.steps set dismissed = true
      where id = any (array(select jsonb_array_elements_text(args -> 'stepIds')::uuid)) and (${OUTSTANDING_FAILURE}) is true
      returning item_id)
    select array(select item_id from marked) into taken;
    return taken;
  end $$;`,
};
