import { and, eq, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { type ItemEvent, toEvent } from "../event.js";
import { events } from "../ledger/schema/events.js";
import { type Item, items } from "../ledger/schema/items.js";
import type { Step } from "../ledger/schema/steps.js";
import { readSteps } from "../steps/rows.js";

/** With an owner, another owner's item is treated as one that does not exist. */
export type Scope = { owner?: string };

export type ItemWithSteps = Item & { steps: Step[] };

export const inScope = ({ owner }: Scope): SQL | undefined =>
  owner === undefined ? undefined : eq(items.owner, owner);

export const readStepsOfItem = (db: Queryable, itemId: string) => readSteps(db, sql`item_id = ${itemId}`);

/** An item and its steps, oldest first. They agree only if `snapshot` is a repeatable-read transaction. */
export async function readItem(snapshot: Queryable, id: string, scope: Scope): Promise<ItemWithSteps | undefined> {
  const [[item], ownSteps] = await Promise.all([
    snapshot
      .select()
      .from(items)
      .where(and(eq(items.id, id), inScope(scope))),
    readStepsOfItem(snapshot, id),
  ]);
  return item && { ...item, steps: ownSteps };
}

export async function readEvents(db: Queryable, itemId: string, { owner }: Scope): Promise<ItemEvent[]> {
  const rows = await db
    .select()
    .from(events)
    .where(and(eq(events.itemId, itemId), owner === undefined ? undefined : eq(events.owner, owner)))
    .orderBy(events.seq);
  return rows.map(toEvent);
}
