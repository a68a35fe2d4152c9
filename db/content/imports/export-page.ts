import { and, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { items } from "../../ledger/schema/items.js";
import { type Card, selectCards } from "../cards.js";
import { isOutsideTrash } from "../trash.js";

const PAGE_SIZE = 500;

/** The next cards by age. Neither an item's date nor its `seq` ever changes, so pages miss none and repeat none. */
export function readCardsAfter(db: Queryable, last?: Card): Promise<Card[]> {
  const isLater = last && sql`(${items.createdAt}, ${items.seq}) > (${last.createdAt.toISOString()}, ${last.seq})`;
  return selectCards(db, and(isLater, isOutsideTrash)).orderBy(items.createdAt, items.seq).limit(PAGE_SIZE);
}
