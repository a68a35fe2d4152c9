// Where someone was in the library, so that Back and a reload return there. The browser cannot do that by itself: by
// then the cards may have left memory, and the page is too short to scroll.
import { useEffectEvent, useLayoutEffect, useRef } from "react";
import { remembered } from "../parts/remembered.js";
import { cardsOf, type Listing, outlineOf } from "./listing.js";

/** The card that has the keyboard's focus, and its place, for when it is gone. */
type Focus = { id: string; index: number };
/** `first` is the place of a card at the top of the window, and `row` the row that it had when the page was at `top`. */
export type Place = { listing: Listing; top: number; first: number; row: number; focus?: Focus };

/** In pixels, but for `columns`. The grid's `top` is from the top of the page. */
type Layout = { columns: number; rowHeight: number; top: number };

/** A listing as it is being looked at. `place` is where it was left, if this is a return to it. */
export type Visit = { address: string; listing: Listing; place?: Place };

const places = remembered<Place>("sessionStorage", "library places", 10);

const [arrival] = performance.getEntriesByType("navigation");
let isReturning = arrival instanceof PerformanceNavigationTiming && arrival.type !== "navigate";
// wouter announces the last two, for a link and for a search that is being typed.
for (const type of ["popstate", "pushState", "replaceState"]) {
  addEventListener(type, () => {
    isReturning = type === "popstate";
  });
}

export const recallPlace = (address: string) => (isReturning ? places.recall(address) : undefined);

export const focusCard = (index: number, options?: FocusOptions) =>
  document.querySelector<HTMLElement>(`.grid > [aria-posinset="${index + 1}"] h2 a`)?.focus(options);

/**
 * Returns to the visit's place, and keeps it for the next. A focus that is lost with its card, as when that is archived,
 * goes to the card that takes its place. Call the function that it returns with each card that is focused or clicked.
 */
export function usePlace({ address, listing, place }: Visit, layout: Layout): (focus: Focus) => void {
  const { columns, rowHeight } = layout;
  const current = useRef<Place>({ listing, top: 0, first: 0, row: 0 });

  // By the time that the grid goes, the next page has scrolled to its own top.
  const noteScroll = useEffectEvent(() => {
    const here = current.current;
    const row = Math.max(0, Math.round((scrollY - layout.top) / rowHeight));
    // Within its row the card stays the same, so that a phone that is turned twice is back where it was.
    Object.assign(here, { top: scrollY, row, first: row === here.row ? here.first : row * columns });
  });

  useLayoutEffect(() => {
    const here: Place = { top: scrollY, first: 0, row: 0, ...place, listing: [] };
    current.current = here;
    if (place) scrollTo(0, place.top);
    // Or on Back the browser would follow with its own pixels, which are wrong once the window has another width.
    history.scrollRestoration = "manual";

    const noteLeaving = ({ target }: Event) => {
      if (target instanceof Element && !target.closest(".grid, .selection-bar, .toasts, dialog"))
        here.focus = undefined;
    };
    const keep = () => places.keep(address, { ...here, listing: outlineOf(here.listing) });
    const ended = new AbortController();
    const options = { capture: true, signal: ended.signal };
    for (const type of ["scroll", "click"]) addEventListener(type, () => noteScroll(), options);
    for (const type of ["focusin", "pointerdown"]) addEventListener(type, noteLeaving, options);
    addEventListener("pagehide", keep, options);
    return () => {
      ended.abort();
      history.scrollRestoration = "auto";
      keep();
    };
  }, [address, place]);

  // With another number of columns, as on a phone that is turned, the same card is in another row.
  useLayoutEffect(() => {
    const here = current.current;
    const row = Math.floor(here.first / columns);
    if (row === here.row) return;
    Object.assign(here, { top: here.top + (row - here.row) * rowHeight, row });
    scrollTo(0, here.top);
  }, [columns, rowHeight, place]);

  useLayoutEffect(() => {
    current.current.listing = listing;
    const { focus } = current.current;
    if (!focus || document.activeElement !== document.body) return;
    const cards = cardsOf(listing);
    const index = cards.findIndex(({ id }) => id === focus.id);
    focusCard(index >= 0 ? index : Math.min(focus.index, cards.length - 1), { preventScroll: true });
  });

  return (focus) => {
    current.current.focus = focus;
  };
}
