import { sql } from "drizzle-orm";
import { listOf } from "../ledger/schema/columns.js";
import { EVERY_HOST } from "../ledger/schema/control.js";
import { RUN_STATES } from "../ledger/schema/steps.js";
import { lockKey } from "../locks.js";
import type { Transition } from "../transition.js";
import { isNotPaused } from "./paused.js";

/**
 * Bulk steps of one task in the window. The children of users' own actions have as much room again, so that they never
 * wait for bulk work. Each task has its own queue on Trigger.dev, which holds 500 runs in dev.
 */
export const WINDOW_PER_TASK = 100;
/** Steps on one host in the window, and so requests to it at a time. It also keeps a slow host from filling it. */
export const WINDOW_PER_HOST = 2;

const OUTSIDE = sql.raw("state = 'pending' and not released");
const LANE = sql.raw("coalesce(host, '')");
const FOR_ROOM = sql`${OUTSIDE} and task = name and bulk = is_bulk`;

/**
 * Lets bulk steps and children into the window while it has room.
 *
 * The steps that wait for one room and host form a lane. The recursive queries hop from lane to lane along an index
 * and stop when the window is full, so the cost does not grow with the number of steps that wait.
 */
export async function releaseIntoWindow(t: Transition): Promise<void> {
  // The planner overrates the query below, and compiling it would keep the lock twenty times as long as running it.
  await t.send(sql`select pg_advisory_xact_lock(${lockKey("window")}), set_config('jit', 'off', true)`);
  await t.send(sql`
    with recursive
      inside as materialized (
        select task, bulk, host, state from intake.steps
        where released and (bulk or parent_id is not null) and state in ${listOf(["pending", ...RUN_STATES])}),
      held as materialized (select host from intake.holds where until > clock_timestamp()),
      tasks (name) as (
        select min(task) from intake.steps where ${OUTSIDE}
        union all
        select (select min(task) from intake.steps where ${OUTSIDE} and task > name) from tasks where name is not null),
      rooms as materialized (
        -- A step that waits for its retry keeps its turn on its host, but leaves room for other hosts.
        select name, is_bulk, ${WINDOW_PER_TASK}::int - (
          select count(*) from inside where task = name and bulk = is_bulk and state <> 'retry_wait') as room
        from tasks, (values (false), (true)) kinds (is_bulk)
        where name is not null and ${isNotPaused(t, sql`name`)}),
      candidates as (
        select candidate.* from rooms, lateral (
          with recursive lanes (lane) as (
            select min(${LANE}) from intake.steps where ${FOR_ROOM}
            union all
            select (select min(${LANE}) from intake.steps where ${FOR_ROOM} and ${LANE} > lane)
            from lanes where lane is not null and not exists (select from held where is_bulk and host = ${EVERY_HOST}))
          select head.*, turns
          from lanes,
            lateral (select case
              when lane = '' then room
              when exists (select from held where is_bulk and host in (lane, ${EVERY_HOST})) then 0
              else ${WINDOW_PER_HOST}::int - (select count(*) from inside where host = lane) end as turns offset 0) allowance,
            lateral (
              select id, host, bulk, seq from intake.steps where ${FOR_ROOM} and ${LANE} = lane
              order by seq limit greatest(turns, 0)) head
          limit greatest(room, 0)) candidate),
      -- Lanes of different rooms may share a host.
      ranked as (select *, row_number() over (partition by host order by bulk, seq) as turn from candidates)
    update intake.steps set released = true
    where id = any (array(
      select id from intake.steps
      where id = any (array(select id from ranked where host is null or turn <= turns))
      for no key update skip locked)) and state = 'pending'`);
}
