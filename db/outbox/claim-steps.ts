import { sql } from "drizzle-orm";
import { later } from "../disposition.js";
import { currentSettings } from "../ledger-state.js";
import { type Step, steps } from "../schema/steps.js";
import { ALL_TASKS } from "../settings.js";
import type { Transition } from "../transition.js";
import { isNotPaused } from "./paused.js";

/** Claimed steps are handed to the engine side by side, so this is also the most calls at a time. */
export const CLAIM_SIZE = 25;
/** Longer than a call to the engine may take. If it does lapse, the idempotency key makes a second call harmless. */
const LEASE_MS = 15_000;

const { id, itemId, task, role, parentId, bulk, concurrencyKey, policy, settings, attempts, dispatchCount, nextRunAt } =
  steps;
const columns = {
  id,
  itemId,
  task,
  role,
  parentId,
  bulk,
  concurrencyKey,
  policy,
  settings,
  attempts,
  dispatchCount,
  nextRunAt,
};

/** A step that this process is to hand to the engine. `delayMs` is what remains of a scheduled wait. */
export type Claim = Pick<Step, keyof typeof columns> & { delayMs: number };

/** Leases the steps that are due, a user's own first, and stamps each with the settings that now apply to it. */
export async function claimDueSteps(t: Transition): Promise<Claim[]> {
  const scopes = [ALL_TASKS, ...Object.keys(t.settings)];
  const byScope = sql`${JSON.stringify(Object.fromEntries(scopes.map((scope) => [scope, currentSettings(t, scope)])))}::jsonb`;
  // The limit is a literal, or Postgres would plan the statement anew each time.
  const due = sql`select id from ${steps}
    where state = 'pending' and released and dispatch_at <= statement_timestamp() and ${isNotPaused(t, steps.task)}
    order by bulk, dispatch_at, seq limit ${sql.raw(String(CLAIM_SIZE))} for no key update skip locked`;

  const claimed = await t.tx
    .update(steps)
    .set({
      settings: sql`coalesce(${byScope} -> ${steps.task}, ${byScope} -> ${ALL_TASKS}::text)`,
      dispatchAt: later(t.now, LEASE_MS),
      dispatchedAt: t.now,
      checkedAt: t.now,
    })
    .where(sql`${steps.id} = any (array(${due}))`)
    .returning({ ...columns, seq: steps.seq });
  return claimed
    .sort((a, b) => a.seq - b.seq)
    .map((step) => ({ ...step, delayMs: Math.max(0, Number(step.nextRunAt) - t.now.getTime()) }));
}

/** Makes the transition look for steps to dispatch although it created none. */
export async function lookForReadySteps(t: Transition): Promise<void> {
  t.stepsAreReady = t.windowMoved = true;
}
