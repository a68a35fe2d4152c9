// Bulk steps and children reach the engine through a bounded window. This decides who enters it.
import { LOCKS } from "../../connection/pool.js";
import { EVERY_HOST } from "../breaker.js";
import { IN_LINE_SINCE } from "../step.js";
import type { Transition } from "../transition.js";
import type { ActionOutcome, ItemAction } from "./requeue-steps.js";

/**
 * Bulk steps of one task in the window. The children of users' own actions have as many places again, so that they never
 * wait for bulk work. Each task has its own queue on Trigger.dev, which holds 500 runs in dev.
 */
export const WINDOW_PER_TASK = 100;
/** Steps on one host in the window, and so requests to it at a time. It also keeps a slow host from filling it. */
export const WINDOW_PER_HOST = 2;
/**
 * A claim passes over each open line of a host that is busy, and every owner has a line of their own. So only this many
 * of a task's are open at one dependency, and the others wait for one of them to have had its turn.
 */
export const OPEN_PER_DEPENDENCY = 16;
/** The most lines that one claim brings up to date. */
const REFRESH_SIZE = 1000;

export const lines = /* sql */ `
  -- Works out these lines' rows from their steps: which is first, and when it may go.
  create function intake.refresh_lines(ids bigint[]) returns void language plpgsql as $$
  declare
    now timestamptz := intake.now();
    emptied bigint[];
  begin
    -- A line with a dependency stays closed here. Each new first step puts it behind the others that are due there.
    with heads as (
      select wanted as line, step.* from unnest(ids) wanted left join lateral (
        select seq, item_id, task, bulk, parent_id, dependency, host, case when next_run_at > now then next_run_at end as due_at
        from intake.steps where line = wanted order by ${IN_LINE_SINCE}, seq limit 1) step on true),
    stored as (
      insert into intake.lines (id, task, lane, owner, dependency, on_host, needs_connection, head, due_since, opens_at)
      select line, task, case when bulk then 'bulk' when parent_id is null then 'user' else 'child' end,
        (select owner from intake.items where id = item_id), dependency, host is not null, bulk and host is not null, seq,
        case when due_at is null then now end, coalesce(due_at, case when dependency is not null then 'infinity'::timestamptz end)
      from heads where seq is not null
      on conflict (id) do update set head = excluded.head, due_since = excluded.due_since, opens_at = excluded.opens_at
      where lines.head is distinct from excluded.head or lines.opens_at <= now)
    select array(select line from heads where seq is null) into emptied;
    update intake.lines set head = null, due_since = null, opens_at = 'infinity'
    where id = any (emptied) and (head is not null or opens_at is distinct from 'infinity');

    -- The lines that have been due the longest at each dependency open, as soon as its breaker allows.
    with leaders as (
      select leader.id, lane = 'bulk' and on_host and state is distinct from 'given_up' as needs_connection,
        case when state = 'open' and until > now then until end as opens_at
      from (select distinct dependency, task, lane, on_host from intake.lines where id = any (ids) and dependency is not null) kind
        left join lateral (select state, until from intake.breakers where dependency = kind.dependency and lane = 'bulk' limit 1) breaker on true,
        lateral (
          select id from intake.lines
          where (dependency, task, lane, on_host) = (kind.dependency, kind.task, kind.lane, kind.on_host) and due_since is not null
          order by due_since, head limit ${OPEN_PER_DEPENDENCY}) leader)
    update intake.lines set needs_connection = leaders.needs_connection, opens_at = leaders.opens_at from leaders
    where lines.id = leaders.id
      and (lines.needs_connection, lines.opens_at) is distinct from (leaders.needs_connection, leaders.opens_at);

    -- A line with no step left is kept while any that it let go is in the window, which is counted by lines.
    delete from intake.lines where id = any (emptied) and (select true from intake.dispatches where line = lines.id limit 1) is null;
  end $$;

  -- The open line whose first step goes next, if the window has room for any. Hosts that are "avoided" go last.
  -- It costs the same however many steps wait, because each kind of line is one look into the index of open lines.
  create function intake.next_line(is_offline boolean, avoided text[]) returns intake.lines language plpgsql stable as $$
  declare
    chosen intake.lines;
  begin
    with recursive
      -- Postgres cannot skip from one value of an index to the next by itself.
      kinds as (
        (select task, lane, needs_connection from intake.lines where opens_at is null order by 1, 2, 3 limit 1)
        union all
        select later.* from kinds, lateral (
          select task, lane, needs_connection from intake.lines
          where opens_at is null and (task, lane, needs_connection) > (kinds.task, kinds.lane, kinds.needs_connection)
          order by 1, 2, 3 limit 1) later),
      inside as materialized (
        select line.*, ready_at from intake.dispatches, lateral (select * from intake.lines where id = dispatches.line limit 1) line
        where dispatches.line is not null),
      barred as materialized (
        select array(select dependency from inside where on_host group by 1 having count(*) >= ${WINDOW_PER_HOST}) as busy,
          -- A breaker that is half open lets one step through, and that is any which was dispatched since its time came.
          array(select dependency from inside where lane = 'bulk' and ready_at >= (
            select until from intake.breakers where dependency = inside.dependency and state = 'open')) as on_trial),
      with_room as materialized (
        select kinds.*, (select owner from intake.turns where task = kinds.task and lane = kinds.lane) as last_owner,
          case lane when 'user' then '{}' when 'child' then busy else busy || on_trial || avoided end as barred
        from kinds, barred
        where not intake.is_paused(task) and not (is_offline and needs_connection)
          and (select count(*) from inside where task = kinds.task and lane = kinds.lane) < ${WINDOW_PER_TASK}),
      -- In each window it is the turn of the next owner by name, or else of the first again, with their oldest line.
      candidates as (
        select distinct on (kind.task, kind.lane) line.* from with_room kind, lateral (
          (select * from intake.lines
            where opens_at is null and (task, lane, needs_connection) = (kind.task, kind.lane, kind.needs_connection)
              and owner > last_owner and coalesce(dependency, '') <> all (barred)
            order by owner, head limit 1)
          union all
          (select * from intake.lines
            where opens_at is null and (task, lane, needs_connection) = (kind.task, kind.lane, kind.needs_connection)
              and coalesce(dependency, '') <> all (barred)
            order by owner, head limit 1)
          limit 1) line
        order by kind.task, kind.lane, (line.owner > last_owner) is not true, line.owner, line.head)
    -- Windows compete only for a host's turn. It goes to users before bulk work, then to an owner who has none there.
    select * into chosen from candidates
    order by lane = 'bulk', exists (select from inside where dependency = candidates.dependency and owner = candidates.owner), head
    limit 1;
    if found or avoided = '{}' then return chosen; end if;
    return intake.next_line(is_offline, '{}');
  end $$;

  -- Gives up to so many steps their dispatch. Returns whether it stopped with more to do.
  create function intake.admit_steps(most integer) returns boolean language plpgsql as $$
  declare
    changed bigint[];
    opening bigint[];
    connection intake.breakers;
    is_offline boolean;
    chosen intake.lines;
    admitted uuid;
  begin
    perform pg_advisory_xact_lock(${LOCKS.window}), intake.read_clock();
    with taken as (
      delete from intake.line_changes where seq = any (array(select seq from intake.line_changes order by seq limit ${REFRESH_SIZE}))
      returning line)
    select array(select line from taken),
      array(select id from intake.lines where opens_at <= intake.now() order by opens_at limit ${REFRESH_SIZE})
    into changed, opening;
    if changed || opening <> '{}' then perform intake.refresh_lines(array(select distinct unnest(changed || opening))); end if;

    select * into connection from intake.breakers where dependency = '${EVERY_HOST}' and state = 'open';
    is_offline := found and (connection.until > intake.now() or exists (
      select from intake.dispatches
      where line is not null and ready_at >= connection.until and (select needs_connection from intake.lines where id = line)));

    for _ in 1..most loop
      -- The connection's trial goes to a host that has not failed yet, so that a few dead hosts hold up nothing.
      chosen := intake.next_line(is_offline, array(select jsonb_array_elements_text(connection.failing)));
      if chosen.id is null then return greatest(cardinality(changed), cardinality(opening)) = ${REFRESH_SIZE}; end if;

      update intake.steps set line = null, settings = intake.settings_for(task)
      where id = (
        select id from intake.steps where line = chosen.id and ${IN_LINE_SINCE} <= intake.now()
        order by ${IN_LINE_SINCE}, seq limit 1 for no key update skip locked)
      returning id into admitted;
      if not found then
        -- A transition has the step locked, and may or may not take it out of the line.
        update intake.lines set opens_at = intake.now() + interval '1 second' where id = chosen.id;
        continue;
      end if;

      insert into intake.dispatches (step_id, line, created_at, ready_at, due_at)
      values (admitted, case when chosen.lane <> 'user' then chosen.id end, intake.now(), intake.now(), intake.now());
      insert into intake.turns (task, lane, owner) select chosen.task, chosen.lane, chosen.owner
      where chosen.owner is distinct from (select owner from intake.turns where task = chosen.task and lane = chosen.lane)
      on conflict (task, lane) do update set owner = excluded.owner;
      perform intake.refresh_lines(array[chosen.id]);
      is_offline := is_offline or (chosen.needs_connection and connection.dependency is not null);
    end loop;
    return true;
  end $$;`;

/** A user has asked for an item that waits in bulk work, so its steps go ahead. */
export const expediteItem: Transition<ItemAction, ActionOutcome> = {
  name: "expedite_item",
  sql: /* sql */ `
  create function intake.expedite_item(item_id text, owner text) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(item_id, owner);
    step intake.steps;
  begin
    for step in update intake.steps set bulk = false where steps.item_id = item.id and bulk and closed_at is null returning * loop
      if step.line is not null then perform intake.send_back(step); end if;
    end loop;
    return case when found then 'done' else 'refused' end;
  end $$;`,
};
