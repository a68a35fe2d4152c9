// Keeps a row of the application's own table true. `../mirror.ts` installs the Postgres triggers that call these.
import type { Transition } from "../transition.js";

/** What the application's table may raise. A lost connection or a lock timeout is not among them, and is retried. */
const REFUSALS =
  "data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation or plpgsql_error";

export const mirrors = /* sql */ `
  -- A mirror's definition is the argument of its trigger, so the two are installed and dropped together.
  create or replace function intake.mirrors() returns setof jsonb language plpgsql stable as $$
  begin
    return query select convert_from(rtrim(tgargs, decode('00', 'hex')), 'UTF8')::jsonb from pg_trigger
    where tgrelid = 'intake.items'::regclass and tgfoid = 'intake.mirror_item'::regproc;
  end $$;

  -- The row that the mirror has for an item, or null. An id that is no value of the key's type has none.
  create or replace function intake.row_of(mirror jsonb, item_id text) returns jsonb language plpgsql as $$
  declare
    own_row jsonb;
  begin
    if not starts_with(item_id, mirror ->> 'idPrefix') then return null; end if;
    execute format('select jsonb_build_object(%s) from %s where %I = %L',
      (select string_agg(format('%L, %I', name, name), ', ') from jsonb_array_elements_text(mirror -> 'reads') name),
      mirror ->> 'table', mirror ->> 'id', substr(item_id, length(mirror ->> 'idPrefix') + 1)) into own_row;
    return own_row;
  exception when data_exception then
    return null;
  end $$;

  -- Gives the row the item's status, with as much of its failure as the columns take. Returns why even the status was refused.
  create or replace function intake.write_row(mirror jsonb, item intake.items) returns text language plpgsql as $$
  declare
    reason text := format(', %I = %L', coalesce(mirror ->> 'reason', ''), coalesce(mirror -> 'reasons' ->> item.failure_reason, item.failure_reason));
    unknown text := format(', %I = %L', coalesce(mirror ->> 'reason', ''), coalesce(mirror -> 'reasons' ->> 'unknown', 'unknown'));
    message text := case when mirror ? 'failure' then format(', %I = %L', mirror ->> 'failure', item.failure_message) else '' end;
    extra text;
    problem text;
  begin
    if not mirror ? 'reason' then reason := ''; end if;
    if not mirror ? 'reason' or item.status <> 'failed' then unknown := reason; end if;
    foreach extra in array array[reason || message, unknown || message, reason, unknown, message, ''] loop
      begin
        execute format('update %s set %I = %L %s where %I = %L', mirror ->> 'table', mirror ->> 'status',
          mirror -> 'values' ->> item.status, extra, mirror ->> 'id', substr(item.id, length(mirror ->> 'idPrefix') + 1));
        return null;
      exception when ${REFUSALS} then
        problem := sqlerrm;
      end;
    end loop;
    return problem;
  end $$;

  -- Runs when an item is made, changes its status or is deleted. Whatever the table refuses, the transition goes on.
  create or replace function intake.mirror_item() returns trigger language plpgsql set search_path from current as $$
  declare
    mirror jsonb := tg_argv[0];
    item intake.items := coalesce(new, old);
    own_row jsonb;
    problem text;
  begin
    if not mirror -> 'startsAt' ? coalesce(item.began_at, item.first_step ->> 'task') then return null; end if;
    if tg_op = 'DELETE' then
      if item.status <> 'processing' then return null; end if;
      item.status := 'failed';
      item.failure_reason := 'cancelled';
      item.failure_message := 'Processing was cancelled.';
    end if;

    begin
      own_row := intake.row_of(mirror, item.id);
    exception when ${REFUSALS} then
      problem := sqlerrm;
    end;
    if own_row is null and problem is null and item.mirror_problem is null then return null; end if;
    if own_row is not null and (new.status <> old.status or own_row ->> (mirror ->> 'status') is distinct from mirror -> 'values' ->> item.status) then
      problem := intake.write_row(mirror, item);
    end if;
    item.title := coalesce(left(own_row ->> (mirror ->> 'title'), 1000), item.title);
    update intake.items set mirror_problem = problem, title = item.title
    where id = item.id and (mirror_problem, title) is distinct from (problem, item.title);
    return null;
  end $$;

  -- Runs as the application commits a new row, whose item may have ended while the row could not be seen.
  -- It runs as Intake's role, so that every role can still insert, and leaves to the sweep whatever it cannot do.
  create or replace function intake.mirror_new_row() returns trigger language plpgsql security definer set search_path from current as $$
  begin
    update intake.items set status = status where id = tg_argv[1] || (to_jsonb(new) ->> tg_argv[0]);
    return null;
  exception when others then
    return null;
  end $$;
  revoke execute on function intake.mirror_new_row from public;

  -- Makes an item of a row that has none, if the row has one of these statuses. One that says processing has stalled.
  -- The caller gives the item's id, and may give a step and an owner for a row that names none.
  create or replace function intake.adopt_row(given jsonb, statuses text[]) returns void language plpgsql as $$
  declare
    item_id text := given ->> 'id';
    step jsonb := nullif(given -> 'step', 'null');
    mirror jsonb;
    own_row jsonb;
    row_status text;
    spec jsonb;
    cause jsonb;
    failed intake.steps;
  begin
    for mirror in select intake.mirrors() loop
      exit when exists (select from intake.items where id = item_id);
      continue when not mirror -> 'startsAt' ? (step ->> 'task');
      begin
        own_row := intake.row_of(mirror, item_id);
      exception when ${REFUSALS} then
        continue;
      end;
      select key into row_status from jsonb_each_text(mirror -> 'values') where value = own_row ->> (mirror ->> 'status');
      select mirror -> 'firstStep' || jsonb_build_object('input', jsonb_object_agg(key, own_row -> value))
      into spec from jsonb_each_text(mirror -> 'payload');
      spec := coalesce(spec, step);
      continue when spec is null or (row_status = any (statuses)) is not true;

      cause := case row_status
        when 'processing' then '{"reason": "stalled", "message": "It was left unfinished, and no run is working on it."}'
        when 'failed' then jsonb_build_object(
          'reason', coalesce(substring(lower(own_row ->> (mirror ->> 'reason')) from '^[a-z][a-z0-9_]{0,63}$'), 'unknown'),
          'message', coalesce(left(own_row ->> (mirror ->> 'failure'), 1000), 'It failed before its history was kept.')) end;
      insert into intake.items (id, owner, status, failure_reason, failure_message, first_step, concurrency_key, info, created_at, status_changed_at)
      values (item_id, coalesce(own_row ->> (mirror ->> 'owner'), given ->> 'owner', 'default'),
        case when cause is null then 'completed' else 'failed' end,
        cause ->> 'reason', cause ->> 'message', intake.to_remember(spec), own_row ->> (mirror ->> 'concurrencyKey'), '{}', intake.now(), intake.now())
      on conflict do nothing;
      exit when not found or cause is null;

      insert into intake.steps (id, item_id, task, role, state, input, info, policy, plain, bulk, released, dispatch_at,
        failure_reason, failure_message, created_at, closed_at)
      values (gen_random_uuid(), item_id, spec ->> 'task', 'foreground', 'failed', intake.to_remember(spec) -> 'input', '{}', spec -> 'policy',
        spec -> 'plain', false, true, intake.now(), cause ->> 'reason', cause ->> 'message', intake.now(), intake.now())
      returning * into failed;
      if row_status = 'processing' then
        perform intake.record_events(array[failed], 'failed', cause || '{"disposition": {"type": "dead_lettered", "reason": "run_died"}}'),
          intake.record_events(array[failed], 'item_failed', cause);
      end if;
    end loop;
  end $$;

  -- lock_item, for an action that a row from before the ledger is open to as well.
  create or replace function intake.lock_or_adopt(args jsonb, statuses text[]) returns intake.items language plpgsql as $$
  begin
    perform intake.adopt_row(jsonb_build_object('id', args -> 'itemId', 'step', args -> 'step'), statuses);
    return intake.lock_item(args);
  end $$;`;

export const MIRROR_BATCH = 200;

/** Mends the rows that say `processing` untruly, or that refused their status. Returns how many it reaped. */
export const checkMirrors: Transition<null, number> = {
  name: "check_mirrors",
  sql: /* sql */ `
  create or replace function intake.check_mirrors(args jsonb) returns integer language plpgsql as $$
  declare
    mirror jsonb;
    behind text[] := array(select id from intake.items where mirror_problem is not null);
    stalled text[] := '{}';
  begin
    for mirror in select intake.mirrors() loop
      begin
        execute format(
          'select $1 || array_agg(id) filter (where status <> ''processing''), $2 || array_agg(id) filter (where status is null and is_old)
          from (select %L || %I as id, %s as is_old from %s where %I = %L) own left join intake.items using (id)',
          mirror ->> 'idPrefix', mirror ->> 'id',
          case when mirror ? 'since' then format('%I < now() - %L::interval', mirror ->> 'since', mirror ->> 'stalledAfter') else 'false' end,
          mirror ->> 'table', mirror ->> 'status', mirror -> 'values' ->> 'processing')
        into behind, stalled using behind, stalled;
      exception when ${REFUSALS} then
        continue;
      end;
    end loop;

    behind := intake.lock_items(jsonb_build_object('itemIds', behind));
    update intake.items set status = status where id = any (behind);
    stalled := stalled[:${MIRROR_BATCH}];
    perform intake.adopt_row(jsonb_build_object('id', id), '{processing}') from unnest(stalled) id;
    return (select count(*) from intake.items where id = any (stalled));
  end $$;`,
};
