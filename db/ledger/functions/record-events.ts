export const recordEvents = /* sql */ `
  -- Writes one event for each step, and a delivery of it for each observer that must hear of it. A step is given as it
  -- was before the change. A warning names the step's attempt only if that attempt ends with it.
  create function intake.record_events(
    subjects intake.steps[], event_type text, cause intake.cause default null, disposition jsonb default null,
    ends_attempt boolean default false)
  returns void language plpgsql as $$
  declare
    is_outcome boolean := event_type in ('succeeded', 'retry_scheduled', 'failed');
    made intake.events[];
    observer text;
  begin
    with inserted as (
      insert into intake.events (id, at, type, item_id, owner, host, info, step_id, task, run_id,
        attempt, duration_ms, reason, message, disposition, error)
      select gen_random_uuid(), intake.now(), event_type, step.item_id, item.owner, coalesce(step.host, item.host),
        step.info, step.id, step.task, step.run_id,
        case when is_outcome or event_type = 'started' or (ends_attempt and step.state = 'running') then nullif(step.attempts, 0) end,
        -- The column would overflow after 25 days.
        case when is_outcome and step.started_at is not null and (step.state = 'running' or event_type = 'succeeded')
          then least(extract(epoch from intake.now() - step.started_at) * 1000, 2147483647)::int end,
        cause.reason, cause.message, disposition, cause.error
      from unnest(subjects) step, lateral (select owner, host from intake.items where id = step.item_id offset 0) item
      returning events)
    select array_agg(events) into made from inserted;

    -- No observer has a handler for these.
    if event_type in ('started', 'dropped', 'warning') then return; end if;
    for observer in select distinct name from intake.observers where event_types ? event_type loop
      insert into intake.deliveries (observer, event, due_at)
      select observer, jsonb_strip_nulls(jsonb_build_object(
          'id', event.id, 'at', intake.iso(event.at), 'type', event.type, 'itemId', event.item_id, 'owner', event.owner,
          'host', event.host, 'info', event.info, 'stepId', event.step_id, 'task', event.task, 'runId', event.run_id,
          'attempt', event.attempt, 'durationMs', event.duration_ms, 'reason', event.reason, 'message', event.message,
          'disposition', event.disposition, 'error', event.error)),
        intake.now()
      from (select unnest(made) as one, unnest(subjects) as step) pairs,
        lateral (select (one).*) event,
        lateral (select coalesce((step).settings, intake.settings_for((step).task)) as stamp offset 0) settings
      -- The settings, or else the step's policy, may name the only observers that hear of it.
      where coalesce(case 'array'
          when jsonb_typeof(stamp -> 'values' -> 'observers') then stamp -> 'values' -> 'observers'
          when jsonb_typeof(stamp -> 'all' -> 'observers') then stamp -> 'all' -> 'observers'
          else (step).policy -> 'observers' end ? observer, true)
        and exists (
          select from intake.observers where name = observer and event_types ? event_type and coalesce(task, event.task) = event.task);
    end loop;
  end $$;

  create function intake.iso(moment timestamptz) returns text language sql stable as $$
    select to_char(moment at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
  $$;`;
