// Bulk steps and children reach the engine through a bounded window.
import { LOCKS } from "../schema/columns.js";
import { EVERY_HOST } from "../schema/control.js";
import { INSIDE_WINDOW, OUTSIDE_WINDOW } from "../schema/steps.js";
import type { Transition } from "../transition.js";
import type { ActionOutcome, ItemAction } from "./requeue-steps.js";

/**
 * Bulk steps of one task in the window. The children of users' own actions have as many places again, so that they never
 * wait for bulk work. Each task has its own queue on Trigger.dev, which holds 500 runs in dev.
 */
export const WINDOW_PER_TASK = 100;
/** Steps on one host in the window, and so requests to it at a time. It also keeps a slow host from filling it. */
export const WINDOW_PER_HOST = 2;

export const fillWindow = /* sql */ `
  -- Lets steps in, one at a time and oldest first, while any may enter. Its cost does not grow with the number that wait:
  -- steps that wait for a busy host are marked as passed over, and are then found by host instead of by age.
  create or replace function intake.fill_window(pauses jsonb) returns void language plpgsql as $$
  declare
    tasks text[];
    busy text[];
    held text[];
    oldest uuid;
  begin
    perform pg_advisory_xact_lock(${LOCKS.window});
    held := intake.send_probes(pauses);
    tasks := array(
      with recursive waiting (name) as (
        select min(task) from intake.steps where ${OUTSIDE_WINDOW}
        union all
        select (select min(task) from intake.steps where ${OUTSIDE_WINDOW} and task > name) from waiting where name is not null)
      select name from waiting where name is not null and not intake.is_paused(pauses, name));

    while tasks <> '{}' loop
      with recursive
        inside as materialized (select task, bulk, state, host, dependency from intake.steps where ${INSIDE_WINDOW}),
        full_hosts as materialized (
          select array(select dependency from inside where host is not null group by 1 having count(*) >= ${WINDOW_PER_HOST}) as names),
        -- A step that waits for its retry keeps its turn on its host, but leaves its place to other hosts.
        open_lines as materialized (
          select name, is_bulk, case when is_bulk then names || held else names end as barred,
            is_bulk and '${EVERY_HOST}' = any (held) as is_offline
          from unnest(tasks) name, (values (false), (true)) kinds (is_bulk), full_hosts
          where (select count(*) from inside where task = name and bulk = is_bulk and state <> 'retry_wait') < ${WINDOW_PER_TASK}),
        passed (target) as (
          select min(dependency) from intake.steps where ${OUTSIDE_WINDOW} and passed_over and dependency is not null
          union all
          select (select min(dependency) from intake.steps where ${OUTSIDE_WINDOW} and passed_over and dependency > target)
          from passed where target is not null),
        candidates as (
          select first.* from open_lines, lateral (
            select id, bulk, seq from intake.steps
            where ${OUTSIDE_WINDOW} and not passed_over and task = name and bulk = is_bulk
              and coalesce(dependency, '') <> all (barred) and not (is_offline and host is not null)
            order by seq limit 1 for no key update skip locked) first
          union all
          select first.* from open_lines, passed, lateral (
            select id, bulk, seq from intake.steps
            where ${OUTSIDE_WINDOW} and passed_over and dependency = target and task = name and bulk = is_bulk
              and target <> all (barred) and not (is_offline and host is not null)
            order by seq limit 1 for no key update skip locked) first)
      select names, (select id from candidates order by bulk, seq limit 1) into busy, oldest from full_hosts;
      exit when oldest is null;
      update intake.steps set released = true where id = oldest;
    end loop;

    if busy || held <> '{}' then
      update intake.steps set passed_over = true where id = any (array(
        select id from intake.steps where id = any (array(
          select id from unnest(tasks) name, (values (false), (true)) kinds (is_bulk), lateral (
            select id, dependency from intake.steps
            where ${OUTSIDE_WINDOW} and not passed_over and task = name and bulk = is_bulk order by seq limit 200) front
          where dependency = any (busy || held)))
        for no key update skip locked));
    end if;
  end $$;

  -- Gives each hold its probe: the one step that will try the dependency. A probe is dispatched at once, with a delay, so
  -- a hold ends on time with no server running. Returns the dependencies that are held.
  create or replace function intake.send_probes(pauses jsonb) returns text[] language plpgsql as $$
  declare
    held text[] := array(select dependency from intake.holds where state = 'holding');
    hold intake.holds;
    probe uuid;
    connection_is_probed boolean := false;
  begin
    -- A probe whose hold has ended, or has another time, need not wait for its own.
    perform intake.cancel_run(step), intake.send_back(step, leave_window => true) from unnest(array(
      select steps from intake.steps
      where probe_at is not null and state in ('pending', 'queued', 'retry_wait') and run_attempt is null and not exists (
        select from intake.holds
        where holds.state = 'holding' and until = probe_at and holds.dependency in (steps.dependency, '${EVERY_HOST}'))
      for no key update skip locked)) step;
    if held = '{}' then return held; end if;

    for hold in select * from intake.holds where state = 'holding' order by dependency <> '${EVERY_HOST}' loop
      -- While the connection has its probe, no host needs one.
      continue when hold.dependency <> '${EVERY_HOST}' and connection_is_probed and exists (
        select from intake.steps where ${OUTSIDE_WINDOW} and passed_over in (true, false) and dependency = hold.dependency and host is not null);
      connection_is_probed := connection_is_probed or hold.dependency = '${EVERY_HOST}';
      continue when exists (select from intake.steps where ${INSIDE_WINDOW} and probe_at = hold.until
        and hold.dependency in (dependency, '${EVERY_HOST}'));
      -- Steps and hosts that have not been tried go first, so that a few broken links hold up nothing.
      if hold.dependency = '${EVERY_HOST}' then
        select id into probe from intake.steps left join intake.holds own using (dependency)
        where steps.state = 'pending' and not released and bulk and host is not null
          and (own.state = 'holding' and own.asked_until > greatest(hold.until, intake.now())) is not true and not intake.is_paused(pauses, task)
        order by own.until nulls first, failing_since nulls first, seq limit 1 for no key update of steps skip locked;
        connection_is_probed := found;
      else
        select id into probe from intake.steps
        where ${OUTSIDE_WINDOW} and passed_over in (true, false) and dependency = hold.dependency and bulk and not intake.is_paused(pauses, task)
        order by started_at nulls first, seq limit 1 for no key update skip locked;
      end if;
      update intake.steps set released = true, probe_at = hold.until where id = probe;
    end loop;
    return held;
  end $$;`;

/** A user has asked for an item that waits in bulk work, so its steps go ahead. */
export const expediteItem: Transition<ItemAction, ActionOutcome> = {
  name: "expedite_item",
  sql: /* sql */ `
  create or replace function intake.expedite_item(args jsonb) returns text language plpgsql as $$
  declare
    item intake.items := intake.lock_item(args);
  begin
    -- A probe's run waits for its hold, so it needs another.
    perform intake.cancel_run(step), intake.send_back(step, leave_window => true) from unnest(array(
      select steps from intake.steps
      where item_id = item.id and closed_at is null and probe_at is not null and run_attempt is null for no key update)) step;
    update intake.steps set bulk = false, released = released or parent_id is null
    where item_id = item.id and bulk and closed_at is null;
    if not found then return 'refused'; end if;
    perform intake.follow_up('{"claimWork": true}');
    return 'done';
  end $$;`,
};
