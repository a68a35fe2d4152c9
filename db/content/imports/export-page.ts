import { and, count, eq, inArray, isNotNull, like, or, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { items } from "../../ledger/schema/items.js";
import { type Card, selectCards } from "../cards.js";
import { contents } from "../schema/contents.js";
import { isOutsideTrash } from "../trash.js";

export type ExportedCard = Card & { tagsAreEdited: boolean };

const PAGE_SIZE = 500;

/** The next cards by age. Neither an item's date nor its `seq` ever changes, so pages miss none and repeat none. */
export async function readCardsAfter(db: Queryable, scope: Scope, last?: Card): Promise<ExportedCard[]> {
  const isLater = last && sql`(${items.createdAt}, ${items.seq}) > (${last.createdAt.toISOString()}, ${last.seq})`;
  const cards = await selectCards(db, and(isLater, isOutsideTrash, inScope(scope)))
    .orderBy(items.createdAt, items.seq)
    .limit(PAGE_SIZE);
  const ids = cards.map(({ id }) => id);
  const edited = await db
    .select({ id: contents.itemId })
    .from(contents)
    .where(and(inArray(contents.itemId, ids), sql`(${contents.tagsAreEdited} or ${contents.removedTags} <> '[]')`));
  const editedIds = new Set(edited.map(({ id }) => id));
  return cards.map((card) => ({ ...card, tagsAreEdited: editedIds.has(card.id) }));
}

/** What an export does not hold. */
export async function countLeftOut(db: Queryable, scope: Scope): Promise<{ passwords: number; uploads: number }> {
  // Spares most rows the pattern and the join.
  const mayCount = or(like(contents.url, "%@%"), isNotNull(contents.fileName));
  const [counts = { passwords: 0, uploads: 0 }] = await db
    .select({
      passwords: count(sql`nullif(${contents.url} ~ '^https?://[^/:@]*:[^/@]+@', false)`),
      uploads: count(contents.fileName),
    })
    .from(contents)
    .innerJoin(items, eq(items.id, contents.itemId))
    .where(and(mayCount, isOutsideTrash, inScope(scope)));
  return counts;
}
