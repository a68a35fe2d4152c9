import { useMemo, useRef, useState } from "react";
import type { Page } from "../../contract/types.js";
import { type Params, withParams } from "../address.js";
import { get } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { number } from "../words/numbers.js";
import type { Slot } from "./listing.js";

/** "Select all" reads the cards that have not been scrolled to, 200 a request, so it has to stop somewhere. */
const MOST_SELECTED = 5000;

export type Selection = ReturnType<typeof useSelection>;

const NONE = new Map<string, Slot>();

/** The selected cards of a listing. Another filter starts with none. */
export function useSelection(cards: Slot[], filter: Params, hasMore: boolean) {
  const address = withParams("/api/items", filter);
  const [state, setState] = useState({ address, chosen: NONE });
  if (state.address !== address) setState({ address, chosen: NONE });
  const { chosen } = state;
  const choose = (slots: Slot[]) =>
    setState((last) => (last.address === address ? { address, chosen: new Map(slots.map((s) => [s.id, s])) } : last));

  /** Where a range begins, and what was selected without it, so that it can shrink again. */
  const anchor = useRef<{ id: string; others: Slot[] }>(undefined);

  const selected = useMemo(() => {
    const latest = new Map(cards.map((slot) => [slot.id, slot]));
    return [...chosen.values()].map((slot) => latest.get(slot.id) ?? slot);
  }, [cards, chosen]);

  function toggle(slot: Slot): void {
    const others = selected.filter(({ id }) => id !== slot.id);
    anchor.current = { id: slot.id, others };
    choose(chosen.has(slot.id) ? others : [...others, slot]);
  }

  /** Selects from the card that was last clicked, or else from `start`, to `end`. */
  function extend(end: Slot, start = end): void {
    const indexOf = (id: string | undefined) => cards.findIndex((slot) => slot.id === id);
    if (!anchor.current || chosen.size === 0 || indexOf(anchor.current.id) < 0)
      anchor.current = { id: start.id, others: selected };
    const ends = [indexOf(anchor.current.id), indexOf(end.id)];
    choose([...anchor.current.others, ...cards.slice(Math.min(...ends), Math.max(...ends) + 1)]);
  }

  async function selectAll(): Promise<void> {
    anchor.current = undefined;
    if (!hasMore) return choose(cards);
    const all: Slot[] = [];
    let cursor: string | null = null;
    do {
      const page: Page = await get(withParams("/api/items", { ...filter, cursor, limit: "200" }));
      all.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor && all.length < MOST_SELECTED);
    choose(all);
    if (cursor) notify({ text: `The first ${number(all.length)} items are selected. There are more.` });
  }

  return {
    selected,
    has: (id: string) => chosen.has(id),
    toggle,
    extend,
    selectAll,
    /** The next range begins wherever the focus is then. */
    dropAnchor() {
      anchor.current = undefined;
    },
    clear: () => choose([]),
  };
}
