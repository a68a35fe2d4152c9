import { inArray } from "drizzle-orm";
import { type ItemStatus, items } from "../schema/items.js";
import type { Transition } from "../transition.js";

/** Only ever called beside the change to a foreground root step that makes the status true. */
export async function setItemStatus(
  t: Transition,
  itemIds: string[],
  status: ItemStatus,
  failure?: { reason: string; message: string },
): Promise<void> {
  if (itemIds.length === 0) return;
  await t.tx
    .update(items)
    .set({
      status,
      statusChangedAt: t.now,
      failureReason: failure?.reason ?? null,
      failureMessage: failure?.message ?? null,
    })
    .where(inArray(items.id, itemIds));
}
