import type { ItemView } from "../../contract/items.js";
import { readItem } from "../items/read.js";
import { Refusal } from "../refusal.js";
import { noSuchItem } from "./routing.js";

export async function existingItem(id: string): Promise<ItemView> {
  const item = await readItem(id);
  if (!item) throw noSuchItem(id);
  return item;
}

/** An application's own items share the ledger, but Intake's tasks must leave them alone. */
export async function itemWithContent(id: string): Promise<ItemView> {
  const item = await existingItem(id);
  if (item.hasContent) return item;
  throw new Refusal(
    409,
    "conflict",
    `This item belongs to the task ${item.firstTask}, and has no title, kind or file to change.`,
  );
}
