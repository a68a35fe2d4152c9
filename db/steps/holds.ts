import { and, gt, inArray, sql } from "drizzle-orm";
import { later } from "../disposition.js";
import { EVERY_HOST, holds } from "../ledger/schema/control.js";
import type { Step } from "../ledger/schema/steps.js";
import type { Transition } from "../transition.js";

/** Keeps bulk steps away from a host for a while. A hold is only ever lengthened. */
export async function holdHost(t: Transition, host: string, waitMs: number): Promise<void> {
  await t.tx
    .insert(holds)
    .values({ host, until: later(t.now, waitMs) })
    .onConflictDoUpdate({ target: holds.host, set: { until: sql`greatest(${holds.until}, excluded.until)` } });
}

/** Whether the step must not call its host now. A user's own action is never held back. */
export async function isHeldBack(t: Transition, step: Step): Promise<boolean> {
  if (!step.bulk || !step.host) return false;
  const applies = and(inArray(holds.host, [step.host, EVERY_HOST]), gt(holds.until, t.now));
  return (await t.tx.$count(holds, applies)) > 0;
}
