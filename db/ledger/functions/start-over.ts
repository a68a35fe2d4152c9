// New root steps for an item that exists. Each supersedes earlier ones, so that those cannot be requeued beside it.
import { OUTSTANDING_FAILURE } from "../step.js";
import type { Info, StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";
import { type ActionOutcome, FIRST_STEP, type ItemAction } from "./requeue-steps.js";

/** Drops whatever is open and starts the item over, in any status. `step` replaces the first step that it remembers. */
export const restartItem: Transition<ItemAction & { step?: StepSpec }, ActionOutcome> = {
  name: "restart_item",
  sql: /* sql */ `
  create function intake.restart_item(item_id text, owner text, step jsonb) returns text language plpgsql as $$
  declare
    item intake.items;
  begin
    perform intake.adopt_row(item_id, '{completed, failed}', step);
    item := intake.lock_item(item_id, owner);
    step := coalesce(step, ${FIRST_STEP});
    if item.id is null then return 'refused'; elsif step is null then return 'needs_step'; end if;
    perform intake.supersede(array(select id from intake.steps where steps.item_id = item.id));
    perform intake.replace_first_step(item.id, step);
    perform intake.set_status(item.id, 'processing'), intake.create_steps(intake.plan_step(step, item.id, 'foreground', false, item.info));
    return 'done';
  end $$;

  create function intake.supersede(ids uuid[]) returns void language plpgsql as $$
  begin
    if ids = '{}' then return; end if;
    perform intake.drop_steps(ids);
    update intake.steps set replaced = true where id = any (ids) and (${OUTSTANDING_FAILURE}) is true;
  end $$;`,
};

type Reprocessing = {
  itemIds: string[];
  owner?: string;
  bulk: boolean;
  firstSteps?: Record<string, StepSpec | undefined>;
};

/** Runs completed items again in the background, unless such a re-run is open. Returns what became of each. */
export const reprocessItems: Transition<Reprocessing, Record<string, ActionOutcome>> = {
  name: "reprocess_items",
  sql: /* sql */ `
  create function intake.reprocess_items(item_ids text[], owner text, bulk boolean, first_steps jsonb) returns jsonb language plpgsql as $$
  declare
    completed text[] := intake.lock_items(item_ids, owner, 'completed');
    item intake.items;
    spec jsonb;
    outcomes jsonb := '{}';
  begin
    for item in select * from intake.items where id = any (completed) order by seq loop
      continue when exists (select from intake.steps where item_id = item.id and role = 'reprocess' and closed_at is null);
      spec := coalesce(first_steps -> item.id, ${FIRST_STEP});
      outcomes := outcomes || jsonb_build_object(item.id, case when spec is null then 'needs_step' else 'done' end);
      continue when spec is null;
      perform intake.supersede(array(select id from intake.steps where item_id = item.id and role = 'reprocess'));
      perform intake.create_steps(intake.plan_step(spec, item.id, 'reprocess', bulk, item.info));
    end loop;
    return outcomes;
  end $$;`,
};

/** Starts steps that never change the item's status, in place of its earlier ones of the same tasks, unless those are plain. */
export const startSideSteps: Transition<
  ItemAction & { specs: StepSpec[]; bulk?: boolean; info?: Info },
  ActionOutcome
> = {
  name: "start_side_steps",
  sql: /* sql */ `
  create function intake.start_side_steps(item_id text, owner text, specs jsonb[], bulk boolean, info jsonb)
  returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(item_id, owner);
  begin
    if item.id is null then return 'refused'; end if;
    perform intake.supersede(array(
      select id from intake.steps where steps.item_id = item.id and role = 'side' and parent_id is null and plain is null
        and task in (select spec ->> 'task' from unnest(specs) spec)));
    perform intake.create_steps(variadic array(
      select intake.plan_step(spec, item.id, 'side', bulk is true, coalesce(info, item.info)) from unnest(specs) spec
      where intake.step_with_key(item.id, spec) is null));
    return 'done';
  end $$;`,
};
