// How an attempt's end is decided and written to the ledger.
import { failStep, retryStep } from "../../../db/ledger/functions/fail-step.js";
import type { Step } from "../../../db/ledger/schema/steps.js";
import { unchanged } from "../../../db/ledger/transition.js";
import { commit } from "../commit.js";
import { logWarning } from "../log.js";
import { tellFailure } from "./outages.js";
import { decide, type Ending, type Verdict } from "./verdict.js";

/** Tells the step's breakers, and then decides with what they say. */
export async function judge(step: Step, ending: Ending, recoveries?: number): Promise<Verdict> {
  return decide(step, ending, { recoveries, heldBy: await tellFailure(step, ending) });
}

/** Commits a verdict. Returns how long it is until the next attempt, or `undefined` if the step has changed meanwhile. */
export async function recordVerdict(step: Step, verdict: Verdict): Promise<number | undefined> {
  const guard = unchanged(step);
  if (verdict.action === "fail") {
    return (await commit(failStep, { guard, cause: verdict.cause, why: verdict.why })) ? Infinity : undefined;
  }
  const { action: _, ...retry } = verdict;
  const inMs = await commit(retryStep, { guard, ...retry });
  if (inMs !== null && retry.cause && retry.backoffMs === undefined) logWarning(step, retry.cause);
  return inMs ?? undefined;
}
