import { sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { isHeldBy, readHolds } from "../../ledger/reads/holds.js";
import type { Scope } from "../../ledger/reads/item.js";
import { steps } from "../../ledger/schema/steps.js";
import { breakers } from "../../ledger/schema/waiting.js";
import { trash } from "../schema/contents.js";
import { importMembers } from "../schema/imports.js";

/** The ledger knows nothing of the trash, so it holds the steps of trashed items too. Nobody is waiting for those. */
const isAwaited = sql`not exists (select from ${trash} trash where trash.item_id = steps.item_id)`;

export const readHoldsOutsideTrash = (db: Queryable, scope: Scope) => readHolds(db, scope, isAwaited);

/** The held dependencies for which items of an import wait. */
export async function listHeldDependencies(db: Queryable, importId: string): Promise<string[]> {
  const rows = await db
    .select({ dependency: breakers.dependency })
    .from(breakers)
    .where(sql`breakers.state = 'open' and exists (
      select from ${importMembers} member join ${steps} using (item_id)
      where member.import_id = ${importId} and ${isHeldBy} and ${isAwaited})`)
    .orderBy(breakers.since);
  return rows.map(({ dependency }) => dependency);
}
