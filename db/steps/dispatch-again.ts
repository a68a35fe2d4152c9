import { type SQL, sql } from "drizzle-orm";
import { type Step, steps } from "../ledger/schema/steps.js";
import type { Transition } from "../transition.js";
import { updateSteps } from "./rows.js";

type Options = {
  /** The attempt that was running is not held against the step. */
  refundAttempt?: boolean;
  /** Its run ended without settling it, which may happen only so often. */
  countRecovery?: boolean;
  /** If it is bulk work, it goes back into the line for the window. */
  leaveWindow?: boolean;
};

/** Takes a step away from its run, and makes it `pending` under a new idempotency key. `nextRunAt` still holds. */
export async function dispatchAgain(t: Transition, guard: SQL, options: Options = {}): Promise<Step | undefined> {
  const [step] = await updateSteps(t.tx, guard, {
    state: "pending",
    runId: null,
    runAttempt: null,
    awaitingDeploy: false,
    dispatchAt: t.now,
    dispatchCount: sql`${steps.dispatchCount} + 1`,
    ...(options.refundAttempt && { attempts: sql`${steps.attempts} - 1` }),
    ...(options.countRecovery && { recoveries: sql`${steps.recoveries} + 1` }),
    ...(options.leaveWindow && { released: sql`not ${steps.bulk}` }),
  });

  if (step?.released) t.stepsAreReady = true;
  else if (step) t.windowMoved = true;
  return step;
}
