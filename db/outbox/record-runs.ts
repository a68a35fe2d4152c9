import { sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import type { Claim } from "./claim-steps.js";
import { UNFLUSHED } from "./unflushed.js";

/**
 * Marks steps as `queued` under the runs that the engine made for them. This is one statement that waits for no
 * lock: a row that is locked is being taken by its run, or closed, and either makes the record needless.
 */
export async function recordRuns(db: Database, runs: { claim: Claim; runId: string }[]): Promise<void> {
  if (runs.length === 0) return;
  const rows = runs.map(({ claim, runId }) => ({ step_id: claim.id, count: claim.dispatchCount, run: runId }));
  await db.execute(sql`
    with dispatched as materialized (
      select step_id, run
      from json_to_recordset(${JSON.stringify(rows)}::json) as runs (step_id uuid, count int, run text),
        lateral (
          select from intake.steps where id = step_id and state = 'pending' and dispatch_count = count
          for no key update skip locked) unchanged)
    update intake.steps set state = 'queued', run_id = run, dispatch_failures = 0
    from dispatched where id = step_id and id = any (array(select step_id from dispatched)) and ${UNFLUSHED}`);
}
