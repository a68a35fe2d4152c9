// What an error, or the end of a run, means for a step. Everything here is a pure function.
import { z } from "zod/v4";
import { attemptErrorSchema, type Cause, type DeadLetterReason } from "../../../db/ledger/event.js";
import { CANCELLED } from "../../../db/ledger/functions/cancel-item.js";
import type { Redispatch } from "../../../db/ledger/functions/dispatch-again.js";
import type { Finish } from "../../../db/ledger/functions/finish-step.js";
import type { Outage } from "../../../db/ledger/functions/holds.js";
import { DEFAULT_PATIENCE, whyNoRetry } from "../../../db/ledger/policy.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { storableMessage } from "../../../db/text.js";
import type { RunReport } from "../engine/engine.js";
import { type Classify, classifyFailure, explain } from "../failures.js";
import { describeError, hideSecrets } from "../log.js";

/** What the sweep is to do about a step, from what the engine says of its run. */
export type Verdict =
  | { action: "leave" }
  | { action: "show_awaiting_deploy"; awaitingDeploy: boolean }
  | { action: "succeed"; outcome?: Finish }
  | { action: "fail"; cause: Cause; why: DeadLetterReason }
  | ({ action: "dispatch_again" } & Redispatch);

export type Judged = Cause & { permanent?: boolean };

const MAX_RECOVERIES = 3;
const ALIVE = ["PENDING_VERSION", "DELAYED", "QUEUED", "DEQUEUED", "EXECUTING", "WAITING"];

const LEAVE: Verdict = { action: "leave" };
const SILENT_END = { reason: "crashed", message: "The worker stopped in the middle of an attempt." };
const STALLED = { reason: "stalled", message: "The worker stopped responding." };
const EXPIRED = { reason: "expired", message: "The run expired before any worker picked it up." };
const NOT_STARTED = { reason: "not_started", message: "A worker was started for it, and ended before it could begin." };

/** An error as the ledger stores it: a reason and a message for users, and the error itself for operators. */
export function causeOf(error: unknown, classify?: Classify): Judged {
  const { reason, message, permanent, notBefore } = classifyFailure(explain(error, classify));
  const requestedWaitMs = (notBefore && Math.max(0, Math.ceil(notBefore.getTime() - Date.now()))) || undefined;
  return {
    reason,
    message: storableMessage(hideSecrets(message)),
    permanent,
    requestedWaitMs,
    error: describeError(error),
  };
}

export function outageOf(step: Step): Outage {
  return { patienceMs: (policyOf(step).patience ?? DEFAULT_PATIENCE) * 1000, mayRepeat: step.policy.maxAttempts > 1 };
}

/** The key in a run's metadata under which a hook leaves what it could not tell the ledger. */
export const NOTE_KEY = "intakeOutcome";

const noteSchema = z.object({
  stepId: z.string(),
  attempt: z.int(),
  /** With none, the attempt succeeded. */
  failure: z
    .object({
      reason: z.string(),
      message: z.string(),
      permanent: z.boolean().optional(),
      error: attemptErrorSchema.optional(),
    })
    .optional(),
  outcome: z.custom<Finish>().optional(),
});

export type Note = z.infer<typeof noteSchema>;

/** The note that the step's running attempt left, if it left one. */
function noteOf(step: Step, metadata: RunMetadata): Note | undefined {
  try {
    const note = noteSchema.parse(JSON.parse(String(metadata?.[NOTE_KEY])));
    return step.state === "running" && note.stepId === step.id && note.attempt === step.attempts ? note : undefined;
  } catch {
    return undefined;
  }
}

type RunMetadata = Record<string, unknown> | undefined;

/** Whether a step that has had attempts may have another, and what became of one that never reported its end. */
export function reviewAttempts(
  step: Step,
  metadata: RunMetadata,
): { silentEnd?: Cause; stop?: { cause: Cause; why: DeadLetterReason } } {
  if (step.state !== "running") {
    const cause = { reason: "unknown", message: "The settings leave no more attempts." };
    return step.attempts < policyOf(step).maxAttempts ? {} : { stop: { cause, why: "attempts_exhausted" } };
  }
  const silentEnd = noteOf(step, metadata)?.failure ?? SILENT_END;
  return whyNoRetry(policyOf(step), step.attempts, silentEnd) ? { stop: died(silentEnd) } : { silentEnd };
}

/** For a run that ended with no failure hook, the engine gives only a code, inside the error's message. */
const CAUSES_BY_CODE: [RegExp, Judged][] = [
  [
    /MAYBE_OOM/,
    { reason: "crashed", message: "The worker crashed: it was killed, perhaps for using too much memory." },
  ],
  [/OOM/, { reason: "crashed", message: "The worker crashed: it ran out of memory." }],
  [/STALLED|HEARTBEAT/, STALLED],
  [/INPUT_ERROR/, { reason: "unknown", message: "The task refused its run's payload.", permanent: true }],
  [
    /TASK_PROCESS_|UNCAUGHT_EXCEPTION|HANDLE_ERROR|TASK_RUN_CRASHED/,
    { reason: "crashed", message: "The worker crashed." },
  ],
];

function causeOfCode(error: { message: string } | undefined): Judged | undefined {
  const [, code = ""] = /^trigger\.dev internal error \((\w+)\)/.exec(error?.message ?? "") ?? [];
  return CAUSES_BY_CODE.find(([pattern]) => pattern.test(code))?.[1];
}

const died = (cause: Cause) => ({ action: "fail", cause, why: "run_died" }) as const;

/** Gives a step a new run at no cost in attempts, unless that keeps happening. */
function recover(step: Step, cause: Cause): Verdict {
  if (step.recoveries >= MAX_RECOVERIES) return died(cause);
  return { action: "dispatch_again", cause, countRecovery: true, refundAttempt: step.state === "running" };
}

/** The database was away or had no room, which is no fault of the step's. */
export const isDatabaseFault = ({ reason }: Cause) => reason === "database_unavailable" || reason === "disk_full";

/** A run has ended badly. Only an attempt that was running is spent by that: in any other state, one is still owed. */
function judgeBadEnd(step: Step, cause: Judged, { threw = false } = {}): Verdict {
  const isRunning = step.state === "running";
  if (isDatabaseFault(cause) && !(isRunning && step.policy.maxAttempts === 1)) {
    // A disk stays full until someone makes room. A database that fails only this step, again and again, will not mend.
    return cause.reason === "disk_full"
      ? { action: "dispatch_again", cause, refundAttempt: isRunning }
      : recover(step, cause);
  }
  if (!isRunning) return recover(step, { ...NOT_STARTED, error: cause.error });
  const why = whyNoRetry(policyOf(step), step.attempts, cause);
  if (!why) return { action: "dispatch_again", cause };
  return threw ? { action: "fail", cause, why } : died(cause);
}

/** An attempt that was cut off through no fault of its own is given back, unless the task is not safe to repeat. */
function judgeInterruption(step: Step, what: string): Verdict {
  if (step.state !== "running") return { action: "dispatch_again" };
  if (step.policy.maxAttempts === 1)
    return died({ reason: "crashed", message: `${what} in the middle of a step that is not safe to repeat.` });
  const cause = { reason: "interrupted", message: `${what}. The attempt starts again, and is not counted twice.` };
  return { action: "dispatch_again", cause, refundAttempt: true };
}

/** What becomes of a step whose run the engine does not have. */
export function judgeLostRun(step: Step, { cleanShutdown = false } = {}): Verdict {
  return cleanShutdown || step.state !== "running"
    ? judgeInterruption(step, "Intake was stopped")
    : judgeBadEnd(step, SILENT_END);
}

/**
 * A run that succeeds has closed its step, or left a note that it could not. Otherwise the database has been rolled
 * back, and has lost whatever the run wrote.
 */
function judgeUnrecordedSuccess(step: Step): Verdict {
  const cause = {
    reason: "outcome_lost",
    message: "The step's run has ended, and the database has no record of its work.",
  };
  // A plain task that has not begun an attempt has not said whether it is safe to repeat, and may lack the hooks.
  if (step.plain && step.attempts === 0)
    return died({ ...cause, message: `${cause.message} Does ${step.task} spread itemFailureHooks?` });
  return step.policy.maxAttempts === 1 ? died(cause) : recover(step, cause);
}

/** What a run's status means for its open step. `graceMs` is how long a new run may be unknown to the engine. */
export function judgeRun(step: Step, run: RunReport, { now, graceMs }: { now: Date; graceMs: number }): Verdict {
  // However long a silence lasts, the run may be alive: a wait does not count towards its `maxDuration`.
  if (run.status === "NO_ANSWER") return LEAVE;
  if (run.status === "NOT_FOUND")
    return now.getTime() - (step.dispatchedAt ?? now).getTime() < graceMs ? LEAVE : judgeLostRun(step);

  if (ALIVE.includes(run.status)) {
    const awaitingDeploy = run.status === "PENDING_VERSION";
    return awaitingDeploy === step.awaitingDeploy ? LEAVE : { action: "show_awaiting_deploy", awaitingDeploy };
  }

  const note = noteOf(step, run.metadata);
  if (note?.failure) return judgeBadEnd(step, note.failure, { threw: true });
  const coded = causeOfCode(run.error);
  const error = run.error && describeError(run.error);
  switch (run.status) {
    case "COMPLETED":
      return note ? { action: "succeed", outcome: note.outcome } : judgeUnrecordedSuccess(step);
    case "EXPIRED":
      return step.state === "running" ? judgeBadEnd(step, EXPIRED) : recover(step, EXPIRED);
    case "TIMED_OUT": {
      const message = `The step ran past its limit of ${policyOf(step).maxDuration} s.`;
      return judgeBadEnd(step, { reason: "timed_out", message, permanent: true, error });
    }
    case "CANCELED":
      // In dev, the engine also cancels the runs of a CLI that has stopped, and one that has lost its heartbeat.
      if (run.error?.message.startsWith("Dev session ended")) return judgeInterruption(step, "The dev session ended");
      return coded ? judgeBadEnd(step, { ...coded, error }) : { action: "fail", cause: CANCELLED, why: "cancelled" };
    case "CRASHED": {
      // The engine retries an exit, but only up to the task's own count, whatever the settings allow.
      const permanent = !run.error?.message.includes("EXITED_WITH_NON_ZERO_CODE");
      return judgeBadEnd(step, { ...(coded ?? SILENT_END), permanent, error });
    }
    case "SYSTEM_FAILURE":
      return judgeBadEnd(step, { ...(coded ?? SILENT_END), error });
    case "FAILED":
      // A task refuses its payload before any attempt, and would refuse it in every run.
      if (coded?.permanent) return { action: "fail", cause: { ...coded, error }, why: "non_retryable" };
      return judgeBadEnd(step, coded ? { ...coded, error } : causeOf(run.error), { threw: !coded });
    default:
      return LEAVE;
  }
}
