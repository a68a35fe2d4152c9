import type { StepView } from "../../contract/items.js";
import type { Disposition, ItemEvent } from "../../contract/types.js";
import { duration, exactClockTime } from "./time.js";

const NO_RETRY = {
  non_retryable: "Not retried: another attempt would not help.",
  attempts_exhausted: "Not retried: no attempts were left.",
  run_died: "Not retried: its run died.",
  child_failed: "Not retried: one of its children failed.",
  cancelled: "Not retried: it was cancelled.",
};

export function describeDisposition(disposition: Disposition): string {
  switch (disposition.type) {
    case "retry_scheduled":
      return `Next attempt after ${duration(disposition.retryDelayMs)}.`;
    case "retry_scheduled_at":
      return `Next attempt at ${exactClockTime(disposition.nextRunAt)}, as the source asked.`;
    case "dead_lettered": {
      const { reason, requestedRetryAt: asked } = disposition;
      return NO_RETRY[reason] + (asked ? ` The source had asked to wait until ${exactClockTime(asked)}.` : "");
    }
    case "unknown":
      return "What was decided is in a form that this version of Intake cannot read.";
  }
}

/** Names the setting that kept a failed attempt from a retry which the task's own policy would have given it. */
export function blameSetting(
  { disposition, reason = "", attempt = 0, error }: ItemEvent,
  { policy, ownPolicy }: Pick<StepView, "policy" | "ownPolicy">,
): string | undefined {
  if (disposition?.type !== "dead_lettered") return undefined;
  if (disposition.reason === "attempts_exhausted" && attempt < ownPolicy.maxAttempts)
    return `Not retried: the setting “Attempts” (maxAttempts) allows only ${policy.maxAttempts}.`;
  const isPermanent = [error, ...(error?.causes ?? [])].some((one) => one?.name.startsWith("PermanentStepError"));
  if (disposition.reason !== "non_retryable" || isPermanent || policy.retryOn?.includes(reason) !== false)
    return undefined;
  const isOwn = ownPolicy.retryOn?.includes(reason) === false;
  return `Not retried: ${isOwn ? "the task's own policy" : "the setting “Reasons to retry”"} (retryOn) leaves out ${reason}.`;
}

/** These warnings end an attempt that is then given back, so the next one has the same number. */
const GIVEN_BACK = new Map([
  ["held", "met an outage"],
  ["offline", "found no connection"],
  ["interrupted", "was interrupted"],
]);

function describeWarning({ attempt, reason = "" }: ItemEvent): string {
  if (!attempt) return "Warning";
  return GIVEN_BACK.has(reason) ? `Attempt ${attempt} ${GIVEN_BACK.get(reason)}` : `Warning about attempt ${attempt}`;
}

/** A failed attempt that is retried is a setback and not a failure, so it is never red. */
export function describeEvent(event: ItemEvent): { text: string; tone: string } {
  const { type, attempt, durationMs } = event;
  const subject = attempt ? `Attempt ${attempt}` : "The step";
  const took = durationMs === undefined ? "" : ` after ${duration(durationMs)}`;
  const wordings = {
    enqueued: { text: "Enqueued", tone: "plain" },
    started: { text: `${subject} started`, tone: "plain" },
    succeeded: { text: `${subject} succeeded${took}`, tone: "good" },
    retry_scheduled: { text: `${subject} failed${took}`, tone: "wary" },
    failed: { text: `${subject} failed${took}`, tone: "bad" },
    dropped: { text: "Dropped", tone: "plain" },
    warning: { text: describeWarning(event), tone: "wary" },
    item_completed: { text: "The item completed", tone: "good" },
    item_failed: { text: "The item failed", tone: "bad" },
  };
  return wordings[type];
}
