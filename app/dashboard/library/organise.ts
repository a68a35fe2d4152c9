// What can be done to one card or to many. These are no hooks, because the toast with Undo outlives the page.

import type { CardView, ItemView } from "../../contract/items.js";
import { ARCHIVED, isAmong, STARRED, without } from "../../contract/rules.js";
import type { Retagged, Skipped, TagChange } from "../../contract/types.js";
import { type Params, readParams } from "../address.js";
import { cache } from "../api/cache.js";
import { send } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { counted } from "../words/numbers.js";
import { changeCards, isCard, type Listing, type Slot } from "./listing.js";
import { type Done, withUndo } from "./undo.js";
import { showInSelection } from "./use-selection.js";

const IDS_A_REQUEST = 1000;

/** Joins the list named `done` from each reply, and tells of the items that were passed over. */
async function post<One = string>(path: string, done: string, ids: string[], rest?: object): Promise<One[]> {
  const all: One[] = [];
  const skipped: Skipped[] = [];
  for (let at = 0; at < ids.length; at += IDS_A_REQUEST) {
    const itemIds = ids.slice(at, at + IDS_A_REQUEST);
    const { body } = await send<Record<string, One[]> & { skipped: Skipped[] }>("POST", path, { itemIds, ...rest });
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
  showInSelection(change);
  for (const [key, listing] of cache.getQueriesData<Listing>({ queryKey: ["listing"] })) {
    if (listing)
      cache.setQueryData(
        key,
        changeCards(listing, (slot) => change(slot, Object(key[1]))),
      );
  }
}

type Retagging = TagChange & { restoreTags?: string[] };

function withChange<Card extends CardView>(card: Card, { added, removed }: Retagged, asked: Retagging): Card {
  const { addTags = [], removeTags = [], restoreTags = [] } = asked;
  const changed = (tags: string[], gained: string[], lost: string[]) => [
    ...without(tags, lost),
    ...without(gained, tags),
  ];
  return {
    ...card,
    tags: changed(card.tags, added, removed),
    ownTags: changed(card.ownTags, addTags, [...removeTags, ...restoreTags]),
  };
}

function leavesListing({ addTags = [], removeTags = [] }: Retagging, { starred, archived, tag }: Params): boolean {
  const needed = [tag, starred && STARRED, archived === "true" && ARCHIVED].flatMap((name) => name || []);
  return without(removeTags, addTags).some(isAmong(needed)) || (archived === "false" && isAmong(addTags)(ARCHIVED));
}

async function changeTags(ids: string[], change: Retagging): Promise<Retagged[]> {
  const changed = await post<Retagged>("/api/tag", "changed", ids, change);
  const byId = new Map(changed.map((one) => [one.id, one]));
  await showInListings((slot, filter) => {
    const one = byId.get(slot.id);
    if (one && leavesListing(change, filter)) return null;
    return one && isCard(slot) ? withChange(slot, one, change) : slot;
  });
  await cache.cancelQueries({ queryKey: ["item"] });
  for (const one of changed)
    cache.setQueryData<ItemView>(["item", encodeURIComponent(one.id)], (item) => item && withChange(item, one, change));
  return changed;
}

/** An item that had a tag before keeps it, and an automatic tag is so again. Items that changed alike go in one request. */
async function changeBack(changed: Retagged[]): Promise<void> {
  const groups = Map.groupBy(changed, ({ added, removed, wereAutomatic = [] }) =>
    JSON.stringify({ addTags: without(removed, wereAutomatic), removeTags: added, restoreTags: wereAutomatic }),
  );
  for (const [reverse, alike] of groups)
    await changeTags(
      alike.map(({ id }) => id),
      JSON.parse(reverse),
    );
}

async function retag(ids: string[], change: TagChange, did: string, isQuiet = false): Promise<Done | undefined> {
  const changed = await changeTags(ids, change);
  if (changed.length === 0) return undefined;
  return { text: `${did} ${counted(changed.length, "item")}.`, reverse: () => changeBack(changed), isQuiet };
}

export const tag = (ids: string[], change: TagChange, did = "Changed the tags of") => withUndo(retag(ids, change, did));

export function star(ids: string[], isStarred: boolean): Promise<void> {
  // One star is seen to change, and is as quickly changed back, unless its card leaves the view with it.
  const isQuiet = ids.length === 1 && !readParams(location.search).starred;
  const change = isStarred ? { addTags: [STARRED] } : { removeTags: [STARRED] };
  return withUndo(retag(ids, change, isStarred ? "Starred" : "Took the star from", isQuiet));
}

export const archive = (ids: string[], isArchived: boolean) =>
  isArchived ? tag(ids, { addTags: [ARCHIVED] }, "Archived") : tag(ids, { removeTags: [ARCHIVED] }, "Unarchived");

async function move(where: "trash" | "untrash", ids: string[]): Promise<Done | undefined> {
  const moved = new Set(await post(`/api/${where}`, `${where}ed`, ids));
  await showInListings((slot, { trash }) => (moved.has(slot.id) && !trash === (where === "trash") ? null : slot));
  if (moved.size === 0) return undefined;
  const items = counted(moved.size, "item");
  return where === "trash"
    ? { text: `Moved ${items} to the trash.`, reverse: () => move("untrash", [...moved]) }
    : { text: `Put ${items} back.`, reverse: () => move("trash", [...moved]) };
}

export const trash = (ids: string[]) => withUndo(move("trash", ids));

export const untrash = (ids: string[]) => withUndo(move("untrash", ids));

export async function retry(ids: string[]): Promise<void> {
  const { length } = await post("/api/requeue", "requeued", ids);
  if (length > 0) notify({ text: `Retrying ${counted(length, "item")}.` });
}

export async function dismiss(ids: string[]): Promise<void> {
  const { length } = await post("/api/dismiss", "dismissed", ids);
  if (length > 0) notify({ text: `Dismissed ${counted(length, "failure")}.` });
}
