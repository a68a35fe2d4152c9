// New root steps for an item that exists. Each supersedes earlier ones, so that those cannot be requeued beside it.
import { OUTSTANDING_FAILURE } from "../schema/steps.js";
import type { Info, StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";
import type { ActionOutcome, ItemAction } from "./requeue-steps.js";

/** Drops whatever is open and starts the item over, in any status. `step` replaces the first step that it remembers. */
export const restartItem: Transition<ItemAction & { step?: StepSpec }, ActionOutcome> = {
  name: "restart_item",
  sql: /* sql */ `
  create or replace function intake.restart_item(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_or_adopt(args, '{completed, failed}');
    spec jsonb := intake.first_step_of(item, args -> 'step');
  begin
    if item.id is null then return 'refused'; elsif spec is null then return 'needs_step'; end if;
    perform intake.supersede(array(select id from intake.steps where item_id = item.id));
    perform intake.replace_first_step(item.id, spec);
    perform intake.set_status(item.id, 'processing'), intake.create_step(intake.place_in(item, 'foreground', false), spec);
    return 'done';
  end $$;

  -- The step that was given, or else the one that the item remembers, unless its input was erased.
  create or replace function intake.first_step_of(item intake.items, given jsonb) returns jsonb language sql stable as $$
    select coalesce(nullif(given, 'null'), case when item.first_step ? 'input' then item.first_step end)
  $$;

  create or replace function intake.supersede(ids uuid[]) returns void language plpgsql as $$
  begin
    if ids = '{}' then return; end if;
    perform intake.drop_steps(ids);
    update intake.steps set replaced = true where id = any (ids) and (${OUTSTANDING_FAILURE}) is true;
  end $$;`,
};

type Reprocessing = { itemIds: string[]; owner?: string; bulk: boolean; steps?: Record<string, StepSpec | undefined> };

/** Runs completed items again in the background, unless such a re-run is open. Returns what became of each. */
export const reprocessItems: Transition<Reprocessing, Record<string, ActionOutcome>> = {
  name: "reprocess_items",
  sql: /* sql */ `
  create or replace function intake.reprocess_items(args jsonb) returns jsonb language plpgsql as $$
  declare
    completed text[] := intake.lock_items(args || '{"status": "completed"}');
    item intake.items;
    spec jsonb;
    outcomes jsonb := '{}';
  begin
    for item in select * from intake.items where id = any (completed) order by seq loop
      continue when exists (select from intake.steps where item_id = item.id and role = 'reprocess' and closed_at is null);
      spec := intake.first_step_of(item, args -> 'steps' -> item.id);
      outcomes := outcomes || jsonb_build_object(item.id, case when spec is null then 'needs_step' else 'done' end);
      continue when spec is null;
      perform intake.supersede(array(select id from intake.steps where item_id = item.id and role = 'reprocess'));
      perform intake.create_step(intake.place_in(item, 'reprocess', (args ->> 'bulk')::boolean), spec);
    end loop;
    return outcomes;
  end $$;`,
};

/** Starts steps that never change the item's status, in place of its earlier ones of the same tasks, unless those are plain. */
export const startSideSteps: Transition<
  ItemAction & { steps: StepSpec[]; bulk?: boolean; info?: Info },
  ActionOutcome
> = {
  name: "start_side_steps",
  sql: /* sql */ `
  create or replace function intake.start_side_steps(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
    place jsonb;
  begin
    if item.id is null then return 'refused'; end if;
    item.info := coalesce(args -> 'info', item.info);
    place := intake.place_in(item, 'side', coalesce((args ->> 'bulk')::boolean, false));
    perform intake.supersede(array(
      select id from intake.steps where item_id = item.id and role = 'side' and parent_id is null and plain is null
        and args -> 'steps' @> jsonb_build_array(jsonb_build_object('task', task))));
    perform intake.create_steps(jsonb_agg(place || jsonb_build_object('spec', spec))) from jsonb_array_elements(args -> 'steps') spec
    where not intake.is_key_taken(item.id, spec);
    return 'done';
  end $$;`,
};
