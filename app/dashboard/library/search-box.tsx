import { Search } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import type { Page } from "../../contract/types.js";
import { changeParams, type Params, withParams } from "../address.js";
import { useServer } from "../api/server.js";
import { useShortcuts } from "../shell/shortcuts.js";
import { focusCard } from "./place.js";

/** Long enough to skip the words on the way to the one that is meant. */
const PAUSE_MS = 150;

const OPERATORS = '"a phrase"  -word  site:example.org  tag:recipes  after:2024  before:2025-06';

export function SearchBox({ q, hint }: { q: string; hint: string }) {
  const input = useRef<HTMLInputElement>(null);
  /** What has been typed but is not yet in the address. */
  const [typed, setTyped] = useState<string>();
  const [hasFocus, setFocus] = useState(false);
  const operators = useServer().savesContent ? `Words, or  ${OPERATORS}` : undefined;
  useShortcuts({ "/": () => input.current?.select() });

  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      // One search is one step back, however many keys it took.
      changeParams({ q: typed }, { replace: q !== "" });
      setTyped(undefined);
      scrollTo(0, 0);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, q]);

  return (
    <search className="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-description={operators}
        placeholder={(hasFocus && operators) || hint}
        maxLength={500}
        value={typed ?? q}
        onChange={({ target }) => setTyped(target.value)}
        onFocus={() => setFocus(true)}
        onBlur={() => setFocus(false)}
        onKeyDown={(event) => {
          if (event.key !== "ArrowDown" || event.nativeEvent.isComposing) return;
          event.preventDefault();
          focusCard(0);
        }}
      />
      <kbd>/</kbd>
    </search>
  );
}

/** Says that the cards answer another query than the one that was typed, and that the trash has a better answer. */
export function NearMatches({ page, filter }: { page: Partial<Omit<Page, "items">>; filter: Params }) {
  const { nearQuery, leftOut = [], matchesTrash } = page;
  if (!nearQuery && !matchesTrash) return null;
  return (
    <p className="near-matches" role="status">
      {nearQuery && leftOut.length === 0 && (
        <>
          No exact matches. Showing near matches for <bdi>{nearQuery}</bdi>.{" "}
        </>
      )}
      {nearQuery && leftOut.length > 0 && (
        <>
          No item has all the words. Showing matches for <bdi>{nearQuery}</bdi>, without <bdi>{leftOut.join(" ")}</bdi>.{" "}
        </>
      )}
      {matchesTrash && <Link href={withParams("/", { ...filter, trash: "true" })}>There is a match in the trash.</Link>}
    </p>
  );
}
