// Settles the steps of runs that ended with no hook, by asking the engine what became of them.
import { setTimeout as sleep } from "node:timers/promises";
import { and, eq } from "drizzle-orm";
import { LedgerMismatchError } from "../../../db/connection/errors.js";
import { type EngineId, engineMismatch } from "../../../db/ledger/engine-id.js";
import { dispatchAgain } from "../../../db/ledger/functions/dispatch-again.js";
import { failStep } from "../../../db/ledger/functions/fail-step.js";
import { finishStep } from "../../../db/ledger/functions/finish-step.js";
import { checkMirrors, MIRROR_BATCH } from "../../../db/ledger/functions/mirrors.js";
import {
  claimLookups,
  LOOKUP_BATCH,
  type LookupRequest,
  MS_PER_LOOKUP,
  recordSweep,
  resetEngine,
  showAwaitingDeploy,
} from "../../../db/ledger/functions/sweep.js";
import { readSteps } from "../../../db/ledger/reads/item.js";
import { hasRun, type Step, stepFromJson, steps } from "../../../db/ledger/schema/steps.js";
import { unchanged } from "../../../db/ledger/transition.js";
import { commit, type Within } from "../commit.js";
import { connection, database } from "../connection.js";
import { log } from "../log.js";
import { deliverEvents } from "../observers/deliver.js";
import { judgeLostRun, judgeRun, type Verdict } from "../run/verdict.js";
import { dispatch } from "./dispatch.js";
import type { EngineLink, RunReport } from "./engine.js";

/** Trigger.dev answers from a replica, which may not have a new run yet. The embedded runner has no such lag. */
const GRACE_MS = { "trigger.dev": 60_000, embedded: 0 };

/** How long a server leaves a run alone after making or checking it. */
const QUIET_MS = { running: 2000, waiting: 30_000 };

export type SweepReport = {
  /** Runs that were looked up. */
  checked: number;
  /** Steps that were closed, dispatched again or marked. */
  changed: number;
};

/** Acts on a verdict, unless the step has changed since it was read. */
export async function applyVerdict(run: Within, step: Step, verdict: Verdict): Promise<boolean> {
  const guard = unchanged(step);
  switch (verdict.action) {
    case "leave":
      return false;
    case "succeed":
      return (await run(finishStep, { ...verdict.outcome, guard })) === "finished";
    case "fail":
      return run(failStep, { guard, ...verdict });
    case "dispatch_again":
      return run(dispatchAgain, { guard, ...verdict });
    case "show_awaiting_deploy":
      return run(showAwaitingDeploy, { guard, ...verdict });
  }
}

/** It never throws: one bad row must not stop a sweep. */
async function settle(step: Step, judge: () => Verdict): Promise<boolean> {
  const ids = { itemId: step.itemId, stepId: step.id, runId: step.runId };
  try {
    const verdict = judge();
    const changed = await applyVerdict(commit, step, verdict);
    // The warning before a new run is logged by itself.
    if (changed && verdict.action === "fail" && verdict.cause.error)
      log.warn({ ...ids, error: verdict.cause.error }, "A run ended without settling its step.");
    return changed;
  } catch (err) {
    log.error({ err, ...ids }, "The sweep could not settle a step.");
    return false;
  }
}

async function check(engine: EngineLink, step: Step, now: Date): Promise<{ run: RunReport; changed: boolean }> {
  const run = await engine.lookUp(String(step.runId));
  return { run, changed: await settle(step, () => judgeRun(step, run, { now, graceMs: GRACE_MS[engine.id.kind] })) };
}

function ownEngine(): EngineLink {
  const { engine } = connection();
  if (!engine) throw new Error("A sweep needs an engine to ask: set TRIGGER_SECRET_KEY.");
  return engine;
}

async function checkBatch(engine: EngineLink, request: Omit<LookupRequest, "engine">) {
  const { otherEngine, now, steps: rows, ...batch } = await commit(claimLookups, { ...request, engine: engine.id });
  if (otherEngine) throw new LedgerMismatchError(engineMismatch(otherEngine, engine.id));
  return { ...batch, results: await Promise.all(rows.map((row) => check(engine, stepFromJson(row), new Date(now)))) };
}

/** Checks one run at once, for the embedded runner, which says when a run has ended. */
export async function checkRun(runId: string): Promise<void> {
  for (const step of await readSteps(database(), and(hasRun, eq(steps.runId, runId))))
    await check(ownEngine(), step, new Date());
}

/** Checks the running steps that have not been checked in the last moments. A server does this every second. */
export async function checkRunningSteps(): Promise<void> {
  await checkBatch(ownEngine(), { onlyRunning: true, quietMs: QUIET_MS.running });
}

/** The sweep of a server that checks running steps by itself. It spends one batch on the runs that only wait. */
export async function sweepWaitingRuns(): Promise<void> {
  const { results, drained } = await checkBatch(ownEngine(), { quietMs: QUIET_MS.waiting });
  await endSweep(
    results.map(({ run }) => run),
    { mayAsk: drained },
  );
}

async function endSweep(answers: RunReport[], { mayAsk }: { mayAsk: boolean }): Promise<void> {
  // With no run to ask about, a run that cannot exist shows whether the engine answers.
  const heard = answers.length === 0 && mayAsk ? [await ownEngine().lookUp("run_probe")] : answers;
  await commit(recordSweep, { engineProblem: problemIn(heard) });
}

/**
 * Asks the engine about every open run and settles the steps of those that have ended. It then dispatches what is
 * ready and delivers what is due. Any number of sweeps may run at once.
 *
 * @param waitMs How long it may wait for the shared budget of look-ups. What it does not reach, the next takes first.
 */
export async function sweep({ waitMs = 0 }: { waitMs?: number } = {}): Promise<SweepReport> {
  const engine = ownEngine();
  const deadline = performance.now() + waitMs;
  const report = { checked: 0, changed: 0 };
  let answers: RunReport[] = [];
  let batch: Awaited<ReturnType<typeof checkBatch>> | undefined;

  for (;;) {
    batch = await checkBatch(engine, { since: batch?.since });
    const { results, drained } = batch;
    report.checked += results.length;
    report.changed += results.filter(({ changed }) => changed).length;
    if (results.length > 0) answers = results.map(({ run }) => run);
    if (drained || problemIn(answers)) break;
    if (results.length === LOOKUP_BATCH) continue;
    if (performance.now() + LOOKUP_BATCH * MS_PER_LOOKUP > deadline) break;
    await sleep(LOOKUP_BATCH * MS_PER_LOOKUP);
  }

  report.changed += await reapRows();
  await endSweep(answers, { mayAsk: batch.drained });
  await dispatch();
  if (!connection().longLived) await deliverEvents();
  return report;
}

/** Fails the application's rows that have said `processing` for hours and have no item. */
async function reapRows(): Promise<number> {
  const reaped = await commit(checkMirrors, null);
  return reaped < MIRROR_BATCH ? reaped : reaped + (await reapRows());
}

/** Why the engine gave no answer at all; `null` if it gave one; `undefined` if it was not asked. */
function problemIn(answers: RunReport[]): string | null | undefined {
  const problems = answers.flatMap((run) => (run.status === "NO_ANSWER" ? [run.problem] : []));
  return problems.length < answers.length ? null : problems[0];
}

/** Gives the ledger to another engine. Its sweep will not find the old engine's runs, and dispatches their steps again. */
export async function switchEngine(engine: EngineId): Promise<void> {
  await commit(resetEngine, { engine });
}

/**
 * Takes every step back from an embedded runner that has stopped, and so has forgotten its runs. Call it while
 * connected to no engine, so that nothing is dispatched until all have been taken back.
 */
export async function takeBackSteps({ cleanShutdown }: { cleanShutdown: boolean }): Promise<void> {
  for (const step of await readSteps(database(), hasRun))
    await settle(step, () => judgeLostRun(step, { cleanShutdown }));
  await commit(resetEngine, {});
}
