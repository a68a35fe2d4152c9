import { inArray, lte, sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import { cancellations } from "../ledger/schema/outbox.js";
import { RUN_STATES, type Step } from "../ledger/schema/steps.js";
import type { Transition } from "../transition.js";

export const CANCELLATION_BATCH = 25;

/** Notes that the runs of these steps must be cancelled. The steps are as they were before they were closed. */
export async function oweCancellations(t: Transition, closed: Pick<Step, "state" | "runId">[]): Promise<void> {
  const rows = closed.flatMap(({ state, runId }) =>
    runId && RUN_STATES.some((alive) => alive === state) ? [{ runId, dueAt: t.now }] : [],
  );
  if (rows.length === 0) return;
  await t.tx.insert(cancellations).values(rows).onConflictDoNothing();
  t.runsWereCancelled = true;
}

/** Leases runs to cancel. One that is not settled comes up again after 15 s. */
export async function claimCancellations(db: Database): Promise<string[]> {
  const due = db
    .select({ runId: cancellations.runId })
    .from(cancellations)
    .where(lte(cancellations.dueAt, sql`now()`))
    .limit(CANCELLATION_BATCH)
    .for("update", { skipLocked: true });
  const claimed = await db
    .update(cancellations)
    .set({ dueAt: sql`now() + interval '15 seconds'` })
    .where(sql`${cancellations.runId} = any (array(${due}))`)
    .returning();
  return claimed.map(({ runId }) => runId);
}

export async function settleCancellations(db: Database, runIds: string[]): Promise<void> {
  if (runIds.length > 0) await db.delete(cancellations).where(inArray(cancellations.runId, runIds));
}
