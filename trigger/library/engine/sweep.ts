// Settles the steps of runs that ended with no hook, by asking the engine what became of them.
import { setTimeout as sleep } from "node:timers/promises";
import type { EngineId } from "../../../db/ledger/engine-id.js";
import { finishStep } from "../../../db/ledger/functions/finish-step.js";
import {
  claimLookups,
  LOOK_AFTER_MS,
  LOOKUP_BATCH,
  type Lookup,
  type LookupRequest,
  MS_PER_LOOKUP,
  recordStandstill,
} from "../../../db/ledger/functions/looks.js";
import { checkMirrors, MIRROR_BATCH } from "../../../db/ledger/functions/mirrors.js";
import { recordSweep, resetEngine } from "../../../db/ledger/functions/sweep.js";
import { readSteps } from "../../../db/ledger/reads/item.js";
import { hasRun, type Step } from "../../../db/ledger/schema/steps.js";
import { stepFromJson } from "../../../db/ledger/step.js";
import { unchanged } from "../../../db/ledger/transition.js";
import { commit } from "../commit.js";
import { afterCommit, callLedger, connection } from "../connection.js";
import { database } from "../database.js";
import { log, logWarning } from "../log.js";
import { deliverEvents } from "../observers/deliver.js";
import { judge, recordVerdict } from "../run/endings.js";
import { dispatch, gatheredAnswers } from "./dispatch.js";
import { type EngineLink, inTime, NO_ANSWER, type RunReport } from "./engine.js";
import { endOfLostRun, type RunNews, readRun } from "./run-reports.js";

/** Trigger.dev answers from a replica, which may not have a new run yet. The embedded runner has no such lag. */
const GRACE_MS = { "trigger.dev": 60_000, embedded: 0 };

/** How long a server leaves a run alone after making or checking it. It looks more often than the ledger asks. */
const QUIET_MS = { running: 2000, waiting: 15_000 };

export type SweepReport = {
  /** Runs that were looked up. */
  checked: number;
  /** Steps that were closed, dispatched again or marked. */
  changed: number;
};

async function actOn(step: Step, news: RunNews, recoveries: number): Promise<boolean> {
  const guard = unchanged(step);
  if (news.is === "nothing_new") return false;
  if (news.is === "succeeded") return (await commit(finishStep, { ...news.outcome, guard })).is === "finished";
  if (news.is === "standing_still") {
    const { awaitsDeploy, isSuspended } = news;
    const isRecorded = await commit(recordStandstill, { guard, awaitsDeploy, isSuspended });
    if (isRecorded && awaitsDeploy)
      logWarning(step, { reason: "not_deployed", message: `The run waits for ${step.task} to be deployed.` });
    return isRecorded && !isSuspended;
  }

  const verdict = await judge(step, news, recoveries);
  const changed = (await recordVerdict(step, verdict)) !== undefined;
  // The warning before a new run is logged by itself.
  if (changed && verdict.action === "fail" && verdict.cause.error) {
    const ids = { itemId: step.itemId, stepId: step.id, runId: step.runId };
    log.warn({ ...ids, error: verdict.cause.error }, "A run ended without settling its step.");
  }
  return changed;
}

/** Acts on what has become of a step's run, unless the step has changed. One bad row must not stop a sweep. */
async function settle(step: Step, read: () => RunNews, recoveries = 0): Promise<boolean> {
  try {
    return await actOn(step, read(), recoveries);
  } catch (err) {
    log.error({ err, itemId: step.itemId, stepId: step.id, runId: step.runId }, "The sweep could not settle a step.");
    return false;
  }
}

type Check = {
  /** Why the engine gave no answer in time, or null if it gave one. */
  problem: string | null;
  /** Whether the step was changed. After a late answer, that is known only then. */
  changing: Promise<boolean>;
};

async function check(engine: EngineLink, { step: row, ageMs, awaitsDeploy, recoveries }: Lookup): Promise<Check> {
  const step = stepFromJson(row);
  const mayBeUnknown = ageMs < GRACE_MS[engine.id.kind];
  const answering: Promise<RunReport> = engine.lookUp(String(step.runId));
  const changing = answering.then((run) =>
    settle(step, () => readRun(step, run, { mayBeUnknown, awaitsDeploy }), recoveries),
  );
  const run = await inTime(answering);
  if (run) await changing;
  else void afterCommit("act on a late answer of the engine", changing);
  return { problem: !run ? NO_ANSWER : run.status === "NO_ANSWER" ? run.problem : null, changing };
}

function ownEngine(): EngineLink {
  const { engine } = connection();
  if (!engine) throw new Error("A sweep needs an engine to ask: set TRIGGER_SECRET_KEY.");
  return engine;
}

async function checkBatch(request: LookupRequest): Promise<{ checks: Check[]; drained: boolean }> {
  const engine = ownEngine();
  const { lookups, drained } = await commit(claimLookups, request);
  return { checks: await Promise.all(lookups.map((lookup) => check(engine, lookup))), drained };
}

/** Checks one run at once, for the embedded runner, which says when a run has ended. */
export async function checkRun(runId: string): Promise<void> {
  await gatheredAnswers();
  await checkBatch({ runId });
}

/** Checks the running steps that have not been checked in the last moments. A server does this every second. */
export async function checkRunningSteps(): Promise<void> {
  await checkBatch({ onlyRunning: true, aheadMs: LOOK_AFTER_MS - QUIET_MS.running });
}

/** The sweep that a server repeats. On Trigger.dev it leaves most of the budget to `checkRunningSteps`. */
export async function sweepForServer(): Promise<void> {
  const mostBatches = ownEngine().id.kind === "embedded" ? Infinity : 1;
  await sweepRuns({ aheadMs: LOOK_AFTER_MS - QUIET_MS.waiting }, 0, mostBatches);
}

/** Looks up the runs that `request` asks for, for up to `waitMs`, and then does the rest of a sweep. */
export async function sweepRuns(request: LookupRequest, waitMs = 0, mostBatches = Infinity): Promise<SweepReport> {
  const deadline = performance.now() + waitMs;
  const all: Check[] = [];
  /** It stays `undefined` while the engine has not been asked. */
  let engineProblem: string | null | undefined;

  for (let batches = 1; ; batches++) {
    const { checks, drained } = await checkBatch(batches === 1 ? request : { ...request, everyRun: false });
    all.push(...checks);
    if (checks.length > 0) engineProblem = checks.every(({ problem }) => problem) ? checks[0]?.problem : null;
    if (drained && engineProblem === undefined) engineProblem = await ownEngine().findProblem();
    if (drained || engineProblem || batches === mostBatches) break;
    if (checks.length === LOOKUP_BATCH) continue;
    if (performance.now() + LOOKUP_BATCH * MS_PER_LOOKUP > deadline) break;
    await sleep(LOOKUP_BATCH * MS_PER_LOOKUP);
  }

  let changed = await reapRows();
  const counting = Promise.all(all.map(async ({ changing }) => (await changing) && changed++));
  await afterCommit("count what the sweep changed", counting, Math.max(1, deadline - performance.now()));
  await callLedger(recordSweep, { hasAsked: engineProblem !== undefined, engineProblem });
  await dispatch();
  if (!connection().longLived) await deliverEvents();
  return { checked: all.length, changed };
}

/**
 * Asks the engine about every open run and settles the steps of those that have ended. It then dispatches what is
 * ready and delivers what is due. Any number of sweeps may run at once.
 *
 * @param waitMs How long it may wait for the shared budget of look-ups. What it does not reach, the next takes first.
 */
export function sweep({ waitMs = 0 }: { waitMs?: number } = {}): Promise<SweepReport> {
  return sweepRuns({ everyRun: true }, waitMs);
}

/** Mends the application's rows that say `processing` untruly. Returns how many had no item, and were failed. */
async function reapRows(everyProblem = true): Promise<number> {
  const { checked, reaped } = await commit(checkMirrors, { everyProblem });
  return checked < MIRROR_BATCH ? reaped : reaped + (await reapRows(false));
}

/** Gives the ledger to another engine. Its sweep will not find the old engine's runs, and dispatches their steps again. */
export async function switchEngine(engine: EngineId): Promise<void> {
  await commit(resetEngine, { engine, isWatched: false });
}

/** Says whether the engine now lives in a process that sweeps by itself, so that the ledger needs no wake-ups. */
export async function setWatched(isWatched: boolean): Promise<void> {
  await commit(resetEngine, { isWatched });
}

/**
 * Takes every step back from an embedded runner that has stopped, and so has forgotten its runs. Call it while
 * connected to no engine, so that nothing is dispatched until all have been taken back.
 */
export async function takeBackSteps({ cleanShutdown }: { cleanShutdown: boolean }): Promise<void> {
  for (const step of await readSteps(database(), hasRun))
    await settle(step, () => endOfLostRun(step, { cleanShutdown }));
  await setWatched(false);
}
