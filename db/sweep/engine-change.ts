import { sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import type { EngineId } from "../engine-id.js";
import { ledger } from "../ledger/schema/control.js";
import { cancellations } from "../ledger/schema/outbox.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { hasRun } from "../steps/guards.js";
import type { Transition } from "../transition.js";

export async function rebindLedger(t: Transition, engine: EngineId): Promise<void> {
  await t.tx.update(ledger).set({ engine, engineProblem: null });
  // Those runs are the old engine's, which this process cannot reach.
  await t.tx.delete(cancellations);
}

export function listStepsWithRuns(db: Database): Promise<Step[]> {
  return db.select().from(steps).where(hasRun).orderBy(steps.seq);
}

/** Ends the leases and back-offs of dispatchers whose engine is gone. */
export async function makePendingStepsDue(db: Database): Promise<void> {
  // It holds no item's lock, so it must wait for no step's.
  const leased = db
    .select({ id: steps.id })
    .from(steps)
    .where(sql`${steps.state} = 'pending' and ${steps.released} and ${steps.dispatchAt} > now()`)
    .for("no key update", { skipLocked: true });
  await db
    .update(steps)
    .set({ dispatchAt: steps.createdAt, dispatchFailures: 0 })
    .where(sql`${steps.id} = any (array(${leased}))`);
}
