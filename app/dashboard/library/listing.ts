// The pages of cards that have been scrolled through. Only those in view are read again, so a poll costs the same at
// any depth, and what is saved while someone reads far down does not move their cards.

import type { CardView } from "../../contract/items.js";
import type { Page } from "../../contract/types.js";

/** A card, or only its id, which holds its place until its page has been read again. */
export type Slot = CardView | { id: string };

export const isCard = (slot: Slot): slot is CardView => "status" in slot;

/** Each page with the cursor that it was read from. */
export type Listing = (Partial<Omit<Page, "items">> & { items: Slot[]; cursor: string | null })[];

/** The places of the first and last card that are wanted. */
export type Span = { first: number; last: number };

export const lengthOf = (listing: Listing) => listing.reduce((sum, { items }) => sum + items.length, 0);

/** The page that holds the card at `place`, or the last page, and the place of that page's first card. */
export function locate(listing: Listing, place: number): { index: number; start: number } {
  let start = 0;
  for (const [index, { items }] of listing.entries()) {
    if (place < start + items.length || index === listing.length - 1) return { index, start };
    start += items.length;
  }
  return { index: 0, start };
}

/** Reads the pages that cover `span`, new ones included. Later pages are kept if they still follow on. */
export async function refresh(
  listing: Listing,
  span: Span,
  readPage: (cursor: string | null) => Promise<Page>,
): Promise<Listing> {
  const { index: located, start } = locate(listing, span.first);
  // A page whose cards were all taken away has them again after an Undo.
  const index = listing.slice(0, located).findLastIndex(({ items }) => items.length > 0) + 1;
  const pages = listing.slice(0, index);
  let cursor = listing[index]?.cursor ?? null;
  let end = start;
  // A span left over from a longer listing must not have every page up to it read.
  const last = span.last - Math.max(0, span.first - lengthOf(listing));
  do {
    const page = await readPage(cursor);
    pages.push({ ...page, cursor });
    end += page.items.length;
    cursor = page.nextCursor;
  } while (cursor && end <= last);

  const later = listing.slice(pages.length);
  return cursor && later[0]?.cursor === cursor ? [...pages, ...later] : pages;
}

/** A search's ranks can shift between two reads, and put a card on two pages. */
export function cardsOf(listing: Listing): Slot[] {
  const slots = new Map<string, Slot>();
  for (const slot of listing.flatMap(({ items }) => items)) {
    if (isCard(slot) || !slots.has(slot.id)) slots.set(slot.id, slot);
  }
  return [...slots.values()];
}

/**
 * The cards that are known to be in a view, in order. An earlier card that the listing lacks has left the view, unless
 * it came after the listing's last card. That part of the view has not been loaded again, so such a card is kept.
 */
export function viewOf(cards: Slot[], hasMore: boolean, known: Slot[]): Slot[] {
  const end = hasMore ? known.findIndex(({ id }) => id === cards.at(-1)?.id) : -1;
  if (end < 0) return cards;
  const listed = new Set(cards.map(({ id }) => id));
  return [...cards, ...known.slice(end).filter(({ id }) => !listed.has(id))];
}

/** Null removes a card. */
export const changeCards = (listing: Listing, change: (slot: Slot) => Slot | null): Listing =>
  listing.map((page) => ({ ...page, items: page.items.flatMap((slot) => change(slot) ?? []) }));

export const replaceCard = (listing: Listing, id: string, card: CardView | null): Listing =>
  changeCards(listing, (old) => (old.id !== id ? old : card && { ...card, snippet: isCard(old) ? old.snippet : null }));

/** Enough to lay the listing out again, and to read any page of it without those before. */
export const outlineOf = (listing: Listing): Listing =>
  listing.map(({ cursor, nextCursor, items }) => ({ cursor, nextCursor, items: items.map(({ id }) => ({ id })) }));
