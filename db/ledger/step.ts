// A step's states, and a step as the SQL functions give it. A run needs these, and must not load drizzle for them.
import type { Step } from "./schema/steps.js";
import { readStamp, type Stamp } from "./settings.js";
import { readInput } from "./step-spec.js";

/** Constants as a literal list, for constraints, and for queries that a partial index must match. */
export const literals = (values: readonly string[]): string => `(${values.map((value) => `'${value}'`).join(", ")})`;

/** The states in which the engine has a run of the step. */
export const RUN_STATES = ["queued", "running", "retry_wait"] as const;
export const OPEN_STATES = ["pending", ...RUN_STATES, "waiting_children"] as const;
export const STEP_STATES = [...OPEN_STATES, "succeeded", "failed", "dropped"] as const;

/** Only `foreground` steps decide their item's status. `reprocess` and `side` (a cover, say) are background steps. */
export const STEP_ROLES = ["foreground", "reprocess", "side"] as const;
/**
 * A `joined` child was triggered from outside, and is not its parent's own work. Its failure fails the parent with no
 * fallback, and it goes over to whatever takes the parent's place.
 */
export const CHILD_POLICIES = ["fail_parent", "ignore", "joined"] as const;

// Conditions on a step. They are literal, so that the partial indexes match the queries that use them.
export const IS_OPEN = `state in ${literals(OPEN_STATES)}`;
export const HAS_RUN = `state in ${literals(RUN_STATES)}`;
/** When a step joined its line, or will. A retry goes behind the steps that were already waiting. */
export const IN_LINE_SINCE = "coalesce(next_run_at, created_at)";
/** A failed root step whose place nothing has taken: what Retry and requeue start from. */
export const OUTSTANDING_FAILURE = "state = 'failed' and parent_id is null and not replaced";
/** On its dispatch: a step of a user's own action that waits in the engine's queue. */
export const QUEUED_FOR_A_USER = "accepted and line is null and run_attempt is null and problem is null";

/** A step as `to_jsonb` gives it. */
export type StepJson = Record<string, unknown>;

function readColumn(name: string, value: unknown): unknown {
  if (value === null) return null;
  if (name.endsWith("_at")) return new Date(String(value));
  return name === "settings" ? readStamp(value as Stamp) : name === "input" ? readInput(value) : value;
}

const fieldNames = new Map<string, string>();

function fieldOf(column: string): string {
  const field = fieldNames.get(column) ?? column.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  fieldNames.set(column, field);
  return field;
}

export function stepFromJson(row: StepJson): Step {
  // A function leaves these out where its caller has no use for them, since they can be large.
  const step: Record<string, unknown> = { input: null, memo: null, fallback: null };
  for (const [name, value] of Object.entries(row)) step[fieldOf(name)] = readColumn(name, value);
  return step as Step;
}
