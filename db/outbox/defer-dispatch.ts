import { and, eq, sql } from "drizzle-orm";
import { steps } from "../ledger/schema/steps.js";
import { recordEvent } from "../record-event.js";
import { updateSteps } from "../steps/rows.js";
import type { Transition } from "../transition.js";
import type { Claim } from "./claim-steps.js";

const MAX_BACKOFF_SECONDS = 30;

/** The engine did not take the step. It stays `pending` and backs off, with one warning however long that lasts. */
export async function deferDispatch(t: Transition, claim: Claim, problem: string, minWaitMs: number): Promise<void> {
  const backoff = sql`least(2 ^ least(${steps.dispatchFailures}, 10), ${MAX_BACKOFF_SECONDS})`;
  const [step] = await updateSteps(
    t.tx,
    and(eq(steps.id, claim.id), eq(steps.state, "pending"), eq(steps.dispatchCount, claim.dispatchCount)),
    {
      dispatchAt: sql`clock_timestamp() + make_interval(secs => greatest(${backoff}, ${minWaitMs / 1000}))`,
      dispatchFailures: sql`${steps.dispatchFailures} + 1`,
    },
  );

  if (step?.dispatchFailures === 1) {
    const message = `The engine did not take the step, which waits and will be offered again: ${problem}`;
    recordEvent(t, step, "warning", { reason: "dispatch_failed", message });
  }
}
