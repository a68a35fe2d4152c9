import { sql } from "drizzle-orm";
import type { Step } from "../ledger/schema/steps.js";
import { currentSettings } from "../ledger-state.js";
import { rowsOf } from "../rows-of.js";
import { ALL_TASKS } from "../settings.js";
import type { Transition } from "../transition.js";
import { isNotPaused } from "./paused.js";

/** Claimed steps are handed to the engine side by side, so this is also the most calls at a time. */
export const CLAIM_SIZE = 25;
/** Longer than a call to the engine may take. If it does lapse, the idempotency key makes a second call harmless. */
const LEASE = sql`interval '15 seconds'`;

type Needed = "id" | "itemId" | "task" | "role" | "parentId" | "bulk" | "concurrencyKey" | "policy" | "settings";

/** A step that this process is to hand to the engine. `delayMs` is what remains of a scheduled wait. */
export type Claim = Pick<Step, Needed | "attempts" | "dispatchCount"> & { delayMs: number };

/** Leases the steps that are due, a user's own first, and stamps each with the settings that now apply to it. */
export function claimDueSteps(t: Transition): Promise<Claim[]> {
  const scopes = [ALL_TASKS, ...Object.keys(t.settings)];
  const byScope = Object.fromEntries(scopes.map((scope) => [scope, currentSettings(t, scope)]));
  // The limit is a literal, or Postgres would plan the statement anew each time.
  const statement = sql`
    with given as (select ${JSON.stringify(byScope)}::jsonb as by_scope, ${t.now.toISOString()}::timestamptz as now),
    claimed as (
      update intake.steps set settings = coalesce(by_scope -> task, by_scope -> ${ALL_TASKS}::text),
        dispatch_at = now + ${LEASE}, dispatched_at = now, checked_at = now
      from given
      where id = any (array(
        select id from intake.steps
        where state = 'pending' and released and dispatch_at <= statement_timestamp() and ${isNotPaused(t, sql`task`)}
        order by bulk, dispatch_at, seq limit ${sql.raw(String(CLAIM_SIZE))} for no key update skip locked))
      returning *)
    select id, item_id as "itemId", task, role, parent_id as "parentId", bulk, concurrency_key as "concurrencyKey",
      policy, settings, attempts, dispatch_count as "dispatchCount",
      greatest(0, extract(epoch from next_run_at - now) * 1000)::float8 as "delayMs"
    from claimed order by seq`;
  return rowsOf<Claim>(t.tx, statement);
}

/** Makes the transition look for steps to dispatch although it created none. */
export async function lookForReadySteps(t: Transition): Promise<void> {
  t.stepsAreReady = t.windowMoved = true;
}
