import { inArray, notInArray, type SQL, type SQLWrapper } from "drizzle-orm";
import { currentSettings, type LedgerState } from "../ledger-state.js";
import { ALL_TASKS } from "../settings.js";

/** The condition that `task` is not paused. */
export function isNotPaused(state: LedgerState, task: SQLWrapper): SQL {
  const isPaused = (scope: string) => currentSettings(state, scope).values.paused === true;
  const exceptions = Object.keys(state.settings).filter((scope) => isPaused(scope) !== isPaused(ALL_TASKS));
  return isPaused(ALL_TASKS) ? inArray(task, exceptions) : notInArray(task, exceptions);
}
