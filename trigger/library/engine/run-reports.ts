// What the engine's word on a run means for its step. Everything here is a pure function.
import { z } from "zod/v4";
import { attemptErrorSchema } from "../../../db/ledger/event.js";
import { CANCELLED } from "../../../db/ledger/functions/cancel-item.js";
import type { Finish } from "../../../db/ledger/functions/finish-step.js";
import type { Standstill } from "../../../db/ledger/functions/looks.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { policyOf } from "../../../db/ledger/settings.js";
import { describeError } from "../log.js";
import { causeOf, type Ending, type Judged } from "../run/verdict.js";
import { type RunReport, STEP_KEY } from "./engine.js";

export type RunNews =
  { is: "nothing_new" } | ({ is: "standing_still" } & Standstill) | { is: "succeeded"; outcome?: Finish } | Ending;

const ALIVE = ["PENDING_VERSION", "DELAYED", "QUEUED", "DEQUEUED", "EXECUTING", "WAITING"];

const NOTHING_NEW: RunNews = { is: "nothing_new" };
const SILENT_END = { reason: "crashed", message: "The worker stopped in the middle of an attempt." };
const STALLED = { reason: "stalled", message: "The worker stopped responding." };
const EXPIRED = { reason: "expired", message: "The run expired before any worker picked it up." };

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

type RunMetadata = Record<string, unknown> | undefined;

/** The note that the step's running attempt left, if it left one. */
function noteOf(step: Step, metadata: RunMetadata): Note | undefined {
  try {
    const note = noteSchema.parse(JSON.parse(String(metadata?.[NOTE_KEY])));
    return step.state === "running" && note.stepId === step.id && note.attempt === step.attempts ? note : undefined;
  } catch {
    return undefined;
  }
}

/** What became of an attempt that never reported its end, as far as the next attempt of its run can tell. */
export const silentEndOf = (step: Step, metadata: RunMetadata): Judged => noteOf(step, metadata)?.failure ?? SILENT_END;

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

const died = (cause: Judged): Ending => ({ is: "died", cause });

/** How a run ended that the engine does not have. */
export function endOfLostRun(step: Step, { cleanShutdown = false } = {}): Ending {
  return cleanShutdown || step.state !== "running"
    ? { is: "interrupted", what: "Intake was stopped" }
    : died(SILENT_END);
}

/**
 * A run that succeeds has closed its step, or left a note that it could not. Otherwise the database has been rolled
 * back, and has lost whatever the run wrote; or the task has no hooks.
 */
function endOfUnrecordedSuccess(step: Step, metadata: RunMetadata): Ending {
  // Only its run knows whether a plain task is safe to repeat, and the hooks write that beside the step's id.
  const { maxAttempts }: { maxAttempts?: number } = step.plain ? Object(metadata?.[STEP_KEY]) : step.policy;
  const known = maxAttempts ?? (step.attempts > 0 ? step.policy.maxAttempts : undefined);
  const message = "The step's run has ended, and the database has no record of its work.";
  const hint = known === undefined ? ` Does ${step.task} spread itemFailureHooks?` : "";
  return { is: "unrecorded", cause: { reason: "outcome_lost", message: message + hint }, mayRepeat: (known ?? 1) > 1 };
}

type Context = {
  /** The run is so new that the engine's replica may not have it. */
  mayBeUnknown: boolean;
  /** The ledger already shows that the run waits for its task to be deployed. */
  awaitsDeploy: boolean;
};

export function readRun(step: Step, run: RunReport, { mayBeUnknown, awaitsDeploy: isShown }: Context): RunNews {
  // However long a silence lasts, the run may be alive: a wait does not count towards its `maxDuration`.
  if (run.status === "NO_ANSWER") return NOTHING_NEW;
  if (run.status === "NOT_FOUND") return mayBeUnknown ? NOTHING_NEW : endOfLostRun(step);

  if (ALIVE.includes(run.status)) {
    const awaitsDeploy = run.status === "PENDING_VERSION";
    const isSuspended = run.status === "WAITING" && step.state === "running";
    return awaitsDeploy !== isShown || isSuspended ? { is: "standing_still", awaitsDeploy, isSuspended } : NOTHING_NEW;
  }

  const note = noteOf(step, run.metadata);
  if (note?.failure) return { is: "threw", cause: note.failure };
  const coded = causeOfCode(run.error);
  const error = run.error && describeError(run.error);
  switch (run.status) {
    case "COMPLETED":
      return note ? { is: "succeeded", outcome: note.outcome } : endOfUnrecordedSuccess(step, run.metadata);
    case "EXPIRED":
      // Whoever gave a plain task a ttl did not want it to run late.
      return step.plain && step.triggerOptions?.ttl
        ? { is: "refused", cause: EXPIRED, why: "run_died" }
        : died(EXPIRED);
    case "TIMED_OUT": {
      const message = `The step ran past its limit of ${policyOf(step).maxDuration} s.`;
      return died({ reason: "timed_out", message, permanent: true, error });
    }
    case "CANCELED":
      // In dev, the engine also cancels the runs of a CLI that has stopped, and one that has lost its heartbeat.
      if (run.error?.message.startsWith("Dev session ended"))
        return { is: "interrupted", what: "The dev session ended" };
      return coded ? died({ ...coded, error }) : { is: "refused", cause: CANCELLED, why: "cancelled" };
    case "CRASHED": {
      // The engine retries an exit, but only up to the task's own count, whatever the settings allow.
      const permanent = !run.error?.message.includes("EXITED_WITH_NON_ZERO_CODE");
      return died({ ...(coded ?? SILENT_END), permanent, error });
    }
    case "SYSTEM_FAILURE":
      return died({ ...(coded ?? SILENT_END), error });
    case "FAILED":
      // A task refuses its payload before any attempt, and would refuse it in every run.
      if (coded?.permanent) return { is: "refused", cause: { ...coded, error }, why: "non_retryable" };
      return coded ? died({ ...coded, error }) : { is: "threw", cause: causeOf(run.error) };
    default:
      return NOTHING_NEW;
  }
}
