import { sql } from "drizzle-orm";
import { RUN_STATES, type Step } from "../ledger/schema/steps.js";
import { whyNoRetry } from "../policy.js";
import { recordEvent } from "../record-event.js";
import { policyOf, warningsOf } from "../settings.js";
import type { Transition } from "../transition.js";
import { dispatchAgain } from "./dispatch-again.js";
import { failStep } from "./fail.js";
import { unchanged } from "./guards.js";
import { isHeldBack } from "./holds.js";
import { lockSteps, updateSteps } from "./rows.js";

export type Run = { itemId: string; stepId: string; task: string; runId: string; runAttempt: number };

export const SILENT_END = {
  reason: "crashed",
  message: "The worker stopped in the middle of an attempt.",
};

function mayTake(step: Step, run: Run): boolean {
  if (step.state === "pending") return step.released;
  const isLater = run.runAttempt > (step.runAttempt ?? 0);
  return step.runId === run.runId && isLater && RUN_STATES.some((state) => state === step.state);
}

/** Takes the step for one attempt, and counts it. Returns `undefined` to a run that must not go on. */
export async function startAttempt(t: Transition, run: Run): Promise<Step | undefined> {
  const [step] = await lockSteps(t.tx, sql`id = ${run.stepId} and item_id = ${run.itemId} and task = ${run.task}`);
  if (!step) return undefined;

  const isRepeatedCall = step.state === "running" && step.runId === run.runId && step.runAttempt === run.runAttempt;
  if (isRepeatedCall) return step;
  if (!mayTake(step, run)) return undefined;

  const policy = policyOf(step);
  const endedSilently = step.state === "running";
  if (endedSilently) recordEvent(t, step, "warning", { ...SILENT_END, attempt: step.attempts });
  if (endedSilently ? whyNoRetry(policy, step.attempts, SILENT_END) : step.attempts >= policy.maxAttempts) {
    const failure = endedSilently ? SILENT_END : { reason: "unknown", message: "The settings leave no more attempts." };
    await failStep(t, unchanged(step), failure, { why: endedSilently ? "run_died" : "attempts_exhausted" });
    return undefined;
  }
  if (await isHeldBack(t, step)) {
    await dispatchAgain(t, unchanged(step), { leaveWindow: true });
    return undefined;
  }

  const [started] = await updateSteps(t.tx, unchanged(step), {
    state: "running",
    runId: run.runId,
    runAttempt: run.runAttempt,
    attempts: step.attempts + 1,
    startedAt: t.now,
    nextRunAt: null,
    awaitingDeploy: false,
    dispatchFailures: 0,
  });
  if (!started) return undefined;

  const warnings = step.runAttempt === null ? warningsOf(step) : [];
  for (const message of warnings) recordEvent(t, started, "warning", { reason: "bad_setting", message });
  recordEvent(t, started, "started", { attempt: started.attempts });
  return started;
}
