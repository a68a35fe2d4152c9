// How the step of a plain task gets its place in an item: triggered from outside a run, or enrolled as its run starts.
import { OUTSTANDING_FAILURE } from "../step.js";
import type { Transition } from "../transition.js";
import { FOLLOWS_ITEM } from "./mirrors.js";
import type { AttemptOutcome, AttemptRequest } from "./start-attempt.js";
import type { NewItem } from "./start-items.js";

export type Trigger = {
  /** The step, and the item to start with it if there is none. */
  item: NewItem & { id: string };
  background: boolean;
  /** Puts an item that is at rest back to work. */
  restart?: boolean;
  bulk?: boolean;
};

/** The step that does the work, which may be an earlier one that the trigger repeats; or why there is none. */
export type Triggered = { stepId: string; runId: string | null } | { refusal: "no_item" | "other_owner" };

/** Starts each item, or adds the step to it. docs/hooks/tasks.md has the table of what a trigger does. */
export const triggerSteps: Transition<{ triggers: Trigger[] }, Triggered[]> = {
  name: "trigger_steps",
  sql: /* sql */ `
  create function intake.trigger_steps(triggers intake.trigger_request[]) returns jsonb[] language plpgsql as $$
  begin
    if cardinality(triggers) > 1 then perform intake.lock_items(array(select (item).id from unnest(triggers))); end if;
    return array(
      select case when refusal is null then jsonb_build_object('stepId', (step).id, 'runId', (step).run_id)
        else jsonb_build_object('refusal', refusal) end
      from unnest(triggers) with ordinality request, intake.place_step(item, background, restart, bulk is true, may_merge => true)
      order by ordinality);
  end $$;

  -- The item's step of this task and this idempotency key, if it has one. A step that has failed gives its key up.
  create function intake.step_with_key(item text, spec jsonb) returns uuid language plpgsql stable as $$
  begin
    if spec -> 'plain' -> 'key' is null then return null; end if;
    return (
      select id from intake.steps
      where item_id = item and task = spec ->> 'task' and plain -> 'key' = spec -> 'plain' -> 'key' and state not in ('failed', 'dropped')
        and (created_at + (plain ->> 'keyTtlMs')::float8 * interval '1 millisecond' <= intake.now()) is not true
      order by seq desc limit 1);
  end $$;

  create function intake.place_step(
    given intake.new_item, background boolean, restart boolean, bulk boolean, may_merge boolean, out step intake.steps, out refusal text)
  language plpgsql as $$
  declare
    spec jsonb := given.step;
    runs_at timestamptz := intake.end_of_delay(spec -> 'triggerOptions' ->> 'delay');
    item intake.items;
    root intake.steps;
    failed uuid;
  begin
    if exists (select from intake.mirrors()) and not exists (select from intake.items where id = given.id) then
      -- So far there may be only a row of the application's, whose owner and status count like an item's.
      perform from intake.mirrors() mirror, intake.row_of(mirror, given.id) own, jsonb_array_elements(mirror -> 'kinds') kind
      where (mirror -> 'startsAt' ? (spec ->> 'task')) is not false
      having bool_and(own.columns ->> (kind ->> 'owner') <> given.owner);
      if found then refusal := 'other_owner'; return; end if;
      -- A failed row is not given this step, or Retry would do only that and complete the item.
      perform intake.adopt_row(given.id, '{completed}', spec, given.owner), intake.adopt_row(given.id, '{failed}', null, given.owner);
    end if;
    -- Background work starts no item.
    if not background and intake.start_items(array[given], bulk) <> '{}' then
      select * into step from intake.steps where item_id = given.id;
      return;
    end if;
    item := intake.lock_item(given.id);
    refusal := case when item.id is null then 'no_item' when item.owner <> given.owner then 'other_owner' end;
    if refusal is not null then return; end if;
    select * into step from intake.steps where id = intake.step_with_key(item.id, spec);
    if found then return; end if;

    select * into root from intake.steps
    where item_id = item.id and parent_id is null and role = 'foreground' and (closed_at is null or ${OUTSTANDING_FAILURE})
    for no key update;
    -- The step of this task that failed the item, at any depth.
    with recursive culprits as (
      select root.id, root.task where item.status = 'failed' and not background
      union all
      select child.* from culprits, lateral (
        select id, task from intake.steps where parent_id = culprits.id and state = 'failed' and child_policy <> 'ignore' and not replaced offset 0) child)
    select id into failed from culprits where task = spec ->> 'task' limit 1;

    -- An application claims a row by setting it to processing, and then triggers.
    restart := not background and item.status <> 'processing' and (restart is true
      or (item.status = 'failed' and spec ->> 'task' in (root.task, item.first_step ->> 'task', item.began_at))
      or (failed is not null and root.input is null)
      or (item.mirror_problem is null and exists (
        select from intake.mirrors() mirror, intake.row_of(mirror, item.id) own where ${FOLLOWS_ITEM} and own.status = 'processing')));
    if restart then
      perform intake.supersede(array(select id from intake.steps where item_id = item.id and (role = 'reprocess' or id = root.id)));
      perform intake.set_status(item.id, 'processing');
      step := (intake.create_steps(intake.plan_step(spec, item.id, 'foreground', bulk, item.info)))[1];
      perform intake.resume_joined(root.id, step);
      return;
    elsif failed is not null then
      -- The new step takes the failed one's place, and the rest of the item's work is resumed.
      update intake.steps set replaced = true where id = root.id;
      root := intake.recreate(root, null, bulk, swapped => failed, spec => spec);
      item.status := 'processing';
      perform intake.set_status(item.id, item.status);
      -- That place is gone if a step above it has had its input erased. It then joins the root step, like any other.
      select * into step from intake.steps where requeued_from = failed and child_policy = 'joined' and input = spec -> 'input';
      if found then return; end if;
    end if;

    -- Without an idempotency key, the trigger is merged with an identical step that has not started, because that step
    -- will see whatever this one was triggered for. Their delays must end within moments of each other, as after a
    -- double click. A step that another step has added does not count, since it may yet be dropped with that.
    background := background or item.status <> 'processing';
    select * into step from intake.steps
    where may_merge and item_id = item.id and task = spec ->> 'task' and state in ('pending', 'queued') and started_at is null
      and case when background then role = 'side' and parent_id is null else id = root.id or (parent_id = root.id and child_policy = 'joined' and predecessor_id is null) end
      and not spec -> 'plain' ? 'key' and input = spec -> 'input' and plain -> 'types' is not distinct from spec -> 'plain' -> 'types'
      and coalesce(trigger_options, '{}') = coalesce(spec -> 'triggerOptions', '{}') - 'delay'
      and coalesce(next_run_at between runs_at - interval '10 seconds' and runs_at, num_nonnulls(next_run_at, runs_at) = 0)
    limit 1 for no key update;
    if found then return; end if;

    step := (intake.create_steps(case when background then intake.plan_step(spec, item.id, 'side', bulk, item.info)
      else intake.plan_step(spec, item.id, 'foreground', bulk, item.info,
        parent_id => root.id, child_key => gen_random_uuid()::text, child_policy => 'joined') end))[1];
  end $$;`,
};

export type Enrolment = Pick<Trigger, "item" | "background"> & {
  parentRunId?: string;
  /** If its parent waits for it: that run and the root run. */
  awaitedBy?: string[];
  isReplay: boolean;
};

/** The reason of the warning that one item task has triggered another past the ledger. */
export const PLAIN_TRIGGER = "plain_trigger";

/** `startAttempt` for a run that the ledger did not dispatch. Its step is made first. */
export const enrolRun: Transition<
  Omit<AttemptRequest, "stepId" | "dispatchId"> & Enrolment,
  (AttemptOutcome | { is: "no_step" }) & { warning?: string | null }
> = {
  name: "enrol_run",
  sql: /* sql */ `
  create function intake.enrol_run(
    item_id text, task text, run_id text, run_attempt integer, policy jsonb, reviewed intake.guard, silent_end intake.cause,
    item intake.new_item, background boolean, parent_run_id text, awaited_by text[], is_replay boolean)
  returns jsonb language plpgsql as $$
  #variable_conflict use_variable
  declare
    status text := (intake.lock_item(item_id)).status;
    step intake.steps;
    parent intake.steps;
    placed record;
    warning text;
  begin
    select * into step from intake.steps where steps.item_id = item_id and steps.run_id = run_id;
    if found or is_replay then
      return intake.start_attempt(item_id, step.id, null, task, run_id, run_attempt, policy, reviewed, silent_end);
    end if;

    -- A step that awaits the run gets its outcome, and decides what that means for the item.
    perform from intake.steps where steps.item_id = item_id and closed_at is null and steps.run_id = any (awaited_by);
    if found then return '{"is": "no_step"}'; end if;
    -- Nothing of the item's has asked for this run, and it would repeat work that the item has done or is doing.
    if status = 'processing' and not background and parent_run_id is null
      and exists (select from intake.steps where steps.item_id = item_id and steps.task = task) then
      return '{"is": "refused"}';
    end if;

    -- A run that a foreground step triggered is part of the item's work, even if the item seemed to be complete.
    select * into parent from intake.steps where steps.item_id = item_id and steps.run_id = parent_run_id;
    select * into placed from intake.place_step(item, restart => parent.id is not null, bulk => false, may_merge => false,
      background => background or (parent.id is not null and (parent.role <> 'foreground' or parent.state in ('failed', 'dropped') or status = 'failed')));
    if placed.refusal is not null then
      return jsonb_build_object('is', case placed.refusal when 'no_item' then 'no_step' else 'refused' end);
    end if;
    step := placed.step;
    if parent.id is not null and not background then
      warning := format('%1$s started %2$s past the ledger, so the item can look complete before it is. In %1$s, '
        'change tasks.trigger("%2$s", …) to itemFailureHooks.trigger("%2$s", …).', parent.task, task);
      perform intake.record_events(array[step], 'warning', row('${PLAIN_TRIGGER}', warning, null, null));
    end if;

    -- Its run exists, so it waits in no line.
    perform intake.dequeue(array[step], cancel_runs => false);
    update intake.steps set line = null, settings = intake.settings_for(task) where id = step.id returning * into step;
    perform intake.enqueue(array[step]);
    return intake.start_attempt(item_id, step.id, (select id from intake.dispatches where step_id = step.id),
      task, run_id, run_attempt, policy, reviewed, silent_end) || jsonb_build_object('warning', warning);
  end $$;`,
};
