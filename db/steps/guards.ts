// The conditions under which a step may be written. Constants are literals, so that the partial indexes match them.
import { type SQL, sql } from "drizzle-orm";
import { listOf } from "../ledger/schema/columns.js";
import { OPEN_STATES, RUN_STATES, type Step } from "../ledger/schema/steps.js";

/** One attempt of one run: the only thing that may write to a running step. */
export type Holder = { itemId: string; stepId: string; runId: string; attempt: number };

export const isOpen: SQL = sql`steps.state in ${listOf(OPEN_STATES)}`;

export const hasRun: SQL = sql`steps.state in ${listOf(RUN_STATES)}`;

/** A failed root step whose place nothing has taken: what Retry and requeue start from. */
export const isOutstandingFailure: SQL = sql`steps.state = 'failed' and steps.parent_id is null and not steps.replaced`;

export const hasNoOpenChild: SQL = sql`not exists (
  select from intake.steps child where child.parent_id = steps.id and child.state in ${listOf(OPEN_STATES)})`;

export function heldBy({ stepId, runId, attempt }: Holder): SQL {
  return sql`steps.id = ${stepId} and steps.state = 'running'
    and steps.run_id = ${runId} and steps.attempts = ${attempt}`;
}

/** For a writer that holds no attempt, and decided from a row that it read earlier. */
export function unchanged(step: Pick<Step, "id" | "state" | "runId" | "dispatchCount" | "attempts">): SQL {
  return sql`steps.id = ${step.id} and steps.state = ${step.state}
    and steps.run_id is not distinct from ${step.runId}
    and steps.dispatch_count = ${step.dispatchCount} and steps.attempts = ${step.attempts}`;
}

export function stillOpen(stepId: string): SQL {
  return sql`steps.id = ${stepId} and ${isOpen}`;
}

/** Bulk work and children reach the engine through a bounded window. */
export function isWindowed(step: { bulk: boolean; parentId?: string | null }): boolean {
  return step.bulk || Boolean(step.parentId);
}
