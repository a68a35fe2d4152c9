import { and, type SQL } from "drizzle-orm";
import type { Step } from "../ledger/schema/steps.js";
import type { Transition } from "../transition.js";
import { isOutstandingFailure } from "./guards.js";
import { updateSteps } from "./rows.js";

/** Claims failed root steps for whatever takes their place. Of any number of claims on one, a single one gets it. */
export function replaceFailures(t: Transition, which: SQL | undefined): Promise<Step[]> {
  return updateSteps(t.tx, and(which, isOutstandingFailure), { replaced: true });
}
