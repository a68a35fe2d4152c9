import { desc, inArray } from "drizzle-orm";
import type { Database } from "../../connection/connect.js";
import type { Policy } from "../../ledger/policy.js";
import { events } from "../../ledger/schema/events.js";
import { steps } from "../../ledger/schema/steps.js";

const RECENT_EVENTS = 5000;

/** The tasks that have run lately, each with the policy of its latest step. It is all that a server knows of an application's own. */
export function listRecentTasks(db: Database): Promise<{ id: string; policy: Policy }[]> {
  const recent = db.select({ stepId: events.stepId }).from(events).orderBy(desc(events.at)).limit(RECENT_EVENTS);
  return db
    .selectDistinctOn([steps.task], { id: steps.task, policy: steps.policy })
    .from(steps)
    .where(inArray(steps.id, recent))
    .orderBy(steps.task, desc(steps.seq));
}
