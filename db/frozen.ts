// What keeps a process that is stopped, or cut off, in the middle of a transition from holding its locks.
import { sql } from "drizzle-orm";
import type { Queryable } from "./connect.js";

const SILENCE = sql.raw("'10s'");
const IN_TRANSITION = sql.raw("'intake transition'");

export const LOCK_TIMEOUT = sql`set_config('lock_timeout', '15s', true)`;

/** For one transaction. Its locks can be taken from it before anyone gives up waiting for them. */
export const TIMEOUTS = sql`set_config('idle_in_transaction_session_timeout', ${SILENCE}, true)
  || ${LOCK_TIMEOUT} || set_config('application_name', ${IN_TRANSITION}, true)`;

/**
 * Ends the transitions whose process went silent inside a statement, and returns whether there were any. Postgres
 * times out only a silence between two statements, and the driver takes two round trips for one that is not prepared.
 */
export async function endFrozenTransitions(db: Queryable): Promise<boolean> {
  const ended = await db
    .select({ ended: sql`pg_terminate_backend(pid)` })
    .from(sql`pg_stat_activity`)
    .where(sql`
    datname = current_database() and usename = current_user and application_name = ${IN_TRANSITION}
    and wait_event_type = 'Client' and state_change < clock_timestamp() - interval ${SILENCE}`);
  return ended.length > 0;
}
