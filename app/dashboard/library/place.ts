// Where someone was in the library, so that Back and a reload return there. The browser cannot do that by itself: by
// then the cards may have left memory, and the page is too short to scroll.
import { useLayoutEffect, useRef } from "react";
import { callerKey } from "../api/server.js";
import { cardsOf, type Listing, outlineOf } from "./listing.js";

/** The card that has the keyboard's focus, and its place, for when it is gone. */
type Focus = { id: string; index: number };
export type Place = { listing: Listing; top: number; focus?: Focus };

/** A listing as it is being looked at. `place` is where it was left, if this is a return to it. */
export type Visit = { address: string; listing: Listing; place?: Place };

const STORAGE_KEY = "library places";
const PLACES_KEPT = 10;

const [arrival] = performance.getEntriesByType("navigation");
let isReturning = arrival instanceof PerformanceNavigationTiming && arrival.type !== "navigate";
// wouter announces the last two, for a link and for a search that is being typed.
for (const type of ["popstate", "pushState", "replaceState"]) {
  addEventListener(type, () => {
    isReturning = type === "popstate";
  });
}

/** The storage outlasts a sign-out. Only one caller's places are kept, and no other is led to them. */
function readPlaces(): [address: string, place: Place][] {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}")[callerKey()] ?? [];
  } catch {
    return [];
  }
}

function keepPlace(address: string, place: Place): void {
  const others = readPlaces().filter(([other]) => other !== address);
  const places = [[address, place], ...others].slice(0, PLACES_KEPT);
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ [callerKey()]: places }));
  } catch {
    // The storage is full or forbidden, and Back leads to the top.
  }
}

export const recallPlace = (address: string) => (isReturning ? new Map(readPlaces()).get(address) : undefined);

export const focusCard = (index: number, options?: FocusOptions) =>
  document.querySelector<HTMLElement>(`.grid > [aria-posinset="${index + 1}"] h2 a`)?.focus(options);

/**
 * Returns to the visit's place, and keeps it for the next. A focus that is lost with its card, as when that is archived,
 * goes to the card that takes its place. Call the function that it returns with each card that is focused or clicked.
 */
export function usePlace({ address, listing, place }: Visit): (focus: Focus) => void {
  const current = useRef<Place>({ listing, top: 0 });

  useLayoutEffect(() => {
    const here: Place = { listing: [], top: place?.top ?? scrollY, focus: place?.focus };
    current.current = here;
    if (place) scrollTo(0, place.top);

    // By the time that the grid goes, the next page has scrolled to its own top.
    const noteScroll = () => {
      here.top = scrollY;
    };
    const noteLeaving = ({ target }: Event) => {
      if (target instanceof Element && !target.closest(".grid, .selection-bar, .toasts, dialog"))
        here.focus = undefined;
    };
    const keep = () => keepPlace(address, { ...here, listing: outlineOf(here.listing) });
    const ended = new AbortController();
    const options = { capture: true, signal: ended.signal };
    for (const type of ["scroll", "click"]) addEventListener(type, noteScroll, options);
    for (const type of ["focusin", "pointerdown"]) addEventListener(type, noteLeaving, options);
    addEventListener("pagehide", keep, options);
    return () => {
      ended.abort();
      keep();
    };
  }, [address, place]);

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
