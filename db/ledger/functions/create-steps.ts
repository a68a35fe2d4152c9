// How steps come to be, and where they then wait. The ledger is the outbox: they reach the engine after the commit.
import { HAS_RUN } from "../step.js";

export const createSteps = /* sql */ `
  -- A step that is yet to be created: its spec, and its place among its item's steps.
  create function intake.plan_step(
    spec jsonb, item_id text, role text, bulk boolean, info jsonb, memo jsonb default null,
    parent_id uuid default null, child_key text default null, child_policy text default null,
    predecessor_id uuid default null, requeued_from uuid default null)
  returns intake.new_step language sql immutable as $$
    select row(spec, item_id, role, bulk, info, memo, parent_id, child_key, child_policy, predecessor_id, requeued_from)::intake.new_step
  $$;

  -- The plan of a step's successor or fallback.
  create function intake.plan_after(step intake.steps, spec jsonb) returns intake.new_step language sql immutable as $$
    select intake.plan_step(spec, step.item_id, step.role, step.bulk, step.info,
      parent_id => step.parent_id, child_key => step.child_key, child_policy => step.child_policy, predecessor_id => step.id)
  $$;

  create function intake.create_steps(variadic plans intake.new_step[]) returns intake.steps[] language plpgsql as $$
  declare
    created intake.steps[];
    -- The steps of one batch get ids that begin alike, so that they share a few pages of the primary key.
    prefix text := left(gen_random_uuid()::text, 4);
  begin
    with inserted as (
      insert into intake.steps (id, item_id, task, role, input, memo, info, policy, fallback, host, dependency, bulk,
        trigger_options, plain, parent_id, child_key, child_policy, predecessor_id, requeued_from, created_at,
        next_run_at, line, settings)
      select overlay(gen_random_uuid()::text placing prefix from 1)::uuid,
        item_id, task, role, input, memo, plan.info || coalesce(spec.info, '{}'), policy, fallback, host,
        coalesce(dependency, host), bulk, "triggerOptions" - 'delay', plain, parent_id, child_key, child_policy,
        predecessor_id, requeued_from, intake.now(),
        intake.end_of_delay("triggerOptions" ->> 'delay'), line, case when line is null then intake.settings_for(task) end
      from unnest(plans) plan,
        jsonb_to_record(plan.spec) as spec (task text, input jsonb, policy jsonb, host text, dependency text, info jsonb,
          fallback jsonb, "triggerOptions" jsonb, plain jsonb),
        intake.line_for((select owner from intake.items where id = item_id), task, bulk, parent_id, coalesce(dependency, host), host) line
      returning steps)
    select array(select steps from inserted) into created;

    -- An application's transaction whose snapshot is from before this cannot see a new child. It now fails to lock the parent.
    update intake.steps set replaced = replaced where id = any (array(select parent_id from unnest(created) where predecessor_id is null));
    perform intake.enqueue(created), intake.record_events(created, 'enqueued');
    return created;
  end $$;

  -- A delay is a duration such as "1h30m", or a time. As on Trigger.dev, one that is neither is no delay.
  create function intake.end_of_delay(delay text) returns timestamptz language plpgsql stable strict as $$
  begin
    if delay !~ '^(\\d+(w|d|hr|h|m|s))+$' then return delay::timestamptz; end if;
    return intake.now() + (
      select sum(part[1]::float8 * case part[2] when 'w' then 604800 when 'd' then 86400 when 'h' then 3600 when 'm' then 60 else 1 end)
      from regexp_matches(delay, '(\\d+)([wdhms])', 'g') part) * interval '1 second';
  exception when data_exception then
    return null;
  end $$;

  -- The line in which a pending step waits. It is null for a user's own root step, which needs none unless it is paused.
  -- The hash is cut to the 53 bits that a JavaScript number holds.
  -- As one expression, with the owner given, it becomes part of its caller's statement and costs an import no call a row.
  create function intake.line_for(owner text, task text, bulk boolean, parent_id uuid, dependency text, host text)
  returns bigint language sql stable as $$
    select case when bulk or parent_id is not null or intake.is_paused(task)
      then hashtextextended(jsonb_build_array(task, bulk, parent_id is null, owner, dependency, host is null)::text, 0) >> 11 end
  $$;

  -- Sends pending steps on their way: one that has a line joins it, and any other gets its dispatch at once.
  create function intake.enqueue(pending intake.steps[]) returns void language plpgsql as $$
  begin
    with joined as (
      insert into intake.line_changes (line) select line from unnest(pending) where line is not null group by line order by min(seq))
    insert into intake.dispatches (step_id, created_at, ready_at, due_at)
    select id, intake.now(), greatest(next_run_at, intake.now()), intake.now() from unnest(pending) where line is null;
  end $$;

  -- The opposite, for steps as they were before they closed or were sent back. Each leaves its line, or else loses its
  -- dispatch and with it any place in the window. A run that did not ask for that is to be cancelled.
  create function intake.dequeue(leaving intake.steps[], cancel_runs boolean) returns void language plpgsql as $$
  begin
    with ended as (delete from intake.dispatches where step_id = any (array(select id from unnest(leaving))) returning line)
    insert into intake.line_changes (line)
    select line from (select line from ended union select line from unnest(leaving)) changed where line is not null;
    if not cancel_runs then return; end if;
    insert into intake.cancellations (run_id, due_at)
    select run_id, intake.now() from unnest(leaving) where ${HAS_RUN} on conflict do nothing;
  end $$;

  -- Makes an open step pending again, to get a new dispatch. Whatever run it had can no longer take it.
  -- Its attempts and its time are stored as the caller has left them.
  create function intake.send_back(step intake.steps) returns void language plpgsql as $$
  begin
    perform intake.dequeue(array[step], cancel_runs => false);
    step.line := intake.line_for(
      (select owner from intake.items where id = step.item_id), step.task, step.bulk, step.parent_id, step.dependency, step.host);
    update intake.steps set state = 'pending', run_id = null, line = step.line, attempts = step.attempts,
      next_run_at = step.next_run_at, settings = case when step.line is null then intake.settings_for(task) else settings end
    where id = step.id;
    perform intake.enqueue(array[step]);
  end $$;`;
