import type { EngineId } from "../../db/engine-id.js";
import { listStepsWithRuns, makePendingStepsDue, rebindLedger } from "../../db/sweep/engine-change.js";
import { commit } from "./commit.js";
import { database } from "./connection.js";
import { settle } from "./sweep.js";
import { judgeLostRun } from "./verdict.js";

/** Gives the ledger to another engine. Its sweep will not find the old engine's runs, and dispatches their steps again. */
export function switchEngine(engine: EngineId): Promise<void> {
  return commit([], (t) => rebindLedger(t, engine));
}

/**
 * Takes every step back from an embedded runner that has stopped, and so has forgotten its runs. Call it while
 * connected to no engine, so that nothing is dispatched until all have been taken back.
 */
export async function takeBackSteps({ cleanShutdown }: { cleanShutdown: boolean }): Promise<void> {
  for (const step of await listStepsWithRuns(database()))
    await settle(step, () => judgeLostRun(step, { cleanShutdown }));
  await makePendingStepsDue(database());
}
