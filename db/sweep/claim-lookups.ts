import { and, eq, inArray, lt } from "drizzle-orm";
import type { Database } from "../connect.js";
import { later } from "../disposition.js";
import { ledger } from "../ledger/schema/control.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { hasRun } from "../steps/guards.js";
import type { Transition } from "../transition.js";

// Trigger.dev allows 1,500 requests a minute. A burst of 60, and 240 a minute after it, is a fifth of that at most.
const BURST = 60;
export const MS_PER_LOOKUP = 250;

/** Takes up to `wanted` look-ups from the budget that all sweeps share, and returns how many it got. */
export async function spendLookups(t: Transition, wanted: number): Promise<number> {
  const [row] = await t.tx.select({ spentTo: ledger.lookupsSpentTo }).from(ledger).for("no key update");
  const from = new Date(Math.max(Number(row?.spentTo), t.now.getTime() - BURST * MS_PER_LOOKUP));
  const granted = Math.max(0, Math.min(wanted, Math.floor((t.now.getTime() - from.getTime()) / MS_PER_LOOKUP)));
  await t.tx.update(ledger).set({ lookupsSpentTo: later(from, granted * MS_PER_LOOKUP) });
  return granted;
}

/**
 * Takes the steps whose runs were checked longest ago, of those not checked since `since`.
 * `drained` is false when some may be left for want of budget or room.
 */
export async function claimLookups(
  t: Transition,
  { since, limit, budgeted }: { since: Date; limit: number; budgeted: boolean },
): Promise<{ steps: Step[]; drained: boolean }> {
  const waiting = await t.tx
    .select()
    .from(steps)
    .where(and(hasRun, lt(steps.checkedAt, since)))
    .orderBy(steps.checkedAt)
    .limit(limit)
    .for("no key update", { skipLocked: true });
  if (waiting.length === 0) return { steps: [], drained: true };

  const taken = budgeted ? waiting.slice(0, await spendLookups(t, waiting.length)) : waiting;
  await t.tx
    .update(steps)
    .set({ checkedAt: since > t.now ? since : t.now })
    .where(
      inArray(
        steps.id,
        taken.map(({ id }) => id),
      ),
    );
  return { steps: taken, drained: taken.length === waiting.length && waiting.length < limit };
}

export async function findStepOfRun(db: Database, runId: string): Promise<Step | undefined> {
  const [step] = await db
    .select()
    .from(steps)
    .where(and(hasRun, eq(steps.runId, runId)));
  return step;
}
