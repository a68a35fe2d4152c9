import { lt } from "drizzle-orm";
import { endFrozenTransitions } from "../frozen.js";
import { holds, ledger } from "../ledger/schema/control.js";
import type { Transition } from "../transition.js";

/** Notes that a sweep has ended, and what it learnt of the engine if it asked anything. */
export async function recordSweep(t: Transition, engineProblem: string | null | undefined): Promise<void> {
  // Dispatchers skip the steps that a frozen process has locked, so nobody else may be waiting to notice it.
  await endFrozenTransitions(t.tx);
  // The ledger's row comes last: another sweep waits for it with steps locked, which a hold's writer may need.
  await t.tx.delete(holds).where(lt(holds.until, t.now));
  await t.tx.update(ledger).set({ sweptAt: t.now, engineProblem });
}
