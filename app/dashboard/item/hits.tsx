// The places where the address's query matches the open item, and the way from one to the next.
import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ItemView, MatchesView, MatchView } from "../../contract/items.js";
import { changeParams, useParams, withParams } from "../address.js";
import { get } from "../api/client.js";
import { itemApi } from "../api/item-changes.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { number } from "../words/numbers.js";

const NONE: MatchView[] = [];

/** The content and its pictures change only as a step ends. */
export const revisionOf = ({ id, steps }: ItemView) => [id, steps.filter(({ closedAt }) => closedAt).length];

export const useTyped = (): string => useParams().q?.trim() ?? "";

/** The matches in the item's `text`. `found` is undefined until they have come. */
export function useMatches(item: ItemView): { matches: MatchView[]; found: Found | undefined } {
  const q = useTyped();
  const { data } = useQuery({
    queryKey: ["matches", ...revisionOf(item), q],
    queryFn: ({ signal }) => get<MatchesView>(withParams(`${itemApi(item.id)}/matches`, { q }), signal),
    enabled: q !== "",
    // A step that ends must not send the reader back to the hit.
    placeholderData: (previous, last) => (last?.queryKey.at(-1) === q ? previous : undefined),
  });
  return {
    matches: data?.matches ?? NONE,
    found: data && { count: data.matches.length, hasMore: data.hasMore, best: data.best },
  };
}

type Found = { count: number; hasMore: boolean; best: number };

/** It begins at the best passage. `moves` changes with every step, so that one from the only hit to itself still brings it into view. */
export function useHits(found: Found | undefined): { current: number; moves: number; finder: ReactNode } {
  const typed = useTyped();
  const [place, setPlace] = useState({ typed, moves: 0 });
  const moves = place.typed === typed ? place.moves : 0;
  const count = found?.count ?? 0;
  const current = count && ((((found?.best ?? 0) + moves) % count) + count) % count;
  const move = (by: number) => setPlace({ typed, moves: moves + by });
  useShortcuts(count > 0 ? { j: () => move(1), k: () => move(-1) } : {});

  const finder = (
    <search className="finder">
      <input
        type="search"
        aria-label="Find in the text"
        placeholder="Find"
        enterKeyHint="search"
        defaultValue={typed}
        onChange={({ target }) => target.value === "" && changeParams({ q: null }, { replace: true })}
        onKeyDown={({ key, shiftKey, currentTarget, nativeEvent }) => {
          if (key !== "Enter" || nativeEvent.isComposing) return;
          if (currentTarget.value.trim() === typed) move(shiftKey ? -1 : 1);
          else changeParams({ q: currentTarget.value, page: null }, { replace: true });
        }}
      />
      <output className="faint">
        {typed &&
          found &&
          (count ? `${number(current + 1)} of ${number(count)}${found.hasMore ? "+" : ""}` : "Not in the text")}
      </output>
      {count > 0 && (
        <>
          <Tool label="Previous match" shortcut="k" onPress={() => move(-1)}>
            <ChevronUp />
          </Tool>
          <Tool label="Next match" shortcut="j" onPress={() => move(1)}>
            <ChevronDown />
          </Tool>
        </>
      )}
    </search>
  );
  return { current, moves, finder };
}

type ToolProps = { label: string; shortcut: string; onPress: () => void; children: ReactNode };

/** Unlike a `Button`, it counts each of several quick clicks. */
export function Tool({ label, shortcut, onPress, children }: ToolProps) {
  return (
    <button
      type="button"
      className="button quiet icon"
      aria-label={label}
      title={`${label} (${shortcut})`}
      onClick={onPress}
    >
      {children}
    </button>
  );
}

export type Mark = { start: number; end: number; isCurrent: boolean };

/** A piece of a longer text, which begins at `start` in it, with those of the marks that fall on it. */
export function Marked({ text, start, marks }: { text: string; start: number; marks: Mark[] }) {
  const parts: ReactNode[] = [];
  let at = 0;
  for (const mark of marks) {
    const [from, to] = [Math.max(at, mark.start - start), Math.min(text.length, mark.end - start)];
    if (from >= to) continue;
    parts.push(
      text.slice(at, from),
      <mark key={from} aria-current={mark.isCurrent || undefined}>
        {text.slice(from, to)}
      </mark>,
    );
    at = to;
  }
  return [...parts, text.slice(at)];
}
