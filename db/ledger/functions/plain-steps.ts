// How the step of a plain task gets its place in an item: triggered from outside a run, or enrolled as its run starts.
import { OUTSTANDING_FAILURE } from "../schema/steps.js";
import type { Transition } from "../transition.js";
import type { AttemptOutcome, AttemptRequest } from "./start-attempt.js";
import type { NewItem } from "./start-items.js";

/** The step, and the item to start with it if there is none. */
export type Placing = { item: NewItem & { id: string }; background: boolean; bulk?: boolean };

/** Starts the item, or adds the step to it. On a completed item it is background work. */
export const triggerStep: Transition<Placing, "done" | "repeated" | "no_item"> = {
  name: "trigger_step",
  sql: /* sql */ `
  create or replace function intake.trigger_step(args jsonb) returns text language plpgsql as $$
  declare
    spec jsonb := args -> 'item' -> 'step';
    item intake.items;
  begin
    if intake.start_if_new(args) then return 'done'; end if;
    item := intake.lock_item(jsonb_build_object('itemId', args -> 'item' -> 'id'));
    if item.id is null then return 'no_item'; end if;
    -- With no key to go by, an open step that does the same at the same time is taken for it.
    perform from intake.steps where item_id = item.id and task = spec ->> 'task' and not spec -> 'plain' ? 'key' and closed_at is null
      and input = spec -> 'input' and trigger_options -> 'delay' is not distinct from spec -> 'triggerOptions' -> 'delay';
    if found or intake.is_key_taken(item.id, spec) then return 'repeated'; end if;
    perform intake.place_step(item, spec, (args ->> 'background')::boolean or item.status = 'completed', args -> 'bulk' = 'true');
    return 'done';
  end $$;

  -- Whether the item has a step of this task and this idempotency key. A step that has failed gives its key up.
  create or replace function intake.is_key_taken(item text, spec jsonb) returns boolean language plpgsql stable as $$
  begin
    if spec -> 'plain' -> 'key' is null then return false; end if;
    return exists (
      select from intake.steps
      where item_id = item and task = spec ->> 'task' and plain -> 'key' = spec -> 'plain' -> 'key' and state not in ('failed', 'dropped')
        and (created_at + intake.ms(plain -> 'keyTtlMs') <= intake.now()) is not true);
  end $$;

  -- Background work starts no item, but may be done on one that so far is only a row of the application's.
  create or replace function intake.start_if_new(args jsonb) returns boolean language plpgsql as $$
  begin
    if (args ->> 'background')::boolean then
      -- A failed row is not given this step, or Retry would do only the background work and complete the item.
      perform intake.adopt_row(args -> 'item', '{completed}'), intake.adopt_row((args -> 'item') - 'step', '{failed}');
      return false;
    end if;
    return intake.start_items(jsonb_build_object('items', jsonb_build_array(args -> 'item'), 'bulk', coalesce(args -> 'bulk', 'false'))) <> '{}';
  end $$;

  -- Foreground work joins the open root step as its child, or else puts the item back to work.
  create or replace function intake.place_step(item intake.items, spec jsonb, in_background boolean, is_bulk boolean)
  returns intake.steps language plpgsql as $$
  declare
    place jsonb := intake.place_in(item, case when in_background then 'side' else 'foreground' end, is_bulk is true);
    root uuid;
  begin
    if in_background then return intake.create_step(place, spec); end if;
    if item.status = 'processing' then
      select id into root from intake.steps where item_id = item.id and parent_id is null and role = 'foreground' and closed_at is null;
      place := place || jsonb_build_object('parent_id', root, 'child_key', gen_random_uuid(), 'child_policy', 'fail_parent');
    else
      perform intake.supersede(array(select id from intake.steps where item_id = item.id and (
        role = 'reprocess' or (role = 'foreground' and ${OUTSTANDING_FAILURE}))));
      perform intake.set_status(item.id, 'processing');
    end if;
    return intake.create_step(place, spec);
  end $$;`,
};

export type Enrolment = Placing & {
  parentRunId?: string;
  /** If its parent waits for it: that run and the root run. */
  awaitedBy?: string[];
  isReplay: boolean;
};

/** The reason of the warning that one item task has triggered another past the ledger. */
export const PLAIN_TRIGGER = "plain_trigger";

/** `startAttempt` for a run that the ledger did not dispatch. Its step is made first. */
export const enrolRun: Transition<Omit<AttemptRequest, "stepId"> & Enrolment, AttemptOutcome | { is: "no_step" }> = {
  name: "enrol_run",
  sql: /* sql */ `
  create or replace function intake.enrol_run(args jsonb) returns jsonb language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
    declared_background boolean := args ->> 'background';
    step intake.steps;
    parent intake.steps;
  begin
    select * into step from intake.steps where item_id = item.id and run_id = args ->> 'runId';
    if found or (args ->> 'isReplay')::boolean or intake.other_engine(args -> 'engine') is not null then
      return intake.start_attempt(args || jsonb_build_object('stepId', step.id));
    end if;

    -- A step that awaits the run gets its outcome, and decides what that means for the item.
    perform from intake.steps where item_id = item.id and closed_at is null and args -> 'awaitedBy' ? run_id;
    if found then return '{"is": "no_step"}'; end if;

    if intake.start_if_new(args) then
      select * into step from intake.steps where item_id = args ->> 'itemId';
    else
      item := intake.lock_item(args);
      if item.id is null then return '{"is": "no_step"}'; end if;
      -- Nothing of the item's has asked for this run, and it would do its work beside the step that is open.
      if item.status = 'processing' and not declared_background and not args ? 'parentRunId' then return '{"is": "refused"}'; end if;

      -- A run that a foreground step triggered is part of the item's work, even if the item seemed to be complete.
      select * into parent from intake.steps where item_id = item.id and run_id = args ->> 'parentRunId';
      step := intake.place_step(item, args -> 'item' -> 'step', is_bulk => false, in_background => declared_background or case
        when parent.id is null then item.status = 'completed'
        else parent.role <> 'foreground' or parent.state in ('failed', 'dropped') or item.status = 'failed' end);
      if parent.id is not null and not declared_background then
        perform intake.record_events(array[step], 'warning', jsonb_build_object('reason', '${PLAIN_TRIGGER}', 'message', format(
          '%1$s started %2$s past the ledger, so the item can look complete before it is. In %1$s, '
          'change tasks.trigger("%2$s", …) to itemFailureHooks.trigger("%2$s", …).', parent.task, step.task)));
      end if;
    end if;

    update intake.steps set released = true, dispatched_at = intake.now(), settings = intake.stamp_for(task) where id = step.id;
    return intake.start_attempt(args || jsonb_build_object('stepId', step.id));
  end $$;`,
};
