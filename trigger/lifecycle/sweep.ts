import { setTimeout as sleep } from "node:timers/promises";
import { later } from "../../db/disposition.js";
import { engineMismatch } from "../../db/engine-id.js";
import { LedgerMismatchError } from "../../db/errors.js";
import type { Step } from "../../db/ledger/schema/steps.js";
import { applyVerdict, type Verdict } from "../../db/sweep/apply-verdict.js";
import { claimLookups, findStepOfRun, MS_PER_LOOKUP, spendLookups } from "../../db/sweep/claim-lookups.js";
import { recordSweep } from "../../db/sweep/record-sweep.js";
import { commit } from "./commit.js";
import { connection, database } from "./connection.js";
import { deliverEvents } from "./deliver.js";
import { dispatch } from "./dispatch.js";
import type { Engine, RunReport } from "./engine.js";
import { log } from "./log.js";
import { judgeRun } from "./verdict.js";

const BATCH = 20;
/** Trigger.dev answers from a replica, which may not have a new run yet. The embedded runner has no such lag. */
const GRACE_MS = { "trigger.dev": 60_000, embedded: 0 };

export type SweepReport = {
  /** Runs that were looked up. */
  checked: number;
  /** Steps that were closed, dispatched again or marked. */
  changed: number;
};

/** This process's engine, and the ledger's time. It throws if the two do not belong together. */
async function ownEngine(): Promise<{ engine: Engine; now: Date }> {
  const { engine } = connection();
  if (!engine) throw new Error("A sweep needs an engine to ask: set TRIGGER_SECRET_KEY.");
  return commit([], async (t) => {
    const mismatch = engineMismatch(t.engine, engine.id);
    if (mismatch) throw new LedgerMismatchError(mismatch);
    return { engine, now: t.now };
  });
}

/** Judges a step and acts on the verdict. It never throws: one bad row must not stop a sweep. */
export async function settle(step: Step, judge: () => Verdict): Promise<boolean> {
  try {
    const verdict = judge();
    return verdict.action !== "leave" && (await commit([step.itemId], (t) => applyVerdict(t, step, verdict)));
  } catch (err) {
    log.error({ err, itemId: step.itemId, stepId: step.id }, "The sweep could not settle a step.");
    return false;
  }
}

async function check(engine: Engine, step: Step, now: Date): Promise<{ run: RunReport; changed: boolean }> {
  const run = await engine.lookUp(String(step.runId));
  return { run, changed: await settle(step, () => judgeRun(step, run, { now, graceMs: GRACE_MS[engine.id.kind] })) };
}

/** Checks one run at once, for an engine that says when a run has ended. */
export async function checkRun(runId: string): Promise<void> {
  const step = await findStepOfRun(database(), runId);
  if (!step) return;
  const { engine, now } = await ownEngine();
  await check(engine, step, now);
}

/** With no run to ask about, a run that cannot exist shows whether the engine answers. */
async function probe(engine: Engine): Promise<RunReport[]> {
  return (await commit([], (t) => spendLookups(t, 1))) > 0 ? [await engine.lookUp("run_probe")] : [];
}

/**
 * Asks the engine about every open run and settles the steps of those that have ended. It then dispatches what is
 * ready and delivers what is due. Any number of sweeps may run at once.
 *
 * @param waitMs How long it may wait for the shared budget of look-ups. What it does not reach, the next takes first.
 */
export async function sweep({ waitMs = 0 }: { waitMs?: number } = {}): Promise<SweepReport> {
  const { engine, now } = await ownEngine();
  const since = later(now, 1);
  const deadline = performance.now() + waitMs;
  const budgeted = engine.id.kind !== "embedded";
  const report = { checked: 0, changed: 0 };
  let answers: RunReport[] = [];

  for (;;) {
    const { steps, drained } = await commit([], (t) => claimLookups(t, { since, limit: BATCH, budgeted }));
    const results = await Promise.all(steps.map((step) => check(engine, step, now)));
    report.checked += results.length;
    report.changed += results.filter(({ changed }) => changed).length;
    if (results.length > 0) answers = results.map(({ run }) => run);
    if (drained || problemIn(answers)) break;
    if (steps.length === BATCH) continue;
    if (performance.now() + BATCH * MS_PER_LOOKUP > deadline) break;
    await sleep(BATCH * MS_PER_LOOKUP);
  }

  const problem = problemIn(answers.length > 0 ? answers : await probe(engine));
  await commit([], (t) => recordSweep(t, problem));
  await dispatch();
  if (!connection().longLived) await deliverEvents();
  return report;
}

/** Why the engine gave no answer at all; `null` if it gave one; `undefined` if it was not asked. */
function problemIn(answers: RunReport[]): string | null | undefined {
  const problems = answers.flatMap((run) => (run.status === "NO_ANSWER" ? [run.problem] : []));
  return problems.length < answers.length ? null : problems[0];
}
