import { sql } from "drizzle-orm";
import type { ItemStatus } from "../ledger/schema/items.js";
import type { Transition } from "../transition.js";

/** Only ever called beside the change to a foreground root step that makes the status true. */
export async function setItemStatus(
  t: Transition,
  itemIds: string[],
  status: ItemStatus,
  failure?: { reason: string; message: string },
): Promise<void> {
  if (itemIds.length === 0) return;
  await t.send(sql`update intake.items set status = ${status}, status_changed_at = ${t.now.toISOString()},
    failure_reason = ${failure?.reason ?? null}, failure_message = ${failure?.message ?? null} where id in ${itemIds}`);
}
