export const createSteps = /* sql */ `
  -- Creates pending steps, each from a spec and a place. The ledger is the outbox: they reach the engine after the commit.
  create or replace function intake.create_steps(new_steps jsonb) returns intake.steps[] language plpgsql as $$
  declare
    created intake.steps[];
    are_released boolean;
  begin
    with inserted as (
      insert into intake.steps (id, item_id, task, role, input, memo, info, policy, fallback, host, dependency, bulk,
        trigger_options, plain, concurrency_key, parent_id, child_key, child_policy, predecessor_id, requeued_from, released, dispatch_at, created_at)
      select gen_random_uuid(), item_id, spec ->> 'task', role, spec -> 'input', memo, info || coalesce(spec -> 'info', '{}'),
        spec -> 'policy', nullif(spec -> 'fallback', 'null'), spec ->> 'host', coalesce(spec ->> 'dependency', spec ->> 'host'),
        bulk, nullif(spec -> 'triggerOptions', 'null'), nullif(spec -> 'plain', 'null'),
        (select concurrency_key from intake.items where id = item_id), parent_id, child_key, child_policy,
        predecessor_id, requeued_from, not bulk and parent_id is null, intake.now(), intake.now()
      from jsonb_to_recordset(new_steps) as (spec jsonb, item_id text, role text, bulk boolean, info jsonb, memo jsonb,
        parent_id uuid, child_key text, child_policy text, predecessor_id uuid, requeued_from uuid)
      returning steps)
    select array_agg(steps), bool_and((steps).released) into created, are_released from inserted;

    if created is not null then
      perform intake.record_events(created, 'enqueued'),
        intake.follow_up(case when are_released then '"claim own steps"' else '{"claimWork": true}' end::jsonb);
    end if;
    return created;
  end $$;

  create or replace function intake.create_step(place jsonb, spec jsonb) returns intake.steps language sql as $$
    select (intake.create_steps(jsonb_build_array(place || jsonb_build_object('spec', spec))))[1]
  $$;

  -- The place of a step, for its successor or its fallback.
  create or replace function intake.place_after(step intake.steps) returns jsonb language sql stable as $$
    select jsonb_build_object('item_id', step.item_id, 'role', step.role, 'bulk', step.bulk, 'info', step.info,
      'parent_id', step.parent_id, 'child_key', step.child_key, 'child_policy', step.child_policy, 'predecessor_id', step.id)
  $$;

  -- The place of a root step that follows no other.
  create or replace function intake.place_in(item intake.items, role text, bulk boolean) returns jsonb language sql stable as $$
    select jsonb_build_object('item_id', item.id, 'role', role, 'bulk', bulk, 'info', item.info)
  $$;`;
