// A card is an item as a list shows it: its status with its labels and facts, and without its text.
import { eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { items } from "../ledger/schema/items.js";
import type { Facts } from "./facts.js";
import { contents, drafts } from "./schema/contents.js";
import { type FileRole, files } from "./schema/files.js";

const fileIn = (role: FileRole) => sql<string | null>`(
  select file.id from ${files} file where file.item_id = ${items.id} and file.role = ${role})`;

const { id, seq, owner, status, failureReason, failureMessage, host, info, createdAt, statusChangedAt } = items;
const { url, fileName, forcedKind, kind, ownTitle, ownTags, tags, note } = contents;

const columns = {
  ...{ id, seq, owner, status, failureReason, failureMessage, host, info, createdAt, statusChangedAt },
  ...{ url, fileName, forcedKind, kind, ownTitle, ownTags, tags, note },
  firstTask: sql<string>`${items.firstStep} ->> 'task'`,
  /** Until something is published, what has been found so far. */
  facts: sql<Facts | null>`coalesce(${contents.facts}, ${drafts.facts})`,
  coverId: sql<string | null>`coalesce(${fileIn("own_cover")}, ${fileIn("cover")})`,
  originalId: fileIn("original"),
};

const ownContent = eq(contents.itemId, items.id);
const ownDraft = eq(drafts.itemId, items.id);

export type Card = Awaited<ReturnType<typeof selectCards>>[number];

/** An application's own items have no content, and get a card all the same. */
export function selectCards(db: Queryable, where: SQL | undefined) {
  return db.select(columns).from(items).leftJoin(contents, ownContent).leftJoin(drafts, ownDraft).where(where);
}

/** In the order of `ids`. */
export async function readCards(db: Queryable, ids: string[]): Promise<Card[]> {
  if (ids.length === 0) return [];
  const cards = new Map((await selectCards(db, inArray(items.id, ids))).map((card) => [card.id, card]));
  return ids.flatMap((id) => cards.get(id) ?? []);
}

/** A card with the text, and with what else a list leaves out. */
export async function readWholeCard(db: Queryable, itemId: string) {
  const [card] = await db
    .select({ ...columns, text: contents.text, concurrencyKey: items.concurrencyKey, firstStep: items.firstStep })
    .from(items)
    .leftJoin(contents, ownContent)
    .leftJoin(drafts, ownDraft)
    .where(eq(items.id, itemId));
  return card;
}
