import { readCards } from "../../../db/content/cards.js";
import { database } from "../../../trigger/index.js";
import type { CardView, ItemView } from "../../contract/items.js";
import { readItem } from "../items/read.js";
import { cardView } from "../items/views.js";
import { Refusal } from "../refusal.js";
import { noSuchItem } from "./routing.js";

export async function existingItem(id: string): Promise<ItemView> {
  const item = await readItem(id);
  if (!item) throw noSuchItem(id);
  return item;
}

/** An application's own items share the ledger, but Intake's tasks must leave them alone. */
export async function itemWithContent(id: string): Promise<CardView> {
  const [card] = await readCards(database(), [id]);
  if (!card) throw noSuchItem(id);
  const item = cardView(card, undefined);
  if (item.hasContent) return item;
  throw new Refusal(
    409,
    "conflict",
    `This item belongs to the task ${item.firstTask}, and has no title, kind or file to change.`,
  );
}
