import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { CardView } from "../../items/schemas.js";
import { useServer } from "../api/server.js";
import { Card } from "./card.js";
import type { Span } from "./listing.js";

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

export const focusCard = (place: number) =>
  document.querySelector<HTMLElement>(`.grid > [aria-posinset="${place + 1}"] h2 a`)?.focus();

type Props = { cards: CardView[]; hasMore: boolean; onScroll: (span: Span) => void };

/** Renders only the rows in view. They are one flat list, so a card keeps its focus when it moves to another row. */
export function Grid({ cards, hasMore, onScroll }: Props) {
  const { ref, columns, rem, top } = useLayout();
  const hasCovers = useServer().savesContent;
  const height = hasCovers ? CARD.height : CARD.heightWithoutCover;
  const rowHeight = (height + CARD.gap) * rem;
  const count = Math.ceil(cards.length / columns);
  const rows = useWindowVirtualizer({
    count,
    estimateSize: () => rowHeight,
    scrollMargin: top,
    overscan: 2,
  }).getVirtualItems();

  const firstRow = rows[0]?.index ?? 0;
  const first = firstRow * columns;
  const end = ((rows.at(-1)?.index ?? 0) + 1) * columns;
  useEffect(() => onScroll({ first, last: end + ROWS_AHEAD * columns }), [first, end, columns, onScroll]);

  const moveFocus = (event: KeyboardEvent, place: number) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    focusCard(Math.min(place + step, cards.length - 1));
  };

  return (
    <ul
      ref={ref}
      className={hasCovers ? "grid" : "grid coverless"}
      aria-label="Items"
      style={{
        gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))`,
        gridAutoRows: `${height}rem`,
        gap: `${CARD.gap}rem`,
        height: count * rowHeight,
        paddingTop: firstRow * rowHeight,
      }}
    >
      {cards.slice(first, end).map((card, index) => (
        <li
          key={card.id}
          aria-posinset={first + index + 1}
          aria-setsize={hasMore ? -1 : cards.length}
          onKeyDown={(event) => moveFocus(event, first + index)}
        >
          <Card card={card} />
        </li>
      ))}
    </ul>
  );
}
