import { and, eq } from "drizzle-orm";
import { retryDisposition } from "../disposition.js";
import { type Step, steps } from "../ledger/schema/steps.js";
import { backoffMs } from "../policy.js";
import { endOfAttempt, recordEvent } from "../record-event.js";
import { policyOf } from "../settings.js";
import type { Transition } from "../transition.js";
import { dispatchAgain } from "./dispatch-again.js";
import type { Cause } from "./fail.js";
import { type Holder, heldBy, isWindowed, unchanged } from "./guards.js";
import { holdHost } from "./holds.js";
import { readSteps, updateSteps } from "./rows.js";

/**
 * Commits the decision to try again, and returns the milliseconds until then.
 * It returns `undefined` if this run is not the one to do so: it has lost the step, or `inNewRun` was asked for.
 */
export async function scheduleRetry(
  t: Transition,
  holder: Holder,
  { reason, message, requestedWaitMs }: Cause,
  { inNewRun }: { inNewRun: boolean },
): Promise<number | undefined> {
  const [step] = await readSteps(
    t.tx,
    and(eq(steps.id, holder.stepId), eq(steps.runId, holder.runId), eq(steps.attempts, holder.attempt)),
  );
  if (!step) return undefined;
  // A repeated call, after a commit whose reply was lost.
  if (step.state === "retry_wait") return remainingMs(t, step);

  const disposition = retryDisposition(t.now, backoffMs(policyOf(step), holder.attempt), requestedWaitMs);
  const [waiting] = await updateSteps(t.tx, heldBy(holder), {
    state: "retry_wait",
    nextRunAt: new Date(disposition.nextRunAt),
  });
  if (!waiting) return undefined;

  recordEvent(t, waiting, "retry_scheduled", { ...endOfAttempt(t, waiting), reason, message, disposition });
  t.windowMoved ||= isWindowed(waiting);
  if (waiting.host && requestedWaitMs) await holdHost(t, waiting.host, requestedWaitMs);
  if (!inNewRun) return remainingMs(t, waiting);
  await dispatchAgain(t, unchanged(waiting));
  return undefined;
}

const remainingMs = (t: Transition, step: Step) => Math.max(0, Number(step.nextRunAt) - t.now.getTime());
