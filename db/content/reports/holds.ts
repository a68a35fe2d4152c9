import { count, eq, inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { isHeldBy } from "../../ledger/reads/health.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { EVERY_HOST, holds } from "../../ledger/schema/control.js";
import { items } from "../../ledger/schema/items.js";
import { INSIDE_WINDOW, OUTSIDE_WINDOW, steps } from "../../ledger/schema/steps.js";
import { importMembers } from "../schema/imports.js";

export type StepHold = Pick<typeof holds.$inferSelect, "dependency" | "until" | "message">;

/** The hold that keeps each of these steps waiting. Where there are two, it is that of the connection. */
export async function readHoldsOfSteps(db: Queryable, stepIds: string[]): Promise<Map<string, StepHold>> {
  if (stepIds.length === 0) return new Map();
  const rows = await db
    .select({ stepId: steps.id, dependency: holds.dependency, until: holds.until, message: holds.message })
    .from(steps)
    .innerJoin(holds, isHeldBy)
    .where(inArray(steps.id, stepIds))
    .orderBy(sql`${holds.dependency} = ${EVERY_HOST}`);
  return new Map(rows.map(({ stepId, ...hold }) => [stepId, hold]));
}

/** How many steps of the scope's items wait for each held dependency. One that keeps none waiting is left out. */
export async function countHeldSteps(db: Queryable, scope: Scope): Promise<Map<string, number>> {
  // In the words of two partial indexes, so that no closed step is visited.
  const isWaiting = sql.raw(`(${INSIDE_WINDOW}) or (${OUTSIDE_WINDOW})`);
  const rows = await db
    .select({ dependency: holds.dependency, steps: count() })
    .from(holds)
    .innerJoin(sql`(select * from ${steps} where ${isWaiting}) steps`, isHeldBy)
    .innerJoin(items, eq(items.id, sql`steps.item_id`))
    .where(inScope(scope))
    .groupBy(holds.dependency);
  return new Map(rows.map((row) => [row.dependency, row.steps]));
}

/** The held dependencies for which items of an import wait. */
export async function listHeldDependencies(db: Queryable, importId: string): Promise<string[]> {
  const rows = await db
    .select({ dependency: holds.dependency })
    .from(holds)
    .where(sql`holds.state = 'holding' and exists (
      select from ${importMembers} member join ${steps} using (item_id) where member.import_id = ${importId} and ${isHeldBy})`)
    .orderBy(holds.since);
  return rows.map(({ dependency }) => dependency);
}
