import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import type { Page } from "../../contract/types.js";
import { type Params, withParams } from "../address.js";
import { get } from "../api/client.js";
import { notify } from "../parts/toasts.js";
import { number } from "../words/numbers.js";
import { type Slot, viewOf } from "./listing.js";

/** "Select all" reads the cards that have not been scrolled to, 200 a request, so it has to stop somewhere. */
const MOST_SELECTED = 5000;

export type Selection = ReturnType<typeof useSelection>;

/** Null removes a card from the view of that filter. */
type Change = (slot: Slot, filter: Params) => Slot | null;

let follow: ((change: Change) => void) | undefined;

/** A change that is shown in the listings must also reach the selected cards that lie past their end. */
export const showInSelection = (change: Change) => follow?.(change);

/** Only cards of the view can be selected, so one that has left it is not selected either if it comes back. */
function within(view: Slot[], ids: Iterable<string>) {
  const wanted = new Set(ids);
  return { view, chosen: new Set(view.map(({ id }) => id).filter((id) => wanted.has(id))) };
}

const idsOf = (slots: Slot[]) => slots.map(({ id }) => id);

/** The selected cards of a listing. A card that leaves it leaves the selection, and another filter starts with none. */
export function useSelection(cards: Slot[], filter: Params, hasMore: boolean) {
  const address = withParams("/api/items", filter);
  const [state, setState] = useState({ address, cards, ...within(cards, []) });
  const { view, chosen } = state;
  if (state.address !== address) setState({ address, cards, ...within(cards, []) });
  else if (state.cards !== cards) setState({ address, cards, ...within(viewOf(cards, hasMore, view), chosen) });

  const choose = (ids: string[], all?: Slot[]) =>
    setState((last) => (last.address === address ? { ...last, ...within(all ?? last.view, ids) } : last));

  const onChange = useEffectEvent((change: Change) =>
    setState((last) => ({
      ...last,
      ...within(
        last.view.flatMap((slot) => change(slot, filter) ?? []),
        last.chosen,
      ),
    })),
  );
  useEffect(() => {
    follow = (change) => onChange(change);
    return () => {
      follow = undefined;
    };
  }, []);

  /** Where a range begins, and what was selected without it, so that it can shrink again. */
  const anchor = useRef<{ id: string; others: string[] }>(undefined);

  const selected = useMemo(() => view.filter(({ id }) => chosen.has(id)), [view, chosen]);

  function toggle({ id }: Slot): void {
    const others = [...chosen].filter((other) => other !== id);
    anchor.current = { id, others };
    choose(chosen.has(id) ? others : [...others, id]);
  }

  /** Selects from the card that was last clicked, or else from `start`, to `end`. */
  function extend(end: Slot, start = end): void {
    const indexOf = (id: string | undefined) => cards.findIndex((slot) => slot.id === id);
    if (!anchor.current || chosen.size === 0 || indexOf(anchor.current.id) < 0)
      anchor.current = { id: start.id, others: [...chosen] };
    const ends = [indexOf(anchor.current.id), indexOf(end.id)];
    choose([...anchor.current.others, ...idsOf(cards.slice(Math.min(...ends), Math.max(...ends) + 1))]);
  }

  async function selectAll(): Promise<void> {
    anchor.current = undefined;
    if (!hasMore) return choose(idsOf(cards));
    const all: Slot[] = [];
    let cursor: string | null = null;
    do {
      const page: Page = await get(withParams("/api/items", { ...filter, cursor, limit: "200" }));
      all.push(...page.items);
      cursor = page.nextCursor;
    } while (cursor && all.length < MOST_SELECTED);
    choose(idsOf(all), all);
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
