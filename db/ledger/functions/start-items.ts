import type { Info, StepSpec } from "../step-spec.js";
import type { Transition } from "../transition.js";

export type NewItem = {
  /** The first step, from `definition.with(input)`. */
  step: StepSpec;
  /** Your own id for the item. The default is a new UUID. */
  id?: string;
  owner?: string;
  /** What the dashboard calls it. */
  title?: string;
  /** The source, for filters and reports. The default is the first step's host. */
  host?: string;
  /** Passed to the engine with every run of the item. */
  concurrencyKey?: string;
  info?: Info;
  /** When the user first saved it, for an import. */
  createdAt?: Date;
};

/** Follows a spec. Work that is done again is not bound to the version of the code that it was triggered for. */
export const UNPINNED = "#- '{triggerOptions, version}' #- '{triggerOptions, externalDeploymentId}'";

/** Creates items, each `processing` with its first step. Returns the new ids: an id that exists is left alone. */
export const startItems: Transition<{ items: NewItem[]; bulk: boolean }, string[]> = {
  name: "start_items",
  sql: /* sql */ `
  create function intake.start_items(items intake.new_item[], bulk boolean) returns text[] language plpgsql as $$
  declare
    first_steps intake.new_step[];
  begin
    -- A row of the application's that says completed stands, like an item that does.
    if exists (select from intake.mirrors()) then
      perform intake.adopt_row(id, '{completed}', step, owner) from (select * from unnest(items) order by id) in_lock_order;
    end if;

    with given as materialized (
      select coalesce(id, gen_random_uuid()::text) as id, nextval('intake.items_seq_seq') as seq,
        step, owner, title, host, "concurrencyKey", coalesce(info, '{}') as info, "createdAt"
      from unnest(items)),
    -- Numbered as given, and inserted by id: two calls with the same ids then wait for each other in one order.
    inserted as (
      insert into intake.items (id, seq, owner, title, status, first_step, host, concurrency_key, info, created_at, status_changed_at)
      select id, seq, coalesce(owner, 'default'), title, 'processing', intake.to_remember(step), coalesce(host, step ->> 'host'),
        "concurrencyKey", info, coalesce("createdAt", intake.now()), intake.now()
      from given order by id, seq
      on conflict (id) do nothing returning seq)
    select array_agg(intake.plan_step(step, id, 'foreground', bulk, info) order by seq) into first_steps
    from given where (seq in (select seq from inserted)) is true;

    if first_steps is not null then perform intake.create_steps(variadic first_steps); end if;
    return array(select item_id from unnest(first_steps));
  end $$;

  create function intake.replace_first_step(item_id text, spec jsonb) returns void language sql as $$
    update intake.items set first_step = intake.to_remember(spec), began_at = coalesce(began_at, first_step ->> 'task') where id = item_id
  $$;

  -- What an item keeps of its first step, to start from again. That is at once, and on the current code.
  create function intake.to_remember(spec jsonb) returns jsonb language sql stable as $$
    select case when intake.keeps_input(spec ->> 'task', spec -> 'policy') then spec else spec - 'input' - 'fallback' end
      #- '{triggerOptions, delay}' ${UNPINNED}
  $$;`,
};
