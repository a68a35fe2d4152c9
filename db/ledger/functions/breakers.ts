// Stores circuit breakers. `../breaker.ts` decides what becomes of them.

import { LOCKS } from "../../connection/pool.js";
import type { Breaker } from "../breaker.js";
import type { Transition } from "../transition.js";

/** Some breakers as they are now. A dependency that has not failed lately has none. */
export type BreakerReading = {
  now: number;
  breakers: Breaker[];
  /** When the step that was asked about began its first attempt. */
  firstTriedAt: number | null;
};

const ms = (time: string) => `extract(epoch from ${time}) * 1000`;

type Swap = { dependencies: string[]; stepId?: string; changed?: Breaker[] };

/**
 * Stores the changed breakers, unless any has another version by now. Then it stores none, and returns a new reading,
 * as it does when it is given no changes.
 */
export const swapBreakers: Transition<Swap, BreakerReading | null> = {
  name: "swap_breakers",
  skipsFlush: true,
  sql: /* sql */ `
  create function intake.swap_breakers(dependencies text[], step_id uuid default null, changed jsonb default null)
  returns jsonb language plpgsql as $$
  declare
    given intake.breakers[] := array(
      select row(dependency, version, state, failing, to_timestamp(since / 1000), to_timestamp(until / 1000),
        to_timestamp("askedUntil" / 1000), to_timestamp("answeredAt" / 1000), reason, message)::intake.breakers
      from jsonb_to_recordset(changed) as (dependency text, version integer, state text, failing jsonb, since float8, until float8,
        "askedUntil" float8, "answeredAt" float8, reason text, message text));
  begin
    if given <> '{}' then
      -- No claim may be closing a line by the old state just now.
      perform pg_advisory_xact_lock(${LOCKS.window});
      if not exists (
        select from unnest(given) next where version <> coalesce((select version from intake.breakers where dependency = next.dependency), 0)
      ) then
        -- A change to one line of a task's makes the claim open or close those that lead at its dependency.
        insert into intake.line_changes (line)
        select id from unnest(given) next,
          lateral (select distinct on (task, lane, on_host) id from intake.lines where dependency = next.dependency) line
        where next.state <> 'closed' or (select state <> 'closed' from intake.breakers where dependency = next.dependency);
        -- The connection's breaker closes no line, but work may be waiting for it: line 0 only asks for a claim.
        insert into intake.line_changes (line) select 0 from unnest(given) next
        where (select state = 'open' from intake.breakers where dependency = next.dependency) limit 1;

        delete from intake.breakers where dependency = any (array(select dependency from unnest(given)));
        insert into intake.breakers (dependency, version, state, failing, since, until, asked_until, answered_at, reason, message)
        select dependency, version + 1, state, failing, since, until, asked_until, answered_at, reason, message from unnest(given);
        return null;
      end if;
    end if;

    return jsonb_build_object(
      'now', ${ms("intake.now()")},
      'breakers', array(
        select jsonb_build_object('dependency', dependency, 'version', version, 'state', state, 'failing', failing,
          'since', ${ms("since")}, 'until', ${ms("until")}, 'askedUntil', ${ms("asked_until")},
          'answeredAt', ${ms("answered_at")}, 'reason', reason, 'message', message)
        from intake.breakers where dependency = any (dependencies)),
      'firstTriedAt', (
        select ${ms("min(at)")} from intake.events
        where item_id = (select item_id from intake.steps where id = swap_breakers.step_id)
          and events.step_id = swap_breakers.step_id and type = 'started'));
  end $$;`,
};
