import { sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { isHeldBy } from "../../ledger/reads/holds.js";
import { steps } from "../../ledger/schema/steps.js";
import { breakers } from "../../ledger/schema/waiting.js";
import { importMembers } from "../schema/imports.js";

/** The held dependencies for which items of an import wait. */
export async function listHeldDependencies(db: Queryable, importId: string): Promise<string[]> {
  const rows = await db
    .select({ dependency: breakers.dependency })
    .from(breakers)
    .where(sql`breakers.state = 'open' and exists (
      select from ${importMembers} member join ${steps} using (item_id) where member.import_id = ${importId} and ${isHeldBy})`)
    .orderBy(breakers.since);
  return rows.map(({ dependency }) => dependency);
}
