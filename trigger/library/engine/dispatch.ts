// Hands the ledger's ready steps to the engine, and cancels the runs of steps that were closed from outside.
import { engineMismatch } from "../../../db/ledger/engine-id.js";
import {
  CLAIM_SIZE,
  claimWork,
  type EngineAnswers,
  recordRuns,
  type Survey,
  surveyWork,
  type Work,
} from "../../../db/ledger/functions/claim-work.js";
import { failStep } from "../../../db/ledger/functions/fail-step.js";
import { noteSuccess } from "../../../db/ledger/functions/holds.js";
import { type Step, stepFromJson } from "../../../db/ledger/schema/steps.js";
import { type FollowUp, unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { afterCommit, callLedger, connection } from "../connection.js";
import { log, logWarnings } from "../log.js";
import { deliverSoon } from "../observers/deliver.js";
import { describeProblem, type EngineLink, isMalformed, rateLimitWaitMs } from "./engine.js";

/** Long enough for a slow engine. With no server running, a step that is not handed over now waits for the reaper. */
const ENGINE_PATIENCE_MS = 12_000;

let lastMismatch: string | undefined;

/** A trigger option that the engine refuses is a mistake in code, which no later offer would mend. */
async function failMalformed(step: Step, problem: string): Promise<void> {
  const cause = { reason: "not_started", message: `The engine refused the step's trigger options: ${problem}` };
  await callLedger(failStep, { guard: unchanged(step), cause, why: "non_retryable" });
  await dispatch();
}

/** Makes the engine's calls side by side. A step that it does not take stays `pending`. */
async function askEngine(engine: EngineLink, { steps, queuedForMs, runsToCancel }: Work): Promise<EngineAnswers> {
  const answers: EngineAnswers = { started: [], refused: [], cancelled: [] };
  const starting = steps.map(async ({ step: row, delayMs }) => {
    const step = stepFromJson(row);
    const { id, dispatchCount } = step;
    try {
      answers.started.push({ id, dispatchCount, runId: await engine.trigger(step, { delayMs, queuedForMs }) });
    } catch (error) {
      const problem = storableMessage(describeProblem(error));
      if (step.triggerOptions && isMalformed(error)) return failMalformed(step, problem);
      answers.refused.push({ id, dispatchCount, problem, minWaitMs: rateLimitWaitMs(error) });
    }
  });
  const cancelling = runsToCancel.map(async (runId) => (await engine.cancel(runId)) && answers.cancelled.push(runId));
  await Promise.all([...starting, ...cancelling]);
  return answers;
}

/** Claims work, unless some is given, and goes on for as long as there may be more and the engine takes any. */
async function dispatchSteps(claimed?: Work): Promise<void> {
  const { engine } = connection();
  if (!engine) return;
  const work = claimed ?? (await callLedger(claimWork, { engine: engine.id })).result;

  const mismatch = work.otherEngine && engineMismatch(work.otherEngine, engine.id);
  if (mismatch && mismatch !== lastMismatch) log.error(`Nothing is dispatched from here. ${mismatch}`);
  lastMismatch = mismatch;
  if (work.steps.length + work.runsToCancel.length === 0) return;

  const answers = await askEngine(engine, work);
  logWarnings((await callLedger(recordRuns, answers)).followUps);
  const hasMoreSteps = work.steps.length >= CLAIM_SIZE && answers.started.length > 0;
  if (hasMoreSteps || answers.cancelled.length === CLAIM_SIZE) await dispatchSteps();
}

async function moveWorkOn(followUps: FollowUp[]): Promise<void> {
  const { leaveToServer } = connection();
  if (leaveToServer) return leaveToServer(followUps);

  const [first, ...others] = followUps.flatMap(({ claimed }) => claimed ?? []);
  if (first) await dispatchSteps({ ...first, steps: [first, ...others].flatMap(({ steps }) => steps) });
  for (const { succeeded } of followUps) if (succeeded) await callLedger(noteSuccess, { stepId: succeeded });
  if (followUps.some(({ claimWork, succeeded }) => claimWork || succeeded)) await dispatchSteps();
}

/** Dispatches what a commit has claimed, and then whatever else it may have made ready. It does not throw. */
export async function dispatchAfterCommit(followUps: FollowUp[]): Promise<void> {
  const hasWork = followUps.some(({ claimed, claimWork, succeeded }) => claimed || claimWork || succeeded);
  if (hasWork) await afterCommit("dispatch steps", moveWorkOn(followUps), ENGINE_PATIENCE_MS);
}

/** `dispatch`, for a server that wants to know what else there is to do. With nothing due, it is one round trip. */
export async function dispatchAndSurvey(): Promise<Survey> {
  const { result: survey } = await callLedger(surveyWork, { engine: connection().engine?.id });
  await Promise.all([dispatchSteps(survey), deliverSoon(survey.observersDue)]);
  return survey;
}

/**
 * Hands ready steps to the engine, cancels the runs of steps that were closed from outside, and tells the observers.
 * Intake's own calls do this by themselves. Call it after committing a transaction of yours that started items.
 */
export async function dispatch(): Promise<void> {
  await dispatchAndSurvey();
}
