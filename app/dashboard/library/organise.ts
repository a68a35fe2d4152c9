// What can be done to one card or to many. These are no hooks, because the toast with Undo outlives the page.

import type { CardView, ItemView } from "../../contract/items.js";
import { ARCHIVED, isAmong, STARRED, without } from "../../contract/rules.js";
import type { Retagged, Skipped, TagChange } from "../../contract/types.js";
import type { Params } from "../address.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { counted } from "../words/numbers.js";
import { changeCards, isCard, type Listing, type Slot } from "./listing.js";

const IDS_A_REQUEST = 1000;

/** Joins the list named `done` from each reply, and tells of the items that were passed over. */
async function post<Done = string>(path: string, done: string, ids: string[], rest?: object): Promise<Done[]> {
  const all: Done[] = [];
  const skipped: Skipped[] = [];
  for (let at = 0; at < ids.length; at += IDS_A_REQUEST) {
    const itemIds = ids.slice(at, at + IDS_A_REQUEST);
    const { body } = await send<Record<string, Done[]> & { skipped: Skipped[] }>("POST", path, { itemIds, ...rest });
    all.push(...(body[done] ?? []));
    skipped.push(...body.skipped);
  }
  const whys = [...new Set(skipped.map(({ why }) => why))].join(" ");
  if (whys) notify({ tone: "bad", text: `Could not change ${counted(skipped.length, "item")}. ${whys}` });
  return all;
}

/** Changes the cards in every listing at once, and keeps a poll that began before from undoing that. */
async function showInListings(change: (slot: Slot, filter: Params) => Slot | null): Promise<void> {
  await cache.cancelQueries({ queryKey: ["listing"] });
  for (const [key, listing] of cache.getQueriesData<Listing>({ queryKey: ["listing"] })) {
    if (listing)
      cache.setQueryData(
        key,
        changeCards(listing, (slot) => change(slot, Object(key[1]))),
      );
  }
}

let undoLast: (() => void) | undefined;

export const undo = () => undoLast?.();

function notifyWithUndo(text: string, reverse: () => Promise<unknown>): void {
  let isUndone = false;
  const onPress = async () => {
    if (isUndone) return;
    isUndone = true;
    await reverse().then(
      () => notify({ text: `Undone: ${text}` }, id),
      (error: Error) => notify({ tone: "bad", text: error.message }),
    );
    await cache.invalidateQueries();
  };
  undoLast = onPress;
  const id = notify({ text, answers: [{ label: "Undo", onPress }] });
}

function withChange<Card extends CardView>(card: Card, { added, removed }: Retagged): Card {
  const changed = (tags: string[]) => [...without(tags, removed), ...without(added, tags)];
  return { ...card, tags: changed(card.tags), ownTags: changed(card.ownTags) };
}

function leavesListing({ added, removed }: Retagged, { starred, archived, tag }: Params): boolean {
  const needed = [tag, starred && STARRED, archived === "true" && ARCHIVED].flatMap((name) => name || []);
  return removed.some(isAmong(needed)) || (archived === "false" && isAmong(added)(ARCHIVED));
}

async function changeTags(ids: string[], change: TagChange): Promise<Retagged[]> {
  const changed = await post<Retagged>("/api/tag", "changed", ids, change);
  const byId = new Map(changed.map((one) => [one.id, one]));
  await showInListings((slot, filter) => {
    const one = byId.get(slot.id);
    if (one && leavesListing(one, filter)) return null;
    return one && isCard(slot) ? withChange(slot, one) : slot;
  });
  await cache.cancelQueries({ queryKey: ["item"] });
  for (const one of changed)
    cache.setQueryData<ItemView>(["item", encodeURIComponent(one.id)], (item) => item && withChange(item, one));
  return changed;
}

/** An item that had a tag before keeps it. Items that changed alike go back in one request. */
async function changeBack(changed: Retagged[]): Promise<void> {
  const groups = new Map<string, string[]>();
  for (const { id, added, removed } of changed) {
    const reverse = JSON.stringify({ addTags: removed, removeTags: added });
    groups.set(reverse, [...(groups.get(reverse) ?? []), id]);
  }
  for (const [reverse, ids] of groups) await changeTags(ids, JSON.parse(reverse));
}

export async function tag(ids: string[], change: TagChange, did = "Changed the tags of"): Promise<void> {
  const changed = await changeTags(ids, change);
  if (changed.length > 0) notifyWithUndo(`${did} ${counted(changed.length, "item")}.`, () => changeBack(changed));
}

/** One star is seen to change, and is as quickly changed back. */
export async function star(ids: string[], isStarred: boolean): Promise<void> {
  const change = isStarred ? { addTags: [STARRED] } : { removeTags: [STARRED] };
  await (ids.length === 1 ? changeTags(ids, change) : tag(ids, change, isStarred ? "Starred" : "Took the star from"));
}

export const archive = (ids: string[], isArchived: boolean) =>
  isArchived ? tag(ids, { addTags: [ARCHIVED] }, "Archived") : tag(ids, { removeTags: [ARCHIVED] }, "Unarchived");

async function move(where: "trash" | "untrash", ids: string[]): Promise<string[]> {
  const moved = new Set(await post(`/api/${where}`, `${where}ed`, ids));
  await showInListings((slot, { trash }) => (moved.has(slot.id) && !trash === (where === "trash") ? null : slot));
  return [...moved];
}

export async function trash(ids: string[]): Promise<void> {
  const moved = await move("trash", ids);
  if (moved.length > 0)
    notifyWithUndo(`Moved ${counted(moved.length, "item")} to the trash.`, () => move("untrash", moved));
}

export async function untrash(ids: string[]): Promise<void> {
  const moved = await move("untrash", ids);
  if (moved.length > 0) notifyWithUndo(`Put ${counted(moved.length, "item")} back.`, () => move("trash", moved));
}

export async function retry(ids: string[]): Promise<void> {
  const { length } = await post("/api/requeue", "requeued", ids);
  if (length > 0) notify({ text: `Retrying ${counted(length, "item")}.` });
}

export async function dismiss(ids: string[]): Promise<void> {
  const { length } = await post("/api/dismiss", "dismissed", ids);
  if (length > 0) notify({ text: `Dismissed ${counted(length, "failure")}.` });
}
