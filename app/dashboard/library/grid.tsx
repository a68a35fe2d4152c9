import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type MouseEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import { useServer } from "../api/server.js";
import { useMayChange } from "../parts/rights.js";
import { titleOf } from "../words/naming.js";
import { Card } from "./card.js";
import { isCard, type Slot, type Span } from "./listing.js";
import { focusCard, usePlace, type Visit } from "./place.js";
import type { Selection } from "./use-selection.js";

/** In rem. Cards have one height, so that no row is ever measured and nothing jumps when a card changes. */
const CARD = { leastWidth: 15, height: 20, heightWithoutCover: 15.25, gap: 1 };
/** The next page is asked for this many rows before it is needed. */
const ROWS_AHEAD = 3;

function useLayout() {
  const ref = useRef<HTMLUListElement>(null);
  const [layout, setLayout] = useState({ columns: 1, rem: 16, top: 0 });
  useLayoutEffect(() => {
    const measure = () => {
      if (!ref.current) return;
      const { width, top } = ref.current.getBoundingClientRect();
      const rem = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
      const columns = Math.max(1, Math.floor((width / rem + CARD.gap) / (CARD.leastWidth + CARD.gap)));
      setLayout({ columns, rem, top: top + scrollY });
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);
  return { ref, ...layout };
}

type Props = {
  cards: Slot[];
  q: string | null | undefined;
  hasMore: boolean;
  visit: Visit;
  selection: Selection;
  onScroll: (span: Span) => void;
};

/** Renders only the rows in view. They are one flat list, so a card keeps its focus when it moves to another row. */
export function Grid({ cards, q, hasMore, visit, selection, onScroll }: Props) {
  const { ref, columns, rem, top } = useLayout();
  const hasCovers = useServer().savesContent;
  const height = hasCovers ? CARD.height : CARD.heightWithoutCover;
  const rowHeight = (height + CARD.gap) * rem;
  const count = Math.ceil(cards.length / columns);
  const rows = useWindowVirtualizer({
    count,
    estimateSize: () => rowHeight,
    scrollMargin: top,
    initialOffset: visit.place?.top ?? scrollY,
    overscan: 2,
  }).getVirtualItems();
  const noteFocus = usePlace(visit, { columns, rowHeight, top });

  const firstRow = rows[0]?.index ?? 0;
  const first = firstRow * columns;
  const end = ((rows.at(-1)?.index ?? 0) + 1) * columns;
  useEffect(() => onScroll({ first, last: end + ROWS_AHEAD * columns }), [first, end, columns, onScroll]);

  const maySelect = useMayChange();
  const isSelecting = selection.selected.length > 0;
  const select = (slot: Slot, { shiftKey }: KeyboardEvent | MouseEvent) =>
    maySelect && (shiftKey ? selection.extend(slot) : selection.toggle(slot));

  function onKey(event: KeyboardEvent, slot: Slot, index: number): void {
    const { key, target, shiftKey, ctrlKey, metaKey, altKey } = event;
    // React also hands up the events of a card's dialogs.
    if (altKey || !(target instanceof Element) || target.closest("dialog")) return;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[key];
    if (step && !metaKey) {
      const to = Math.min(index + step, cards.length - 1);
      const reached = cards[to];
      if (!shiftKey) selection.dropAnchor();
      else if (reached && maySelect) selection.extend(reached, slot);
      focusCard(to);
    } else if (!ctrlKey && !metaKey && (key.toLowerCase() === "x" || (key === " " && target.matches("a")))) {
      if (!event.repeat) select(slot, event);
    } else return;
    event.preventDefault();
  }

  /** Once a card is selected, a click anywhere on another selects it. Enter still opens it, and so does Ctrl. */
  function onClick(event: MouseEvent, slot: Slot): void {
    const { target, detail, shiftKey, ctrlKey, metaKey } = event;
    const isOnCard = target instanceof Element && target.closest("h2 a") && detail > 0 && !ctrlKey && !metaKey;
    if (!isOnCard || !(isSelecting || shiftKey)) return;
    event.preventDefault();
    select(slot, event);
  }

  return (
    <ul
      ref={ref}
      className={`grid ${hasCovers ? "" : "coverless"} ${isSelecting ? "selecting" : ""}`}
      aria-label="Items"
      style={{
        gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
        gridAutoRows: `${height}rem`,
        gap: `${CARD.gap}rem`,
        height: count * rowHeight,
        paddingTop: firstRow * rowHeight,
      }}
    >
      {cards.slice(first, end).map((slot, offset) => (
        <li
          key={slot.id}
          data-id={slot.id}
          aria-posinset={first + offset + 1}
          aria-setsize={hasMore ? -1 : cards.length}
          onKeyDown={(event) => onKey(event, slot, first + offset)}
          onClickCapture={(event) => onClick(event, slot)}
          // Safari gives no focus to a link that is clicked.
          onPointerUp={() => noteFocus({ id: slot.id, index: first + offset })}
          onFocus={() => noteFocus({ id: slot.id, index: first + offset })}
        >
          {isCard(slot) ? (
            <>
              <Card card={slot} q={q} />
              {maySelect && (
                <label className="card-check">
                  <input
                    type="checkbox"
                    aria-label={`Select ${titleOf(slot)}`}
                    checked={selection.has(slot.id)}
                    readOnly
                    onClick={(event) => select(slot, event)}
                  />
                </label>
              )}
            </>
          ) : (
            <div className="card-outline" />
          )}
        </li>
      ))}
    </ul>
  );
}
