// How far each item has been read. This browser keeps it, so that the reader opens there again.
import { type RefObject, useEffectEvent, useLayoutEffect } from "react";
import type { ItemView } from "../../contract/items.js";
import { remembered } from "../parts/remembered.js";

const positions = remembered<number>("localStorage", "reading positions", 500);

/** Another version is another text, and a PDF's pages are counted otherwise than its paragraphs. */
export function positionIn({ id, version }: ItemView, view: "text" | "pages") {
  const name = JSON.stringify([id, version, view]);
  return { recall: () => positions.recall(name), keep: (position: number) => positions.keep(name, position) };
}

/**
 * A position in a text is the number of the block at the top of the window, plus the part of it that has passed.
 * Unlike pixels, that holds at any width.
 */
const blocksOf = (text: HTMLElement) => text.querySelectorAll("p, li, dd, pre, tr, img, h2, h3");

/** Undefined while the start of the text is in view. */
function positionOf(text: HTMLElement): number | undefined {
  const blocks = blocksOf(text);
  // By halves, because a book has too many blocks to measure at every scroll.
  let [passed, next] = [-1, blocks.length];
  while (next - passed > 1) {
    const middle = (passed + next) >> 1;
    if (blocks.item(middle).getBoundingClientRect().top <= 0) passed = middle;
    else next = middle;
  }
  const box = blocks[passed]?.getBoundingClientRect();
  return box && passed + Math.min(-box.top / (box.height || 1), 0.999);
}

function scrollToPosition(text: HTMLElement, position: number): void {
  const box = blocksOf(text)[Math.floor(position)]?.getBoundingClientRect();
  if (box) scrollBy(0, box.top + (position % 1) * box.height);
}

/** The way out of an item is at its top, so going back counts only once the reader has stayed there this long. */
const STAY_MS = 2000;
/** A text that is at most this many windows long opens at its title. */
const SHORT = 2;

type Options = {
  isShown?: boolean;
  /** A search's hit is shown instead of the position. */
  hasHit: boolean;
  /** How many blocks at the start of the text are left out of the page. */
  skipped?: number;
};

/** Opens the text where it was left, and stays there when a phone is turned. */
export function usePosition(item: ItemView, prose: RefObject<HTMLElement | null>, options: Options): void {
  const { isShown = true } = options;
  const latest = useEffectEvent(() => ({ skipped: 0, ...options }));

  useLayoutEffect(() => {
    const text = prose.current;
    if (!isShown || !text) return;
    const stored = positionIn(item, "text");
    let here = stored.recall();
    let toKeep = here;
    let staying: number | undefined;
    /** Where the page was put, until it is scrolled from there. Pictures that come late would push the text away. */
    let heldAt: number | undefined;
    let size = text.getBoundingClientRect();

    const goBack = () => {
      if (here === undefined) return;
      scrollToPosition(text, here - latest().skipped);
      heldAt = scrollY;
    };
    /** True if the text has moved by itself, and has been put back. */
    const followSize = () => {
      const before = size;
      size = text.getBoundingClientRect();
      const isPushed = heldAt !== undefined && !latest().hasHit && Math.abs(size.height - before.height) > 1;
      const hasMoved = isPushed || size.width !== before.width;
      if (hasMoved) goBack();
      return hasMoved;
    };
    const noteScroll = () => {
      if (followSize() || scrollY === heldAt) return;
      const position = positionOf(text);
      here = position === undefined ? undefined : position + latest().skipped;
      heldAt = undefined;
      clearTimeout(staying);
      if (here === undefined || size.height <= SHORT * innerHeight) return;
      if (here > (toKeep ?? 0)) toKeep = here;
      else
        staying = window.setTimeout(() => {
          toKeep = here;
        }, STAY_MS);
    };
    const keep = () => toKeep !== undefined && stored.keep(toKeep);

    if (!latest().hasHit) goBack();
    const observer = new ResizeObserver(followSize);
    observer.observe(text);
    const ended = new AbortController();
    addEventListener("scroll", noteScroll, { signal: ended.signal });
    // A phone may end a hidden page without another word.
    for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, keep, { signal: ended.signal });
    return () => {
      observer.disconnect();
      ended.abort();
      keep();
    };
  }, [item.id, item.version, isShown]);
}
