import { type ReactNode, useState } from "react";
import { number } from "../words/numbers.js";

/** Its content is rendered only while it is open, so a page may hold hundreds. */
export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="disclosure" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

/** The start of a long list, and a button that shows three times as much each time. */
export function useFirst<Row>(rows: Row[], atFirst: number): [shown: Row[], more: ReactNode] {
  const [count, setCount] = useState(atFirst);
  const more = rows.length > count && (
    <button type="button" className="button small more" onClick={() => setCount(count * 3)}>
      Show more ({number(rows.length - count)} left)
    </button>
  );
  return [rows.slice(0, count), more];
}
