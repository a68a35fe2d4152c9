import type { SQL } from "drizzle-orm";
import { type DeadLetterReason, later } from "../disposition.js";
import { setItemStatus } from "../items/set-status.js";
import type { Step } from "../ledger/schema/steps.js";
import { currentSettings } from "../ledger-state.js";
import { oweCancellations } from "../outbox/cancellations.js";
import { endOfAttempt, recordEvent, storableMessage } from "../record-event.js";
import { policyOf } from "../settings.js";
import type { Transition } from "../transition.js";
import { createInPlaceOf } from "./create.js";
import { dropDescendants } from "./drop.js";
import { isWindowed, stillOpen } from "./guards.js";
import { holdHost } from "./holds.js";
import { lockSteps, updateSteps } from "./rows.js";
import { wakeParent } from "./succeed.js";

/** Why an attempt failed. A requested wait is a duration, so that Postgres's clock turns it into a time. */
export type Cause = { reason: string; message: string; requestedWaitMs?: number };

type Options = {
  why: DeadLetterReason;
  /** The step is closed from outside, so its run may still be alive. */
  cancelRun?: boolean;
};

/** Fails a step for good. Its fallback takes over; or else its parent or its item bears the failure. */
export async function failStep(t: Transition, guard: SQL, cause: Cause, options: Options): Promise<Step | undefined> {
  const [open] = await lockSteps(t.tx, guard);
  if (!open) return undefined;

  const failure = { reason: cause.reason, message: storableMessage(cause.message) };
  const fallback = cause.reason === "cancelled" ? null : open.fallback;
  const { keepInput } = policyOf({ policy: open.policy, settings: open.settings ?? currentSettings(t, open.task) });
  const [step] = await updateSteps(t.tx, guard, {
    state: "failed",
    closedAt: t.now,
    failureReason: failure.reason,
    failureMessage: failure.message,
    replaced: fallback !== null,
    nextRunAt: null,
    successor: null,
    ...(!keepInput && { input: null, fallback: null }),
  });
  if (!step) return undefined;

  const { requestedWaitMs } = cause;
  const requestedRetryAt = requestedWaitMs ? later(t.now, requestedWaitMs).toISOString() : undefined;
  const disposition = { type: "dead_lettered", reason: options.why, requestedRetryAt } as const;
  const attempt = open.state === "running" ? endOfAttempt(t, step) : { attempt: step.attempts || undefined };
  recordEvent(t, step, "failed", { ...attempt, ...failure, disposition });
  t.windowMoved ||= isWindowed(step);
  if (step.host && requestedWaitMs) await holdHost(t, step.host, requestedWaitMs);
  if (options.cancelRun) await oweCancellations(t, [open]);
  await dropDescendants(t, step.id);

  if (fallback) {
    await createInPlaceOf(t, step, fallback);
  } else if (step.parentId && step.childPolicy === "ignore") {
    await wakeParent(t, step.parentId);
  } else if (step.parentId) {
    await failStep(t, stillOpen(step.parentId), failure, { why: "child_failed", cancelRun: true });
  } else if (step.role === "foreground") {
    await setItemStatus(t, [step.itemId], "failed", failure);
    recordEvent(t, step, "item_failed", failure);
  }
  return step;
}
