// A hold is what users see of an open breaker: the dependency, its next trial, and the bulk steps that wait for it.
import { count, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { EVERY_HOST } from "../breaker.js";
import { steps } from "../schema/steps.js";
import { breakers, dispatches, lines } from "../schema/waiting.js";
import { inScope, type Scope } from "./item.js";

/** The condition that a breaker keeps a step waiting. */
export const isHeldBy: SQL = sql`breakers.state = 'open' and steps.bulk and steps.state in ('pending', 'queued', 'retry_wait')
  and breakers.dependency in (steps.dependency, case when steps.host is not null then ${EVERY_HOST}::text end)`;

/**
 * The holds that keep steps of the scope's items waiting, each with their number, the longest held first.
 * Only the steps that meet `isCounted`, a condition on `steps`, are counted.
 */
export function readHolds(db: Queryable, scope: Scope = {}, isCounted: SQL = sql`true`) {
  const { dependency, since, until, reason, message } = breakers;
  const heldLines = sql`lateral (
    select id, owner from ${lines} where lane = 'bulk' and lines.dependency = breakers.dependency
    union all
    select id, owner from ${lines} where needs_connection and breakers.dependency = ${EVERY_HOST}) lines`;
  const waiting = sql`lateral (
    select from ${steps} where line = lines.id and ${isCounted}
    union all
    select from ${dispatches} join ${steps} on steps.id = step_id
    where dispatches.line = lines.id and state <> 'running' and ${isCounted}) waiting`;
  return db
    .select({ dependency, since, until, reason, message, steps: count() })
    .from(breakers)
    .innerJoin(heldLines, sql`${inScope(scope, sql`lines.owner`) ?? sql`true`}`)
    .innerJoin(waiting, sql`true`)
    .where(eq(breakers.state, "open"))
    .groupBy(dependency)
    .orderBy(since);
}

export type StepHold = Pick<typeof breakers.$inferSelect, "dependency" | "until" | "message">;

/** The hold that keeps each of these steps waiting. Where there are two, it is that of the connection. */
export async function readHoldsOfSteps(db: Queryable, stepIds: string[]): Promise<Map<string, StepHold>> {
  if (stepIds.length === 0) return new Map();
  const rows = await db
    .select({ stepId: steps.id, dependency: breakers.dependency, until: breakers.until, message: breakers.message })
    .from(steps)
    .innerJoin(breakers, isHeldBy)
    .where(inArray(steps.id, stepIds))
    .orderBy(sql`${breakers.dependency} = ${EVERY_HOST}`);
  return new Map(rows.map(({ stepId, ...hold }) => [stepId, hold]));
}
