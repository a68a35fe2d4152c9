import { lt } from "drizzle-orm";
import { holds, ledger } from "../schema/control.js";
import type { Transition } from "../transition.js";

/** Notes that a sweep has ended, and what it learnt of the engine if it asked anything. */
export async function recordSweep(t: Transition, engineProblem: string | null | undefined): Promise<void> {
  await t.tx.update(ledger).set({ sweptAt: t.now, engineProblem });
  await t.tx.delete(holds).where(lt(holds.until, t.now));
}
