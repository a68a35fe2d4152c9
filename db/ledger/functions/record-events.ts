export const recordEvents = /* sql */ `
  -- Writes one event for each step, and a delivery of it for each observer that must hear of it.
  -- The details are the event's own fields: attempt, durationMs, reason, message, disposition and error.
  create or replace function intake.record_events(subjects intake.steps[], event_type text, details jsonb default '{}')
  returns void language plpgsql as $$
  declare
    made intake.events[];
    observer text;
  begin
    with inserted as (
      insert into intake.events (id, at, type, item_id, owner, host, info, step_id, task, run_id,
        attempt, duration_ms, reason, message, disposition, error)
      select gen_random_uuid(), intake.now(), event_type, step.item_id, item.owner, coalesce(step.host, item.host),
        step.info, step.id, step.task, step.run_id, (details ->> 'attempt')::int, (details ->> 'durationMs')::int,
        details ->> 'reason', details ->> 'message', details -> 'disposition', details -> 'error'
      from unnest(subjects) step, lateral (select owner, host from intake.items where id = step.item_id offset 0) item
      returning events)
    select array_agg(events) into made from inserted;

    if event_type = 'warning' then
      perform intake.follow_up(jsonb_build_object('warning', intake.event_json(event))) from unnest(made) event;
    end if;
    -- No observer has a handler for these.
    if event_type in ('started', 'dropped', 'warning') then return; end if;
    for observer in select distinct name from intake.observers where event_types ? event_type loop
      insert into intake.deliveries (observer, event, due_at)
      select observer, intake.event_json(event), intake.now()
      from (select unnest(made) as event, unnest(subjects) as step) pairs
      where coalesce(intake.chosen_observers(step) ? observer, true) and exists (
        select from intake.observers
        where name = observer and event_types ? event_type and coalesce(task, (step).task) = (step).task);
      if found then perform intake.follow_up(jsonb_build_object('observer', observer)); end if;
    end loop;
  end $$;

  create or replace function intake.iso(moment timestamptz) returns text language sql stable as $$
    select to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
  $$;

  -- An event as observers get it.
  create or replace function intake.event_json(event intake.events) returns jsonb language sql stable as $$
    select jsonb_strip_nulls(jsonb_build_object(
      'id', event.id, 'at', intake.iso(event.at), 'type', event.type, 'itemId', event.item_id, 'owner', event.owner,
      'host', event.host, 'info', event.info, 'stepId', event.step_id, 'task', event.task, 'runId', event.run_id,
      'attempt', event.attempt, 'durationMs', event.duration_ms, 'reason', event.reason, 'message', event.message,
      'disposition', event.disposition, 'error', event.error))
  $$;

  -- The number and duration of the attempt that ends now. The duration's column would overflow after 25 days.
  create or replace function intake.end_of_attempt(step intake.steps) returns jsonb language sql stable as $$
    select case when step.started_at is null then '{}' else jsonb_build_object('attempt', step.attempts,
      'durationMs', least(extract(epoch from intake.now() - step.started_at) * 1000, 2147483647)::int) end
  $$;`;
