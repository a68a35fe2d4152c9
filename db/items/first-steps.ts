import { inArray } from "drizzle-orm";
import { items } from "../ledger/schema/items.js";
import type { StepSpec } from "../step-spec.js";
import type { NewStep, Place } from "../steps/create.js";
import type { Transition } from "../transition.js";

/** The step that each item began with, ready to be created again. */
export async function firstStepsOf(
  t: Transition,
  itemIds: string[],
  place: Omit<Place, "itemId" | "info">,
  given?: Map<string, StepSpec | undefined>,
): Promise<NewStep[]> {
  const rows = await t.tx
    .select({ itemId: items.id, info: items.info, spec: items.firstStep })
    .from(items)
    .where(inArray(items.id, itemIds))
    .orderBy(items.seq);
  return rows.map((row) => ({ ...row, ...place, spec: given?.get(row.itemId) ?? row.spec }));
}
