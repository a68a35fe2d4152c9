// Keeps a row of the application's own table true. `../mirror.ts` installs the Postgres triggers that call these.
import type { Transition } from "../transition.js";
import { CANCELLED } from "./cancel-item.js";

/** What the application's table may raise. A lost connection or a lock timeout is not among them, and is retried. */
const REFUSALS =
  "data_exception or integrity_constraint_violation or syntax_error_or_access_rule_violation or plpgsql_error";

/** The condition that the variable `mirror` is one for the variable `item`. */
export const FOLLOWS_ITEM = "(mirror -> 'startsAt' ? coalesce(item.began_at, item.first_step ->> 'task')) is not false";

/** The same in a trigger on the application's table, which must then be the mirror's. */
const IS_ITS_ROW = `${FOLLOWS_ITEM}
  and mirror ->> 'idPrefix' = tg_argv[1] and (mirror ->> 'table')::regclass in (tg_relid, pg_partition_root(tg_relid))`;

/** How long a row may say `processing` with its item at rest: the time between an application's claim and its trigger. */
const CLAIM_LASTS = "interval '5 minutes'";

/** The condition that row-level security may hide rows of this table from the present role. */
export const mayHideRows = (table: string) => `row_security_active(${table}) and not exists (
  select from pg_policy where polrelid = ${table} and polpermissive and polcmd in ('*', 'r') and pg_get_expr(polqual, polrelid) = 'true'
    and exists (select from unnest(polroles) role where role = 0 or pg_has_role(role, 'usage')))`;

export const mirrors = /* sql */ `
  -- A mirror's definition is the argument of its trigger, so the two are installed and dropped together.
  create function intake.mirrors() returns setof jsonb language plpgsql stable as $$
  begin
    return query select convert_from(rtrim(tgargs, decode('00', 'hex')), 'UTF8')::jsonb from pg_trigger
    where tgrelid = 'intake.items'::regclass and tgfoid = 'intake.mirror_item'::regproc;
  end $$;

  -- Locks the row that the mirror has for an item, and gives its columns and its status in the ledger's words; or else
  -- why it could not be read. An id that is no value of the key's type has no row.
  create function intake.row_of(mirror jsonb, item_id text, out columns jsonb, out status text, out problem text) language plpgsql as $$
  declare
    own_table regclass;
  begin
    if not starts_with(item_id, mirror ->> 'idPrefix') then return; end if;
    own_table := mirror ->> 'table';
    execute format('select jsonb_build_object(%s) from %s where %I = %L for no key update',
      (select string_agg(format('%L, %I', name, name), ', ') from jsonb_array_elements_text(mirror -> 'reads') name),
      own_table, mirror ->> 'id', substr(item_id, length(mirror ->> 'idPrefix') + 1)) into columns;
    select key into status from jsonb_each_text(mirror -> 'values') where value = columns ->> (mirror ->> 'status');
    if columns is null and ${mayHideRows("own_table")} then
      problem := format('row-level security may be hiding it from the role %s', current_user);
    end if;
  exception
    when data_exception then return;
    when ${REFUSALS} then problem := sqlerrm;
  end $$;

  -- Gives the row the item's status, with as much of its failure as the columns take. Returns why even the status was refused.
  create function intake.write_row(mirror jsonb, item intake.items) returns text language plpgsql as $$
  declare
    reason text := format(', %I = %L', coalesce(mirror ->> 'reason', ''), coalesce(mirror -> 'reasons' ->> item.failure_reason, item.failure_reason));
    unknown text := format(', %I = %L', coalesce(mirror ->> 'reason', ''), coalesce(mirror -> 'reasons' ->> 'unknown', 'unknown'));
    message text := case when mirror ? 'failure' then format(', %I = %L', mirror ->> 'failure', item.failure_message) else '' end;
    extra text;
    written integer;
    problem text;
  begin
    if not mirror ? 'reason' then reason := ''; end if;
    if not mirror ? 'reason' or item.status <> 'failed' then unknown := reason; end if;
    foreach extra in array array[reason || message, unknown || message, reason, unknown, message, ''] loop
      begin
        execute format('update %s set %I = %L %s where %I = %L', mirror ->> 'table', mirror ->> 'status',
          mirror -> 'values' ->> item.status, extra, mirror ->> 'id', substr(item.id, length(mirror ->> 'idPrefix') + 1));
        get diagnostics written = row_count;
        return case when written = 0 then 'a policy or a trigger of the table kept it from being changed' end;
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
    own record;
  begin
    if not ${FOLLOWS_ITEM} then return null; end if;
    if tg_op = 'DELETE' then
      if item.status <> 'processing' then return null; end if;
      item.status := 'failed';
      item.failure_reason := '${CANCELLED.reason}';
      item.failure_message := '${CANCELLED.message}';
    end if;

    select * into own from intake.row_of(mirror, item.id);
    if own.columns is null and own.problem is null and item.mirror_problem is null then return null; end if;
    if own.columns is not null and (new.status <> old.status or own.status is distinct from item.status) then
      own.problem := intake.write_row(mirror, item);
    end if;
    item.title := coalesce(left(own.columns ->> (mirror ->> 'title'), 1000), item.title);
    update intake.items set mirror_problem = own.problem, title = item.title
    where id = item.id and (mirror_problem, title) is distinct from (own.problem, item.title);
    return null;
  end $$;

  -- Runs as the application commits a row that it has added, deleted, or given another status, and before it truncates
  -- the table. Its arguments are the key's column and the prefix of ids. It runs as Intake's role, so that every role can
  -- still write to the table, and it never fails the application's transaction.
  create or replace function intake.mirror_row() returns trigger language plpgsql security definer set search_path from current as $$
  declare
    row_id text;
    row_ids text[];
    item intake.items;
  begin
    if tg_op = 'TRUNCATE' then
      -- The next sweep deletes the items of those rows that have not been loaded again.
      execute format('select array_agg($1 || %I) from %s', tg_argv[0], tg_relid::regclass) into row_ids using tg_argv[1];
      for item in select * from intake.items where id = any (row_ids) loop
        insert into intake.doubtful_rows (item_id, is_deleted, due_at)
        select item.id, true, intake.read_clock() from intake.mirrors() mirror where ${IS_ITS_ROW} limit 1
        on conflict (item_id) do update set due_at = excluded.due_at, is_deleted = true;
      end loop;
      return null;
    end if;

    execute format('select $1 || ($2).%I', tg_argv[0]) into row_id using coalesce(tg_argv[1], ''), coalesce(new, old);
    if tg_op = 'INSERT' then
      -- Its item may have ended while the row could not be seen.
      update intake.items set status = status where id = row_id;
      if found then return null; end if;
    end if;
    select * into item from intake.items where id = row_id;

    if tg_op = 'DELETE' then
      perform from intake.mirrors() mirror where item.id is not null and ${IS_ITS_ROW};
      if found then perform intake.follow_deleted_row(item, spares_all => false); end if;
    elsif item.status is distinct from 'processing' then
      insert into intake.doubtful_rows (item_id, due_at)
      select row_id, intake.read_clock() + case when tg_op = 'INSERT' then '0' else ${CLAIM_LASTS} end
      where exists (select from intake.mirrors() mirror, intake.row_of(mirror, row_id) own where own.status = 'processing')
      on conflict (item_id) do update set due_at = excluded.due_at, is_deleted = false;
    end if;
    return null;
  exception when others then
    raise warning 'Intake could not follow a change to %: %', tg_table_name, sqlerrm;
    return null;
  end $$;
  revoke execute on function intake.mirror_row from public;

  -- Deletes an item whose row is gone, since it holds a copy of the row's payload. It stays if the row is back, or if
  -- another table has one for it. Work that was triggered along with the deletion, such as a clean-up, is done first:
  -- that is any open step which is no older than this transaction, and from then on any at all.
  create function intake.follow_deleted_row(item intake.items, spares_all boolean) returns void language plpgsql as $$
  begin
    perform from intake.mirrors() mirror, intake.row_of(mirror, item.id) own
    where ${FOLLOWS_ITEM} and (own.columns is not null or own.problem is not null);
    if found then return; end if;
    perform intake.lock_item(item.id, with_row => false);
    perform from intake.steps where item_id = item.id and closed_at is null and (spares_all or (state = 'pending' and age(xmin) <= 0));
    if not found then perform intake.delete_items(array[item.id]); return; end if;
    insert into intake.doubtful_rows (item_id, is_deleted, due_at) values (item.id, true, intake.now() + ${CLAIM_LASTS})
    on conflict (item_id) do update set due_at = excluded.due_at, is_deleted = true;
  end $$;

  -- Makes an item of a row that has none, if the row has one of these statuses. One that says processing must have
  -- stalled; if it has yet to, this returns when it will. The step and the owner are for a row that names none.
  create function intake.adopt_row(item_id text, statuses text[], step jsonb default null, owner text default null)
  returns timestamptz language plpgsql as $$
  #variable_conflict use_variable
  declare
    mirror jsonb;
    own record;
    kind jsonb;
    spec jsonb;
    stalls_at timestamptz;
    cause intake.cause;
    failed intake.steps;
  begin
    for mirror in select intake.mirrors() loop
      select * into own from intake.row_of(mirror, item_id);
      exit when exists (select from intake.items where id = item_id);
      continue when not mirror -> 'startsAt' ? (step ->> 'task') or (own.status = any (statuses)) is not true;

      -- A mirror with one kind of row has that kind's keys as its own.
      select value into kind from jsonb_array_elements(coalesce(mirror -> 'kinds', jsonb_build_array(mirror))) with ordinality
      where not exists (select from jsonb_each_text(value -> 'where') wanted where wanted.value is distinct from own.columns ->> wanted.key)
      order by ordinality limit 1;
      -- JavaScript would round a 64-bit number, so one that it cannot hold becomes text.
      select kind -> 'firstStep' || jsonb_build_object('input', jsonb_object_agg(key, case
        when jsonb_typeof(cell) <> 'number' then cell when abs(cell::numeric) < 2 ^ 53 then cell else to_jsonb(cell::text) end))
      into spec from jsonb_each_text(kind -> 'payload'), lateral (select own.columns -> value) cells (cell);
      spec := coalesce(spec, step);
      continue when spec is null;

      if own.status = 'processing' then
        stalls_at := (own.columns ->> (kind ->> 'since'))::timestamptz + (kind ->> 'stalledAfter')::interval;
        if (stalls_at <= intake.now()) is not true then return stalls_at; end if;
        cause := row('stalled', 'It was left unfinished, and no run is working on it.', null, null);
      elsif own.status = 'failed' then
        cause := row(coalesce(substring(lower(own.columns ->> (mirror ->> 'reason')) from '^[a-z][a-z0-9_]{0,63}$'), 'unknown'),
          coalesce(left(own.columns ->> (mirror ->> 'failure'), 1000), 'It failed before its history was kept.'), null, null);
      end if;
      insert into intake.items (id, owner, status, failure_reason, failure_message, first_step, concurrency_key, info, created_at, status_changed_at)
      values (item_id, coalesce(own.columns ->> (kind ->> 'owner'), owner, 'default'),
        case own.status when 'completed' then 'completed' else 'failed' end, cause.reason, cause.message,
        intake.to_remember(spec), own.columns ->> (kind ->> 'concurrencyKey'), '{}', intake.now(), intake.now())
      on conflict do nothing;
      exit when not found or own.status = 'completed';

      insert into intake.steps (id, item_id, task, role, state, input, info, policy, plain, bulk, failure_reason, failure_message, created_at, closed_at)
      values (gen_random_uuid(), item_id, spec ->> 'task', 'foreground', 'failed', intake.to_remember(spec) -> 'input', '{}', spec -> 'policy',
        spec -> 'plain', false, cause.reason, cause.message, intake.now(), intake.now())
      returning * into failed;
      if own.status = 'processing' then
        perform intake.record_events(array[failed], 'failed', cause, '{"type": "dead_lettered", "reason": "run_died"}'),
          intake.record_events(array[failed], 'item_failed', cause);
      end if;
    end loop;
    return null;
  end $$;`;

export const MIRROR_BATCH = 200;

/**
 * Mends a batch of the rows that say `processing` untruly, and with `everyProblem` those that refused their status.
 * Only a table that could not be given its trigger is searched for them, unless `onlySearch` asks for that alone.
 */
export const checkMirrors: Transition<
  { everyProblem?: boolean; onlySearch?: boolean },
  { checked: number; reaped: number }
> = {
  name: "check_mirrors",
  sql: /* sql */ `
  create function intake.check_mirrors(every_problem boolean, only_search boolean) returns jsonb language plpgsql as $$
  declare
    mirror jsonb;
    due text[];
    known text[];
    deleted text[];
    strays text[];
  begin
    for mirror in select * from intake.mirrors() one where only_search or not one ? 'isWatched' loop
      begin
        execute format(
          'insert into intake.doubtful_rows (item_id, due_at)
          select id, $1 + case when status is null then ''0'' else $2 end
          from (select %L || %I as id from %s where %I = %L) own left join intake.items using (id)
          where status is distinct from ''processing'' on conflict do nothing',
          mirror ->> 'idPrefix', mirror ->> 'id', mirror ->> 'table', mirror ->> 'status', mirror -> 'values' ->> 'processing')
        using intake.now(), ${CLAIM_LASTS};
      exception when ${REFUSALS} then
        continue;
      end;
    end loop;
    if only_search then return '{"checked": 0, "reaped": 0}'; end if;

    due := array(select item_id from intake.doubtful_rows where due_at <= intake.now() order by due_at limit ${MIRROR_BATCH});
    known := intake.lock_items(due || array(select id from intake.items where mirror_problem is not null and every_problem));
    -- A row may have been claimed again while this waited for it.
    with taken as (delete from intake.doubtful_rows where item_id = any (due) and due_at <= intake.now() returning *)
    select array(select item_id from taken), array(select item_id from taken where is_deleted) into due, deleted;
    perform intake.follow_deleted_row(items, spares_all => true) from intake.items where id = any (deleted);
    update intake.items set status = status where id = any (known) and (id = any (due) or mirror_problem is not null);

    strays := array(select unnest(due) except select unnest(known));
    insert into intake.doubtful_rows (item_id, due_at)
    select id, stalls_at from unnest(strays) id, intake.adopt_row(id, '{processing}') stalls_at where stalls_at is not null;
    return jsonb_build_object('checked', cardinality(due), 'reaped', (select count(*) from intake.items where id = any (strays)));
  end $$;`,
};
