// What follows a commit: its steps go to the engine, runs that lost their steps are cancelled, the next look at the
// ledger is scheduled, and observers are told.
import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, type Offer, recordAnswers } from "../../../db/ledger/functions/claim-work.js";
import { failStep } from "../../../db/ledger/functions/fail-step.js";
import { stepFromJson } from "../../../db/ledger/step.js";
import { type FollowUp, type Reply, unchanged } from "../../../db/ledger/transition.js";
import { storableMessage } from "../../../db/text.js";
import { afterCommit, callLedger, connection, GATHER_MS } from "../connection.js";
import { log, logWarning } from "../log.js";
import { deliverSoon } from "../observers/deliver.js";
import { fakeLedger } from "../process-state.js";
import {
  ANSWER_TIMEOUT_MS,
  describeProblem,
  type EngineLink,
  inTime,
  isNeverTaken,
  NO_ANSWER,
  type RunHandle,
  rateLimitWaitMs,
} from "./engine.js";

/** The runs that the engine has started, by the ids of their steps. */
export type Runs = Map<string, RunHandle>;

/** How long a process that may soon end waits for its dispatch: for the engine's answer, and a moment to record it. */
const PATIENCE_MS = ANSWER_TIMEOUT_MS + 2000;
/** How soon a process tries again by itself, if it could not even schedule a wake-up. */
const LAST_RESORT_MS = 15_000;

const refusal = (problem: string, minWaitMs = 0) => ({
  refusal: storableMessage(`The engine did not take the step, which waits and will be offered again: ${problem}`),
  minWaitMs,
});

/** Offers one step to the engine. A request that it can never take fails the step, and leaves nothing to record. */
async function offerStep(engine: EngineLink, offer: Offer, queuedForMs: number, runs?: Runs): Promise<Answer[]> {
  const step = stepFromJson(offer.step);
  const ids = { stepId: step.id, dispatchId: offer.dispatchId };
  try {
    const run = await engine.trigger(step, offer, queuedForMs);
    runs?.set(step.id, run);
    return [{ ...ids, runId: run.id }];
  } catch (error) {
    if (!isNeverTaken(error)) return [{ ...ids, ...refusal(describeProblem(error), rateLimitWaitMs(error)) }];
    const message = storableMessage(`The engine refused to start it: ${describeProblem(error)}`);
    const cause = { reason: "not_started", message };
    await followUp([await callLedger(failStep, { guard: unchanged(step), cause, why: "non_retryable" }, "own")]);
    return [];
  }
}

/** An answer that takes too long counts as a refusal for now, and is recorded by itself whenever it comes. */
async function offerInTime(engine: EngineLink, offer: Offer, queuedForMs: number, runs?: Runs): Promise<Answer[]> {
  const answering = offerStep(engine, offer, queuedForMs, runs);
  const answers = await inTime(answering);
  if (answers) return answers;
  const recording = answering.then((late) => callLedger(recordAnswers, { answers: late }));
  void afterCommit("record a late answer of the engine", recording);
  return [{ stepId: String(offer.step.id), dispatchId: offer.dispatchId, ...refusal(NO_ANSWER) }];
}

let lastResort: NodeJS.Timeout | undefined;

/** Returns the slot if the engine has taken the wake-up. Otherwise nobody is coming, so this process does, if it lasts. */
async function scheduleWakeUp(engine: EngineLink, { at, inMs }: NonNullable<FollowUp["wakeUp"]>) {
  const isTaken = await inTime(engine.wakeReaper(at, inMs).then(() => true)).catch((err: unknown) => {
    log.warn({ err }, "The engine did not take the run of the reaper that is to look at the open steps.");
  });
  if (isTaken) return at;
  const { unfinished } = connection();
  clearTimeout(lastResort);
  lastResort = setTimeout(() => {
    // The process may have disconnected since.
    Promise.resolve()
      .then(() => (connection().unfinished === unfinished ? dispatch() : undefined))
      .catch(() => {});
  }, LAST_RESORT_MS).unref();
  return undefined;
}

/** Throws unless the next look is scheduled. It is for the reaper, which the engine tries again if it throws. */
export async function ensureWakeUp(): Promise<void> {
  const { wakeUp } = await callLedger(recordAnswers, {}, "own");
  if (wakeUp) await connection().engine?.wakeReaper(wakeUp.at, wakeUp.inMs);
}

let gathering: { answers: Answer[]; recording: Promise<Reply<string[]>> } | undefined;
let gatherUntil = 0;
/** The recordings that are being gathered, or are on their way to the ledger. */
const recordings = new Set<Promise<unknown>>();

/**
 * Records answers that no caller is waiting for: at once if they come alone, and in a burst many with one call. A run
 * can start before its answer is recorded, so its work is not held up.
 */
function recordWithOthers(answers: Answer[]): Promise<Reply<string[]>> {
  if (gathering) {
    gathering.answers.push(...answers);
    return gathering.recording;
  }
  const all = [...answers];
  const record = () => {
    gathering = undefined;
    gatherUntil = performance.now() + GATHER_MS;
    return callLedger(recordAnswers, { answers: all });
  };
  const waitMs = Math.min(gatherUntil - performance.now(), GATHER_MS);
  const recording = (waitMs > 0 ? sleep(waitMs).then(record) : record()).finally(() => recordings.delete(recording));
  if (waitMs > 0) gathering = { answers: all, recording };
  recordings.add(recording);
  return recording;
}

/** Resolves once the answers that no caller waits for have been recorded. Until then, the ledger may not know their runs. */
export async function gatheredAnswers(): Promise<void> {
  await Promise.allSettled(recordings);
}

/** Makes the engine's calls side by side, records its answers, and goes on while there is more and it takes any. */
async function carryOut(followUps: FollowUp[], runs?: Runs, { isAwaited = true } = {}): Promise<void> {
  const { engine } = connection();
  if (!engine) return;
  const claims = followUps.flatMap(({ work }) => work ?? []);
  const offers = claims.flatMap((work) => work.offers.map((offer) => ({ offer, queuedForMs: work.queuedForMs })));
  const runsToCancel = claims.flatMap((work) => work.runsToCancel);
  const hasMore = claims.some((work) => work.hasMore);
  const wakeUp = followUps.at(-1)?.wakeUp;

  const cancelled: string[] = [];
  const [answered, wokenAt] = await Promise.all([
    Promise.all(offers.map(({ offer, queuedForMs }) => offerInTime(engine, offer, queuedForMs, runs))),
    // The next claim knows better when a look is needed.
    wakeUp && !hasMore ? scheduleWakeUp(engine, wakeUp) : undefined,
    ...runsToCancel.map(async (runId) => (await engine.cancel(runId)) && cancelled.push(runId)),
  ]);
  const answers = answered.flat();
  const hasTakenAny = cancelled.length > 0 || answers.some((answer) => "runId" in answer);
  const goesOn = hasMore && (hasTakenAny || answers.length + runsToCancel.length === 0);
  const wakeUpAt = wakeUp && hasMore && !goesOn ? await scheduleWakeUp(engine, wakeUp) : wokenAt;
  if (!goesOn && answers.length + cancelled.length === 0 && !wakeUpAt) return;

  // A step that is cancelled before its run is known leaves that run in the engine, for the whole of any delay.
  const isDelayed = offers.some(({ offer }) => offer.delayMs > 0);
  const isUrgent = isAwaited || isDelayed || goesOn || cancelled.length > 0 || wakeUpAt;
  const { result: firstRefused, ...next } = await (isUrgent
    ? callLedger(recordAnswers, { answers, cancelled, wakeUpAt }, goesOn ? "all" : undefined)
    : recordWithOthers(answers));
  for (const answer of answers) {
    const row = firstRefused.includes(answer.stepId) && offers.find(({ offer }) => offer.step.id === answer.stepId);
    if (row && "refusal" in answer)
      logWarning(stepFromJson(row.offer.step), { reason: "dispatch_failed", message: answer.refusal });
  }
  if (goesOn) await carryOut([next], runs, { isAwaited });
}

const needsEngine = ({ work, wakeUp }: FollowUp) =>
  wakeUp || (work && (work.hasMore || work.offers.length + work.runsToCancel.length > 0));

/** The engine's part of what follows a commit. It does not throw. */
export async function dispatchAfterCommit(followUps: FollowUp[], runs?: Runs): Promise<void> {
  if (!followUps.some(needsEngine)) return;
  const isAwaited = !connection().longLived || runs !== undefined;
  await afterCommit("dispatch steps", carryOut(followUps, runs, { isAwaited }), isAwaited ? PATIENCE_MS : 0);
}

/** Does all that transitions have left to their caller, which has committed them. It does not throw. */
export async function followUp(followUps: FollowUp[], runs?: Runs): Promise<void> {
  const observersDue = followUps.at(-1)?.observersDue ?? [];
  if (observersDue.length === 0 && !followUps.some(needsEngine)) return;
  const { server } = connection();
  if (!server || runs) {
    await Promise.all([dispatchAfterCommit(followUps, runs), deliverSoon(observersDue)]);
    return;
  }
  server.followUp(followUps);
  if (!server.hasSameObservers) await deliverSoon(observersDue);
}

/** `dispatch`, for a server that wants to know what else there is to do. With nothing due, it is one round trip. */
export async function dispatchAndSurvey(): Promise<FollowUp> {
  const found = await callLedger(recordAnswers, {}, "all");
  await Promise.all([carryOut([found]), deliverSoon(found.observersDue)]);
  return found;
}

/**
 * Hands ready steps to the engine, cancels the runs of steps that were closed from outside, and tells the observers.
 * Intake's own calls do this by themselves. Call it after committing a transaction of yours that started items.
 */
export async function dispatch(): Promise<void> {
  if (!fakeLedger.triggers) await dispatchAndSurvey();
}
