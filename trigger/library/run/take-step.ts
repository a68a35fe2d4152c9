// How a run gets its step, or learns that it must not go on.
import { AbortTaskRunError } from "@trigger.dev/sdk";
import { type Enrolment, enrolRun, PLAIN_TRIGGER } from "../../../db/ledger/functions/plain-steps.js";
import { type AttemptRequest, startAttempt } from "../../../db/ledger/functions/start-attempt.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { warningsOf } from "../../../db/ledger/settings.js";
import { stepFromJson } from "../../../db/ledger/step.js";
import { unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { commit } from "../commit.js";
import { silentEndOf } from "../engine/run-reports.js";
import { logWarning } from "../log.js";
import { Attempt, outlastOutage } from "./attempt.js";
import { judge, recordVerdict } from "./endings.js";

export const RUN_REFUSED = "This run does not hold its step, so it has done nothing.";

/** `step` is the step that the run was dispatched for, or else how to make it one. */
export type RunToStart = Omit<AttemptRequest, "stepId" | "dispatchId"> & {
  step: Pick<AttemptRequest, "stepId" | "dispatchId"> | Enrolment;
  /** The run's, in which its last attempt may have left a note. */
  metadata?: Record<string, unknown>;
};

async function askForStep(run: RunToStart): Promise<Step | undefined> {
  const { step: which, metadata: notes, ...request } = run;
  const outcome = await ("stepId" in which
    ? commit(startAttempt, { ...request, ...which })
    : commit(enrolRun, { ...request, ...which }));
  if (outcome.is === "no_step") return undefined;
  if (outcome.is === "refused") throw new AbortTaskRunError(RUN_REFUSED);
  const step = stepFromJson(outcome.step);
  if ("warning" in outcome && outcome.warning)
    logWarning(step, { reason: PLAIN_TRIGGER, message: String(outcome.warning) });
  if (outcome.is === "started") {
    if (run.silentEnd) logWarning(step, run.silentEnd);
    return step;
  }

  const silentEnd = step.state === "running" ? silentEndOf(step, notes) : undefined;
  const verdict = await judge(step, silentEnd ? { is: "died", cause: silentEnd } : { is: "due" });
  if (verdict.action === "retry" && !verdict.refundAttempt)
    return askForStep({ ...run, reviewed: unchanged(step), silentEnd });
  await recordVerdict(step, verdict);
  throw new AbortTaskRunError(RUN_REFUSED);
}

/**
 * Starts an attempt. Aborts a run that must not go on. A run gets no step if one of its item's steps awaits it, or if it
 * is background work on an item that does not exist.
 */
export async function takeStep(run: RunToStart, signal: AbortSignal): Promise<Attempt | undefined> {
  const step = await outlastOutage(signal, () => askForStep(run));
  if (!step) return undefined;
  const attempt = new Attempt(step, signal);

  const warnings = (step.attempts === 1 ? warningsOf(step) : []).map((message) => ({
    reason: "bad_setting",
    message: storableMessage(message),
  }));
  if (warnings.length > 0) await attempt.record({ warnings });
  return attempt;
}
