import { useEffect, useMemo, useRef, useState } from "react";
import type { Page } from "../../items/read.js";
import { type Params, withParams } from "../address.js";
import { cache } from "../api/cache.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { cardsOf, type Listing, locate, refresh, type Span } from "./listing.js";

const PAGE_SIZE = 48;

/** The cards that match `filter`, live. The grid says through `onScroll` which of them it wants. */
export function useListing(filter: Params) {
  const [span, onScroll] = useState<Span>({ first: 0, last: 0 });
  const key = ["listing", filter];
  const query = useLive(
    key,
    (signal) => {
      const known = cache.getQueryData<Listing>(key);
      return refresh(known ?? [], known ? span : { first: 0, last: 0 }, (cursor) =>
        get<Page>(withParams("/api/items", { ...filter, cursor, limit: String(PAGE_SIZE) }), signal),
      );
    },
    { keepsPrevious: true },
  );

  const { data: listing = [], isPlaceholderData, isError, refetch } = query;
  const cards = useMemo(() => cardsOf(listing), [listing]);
  const hasMore = Boolean(listing.at(-1)?.nextCursor);
  const isShort = hasMore && span.last >= cards.length && !isPlaceholderData && !isError;
  const firstPage = locate(listing, span.first).index;
  const lastFirstPage = useRef(firstPage);

  // Neither the next page nor an old one that comes back into view waits for the next poll.
  useEffect(() => {
    const wentBack = firstPage < lastFirstPage.current;
    lastFirstPage.current = firstPage;
    if (wentBack || (isShort && cards.length > 0)) void refetch({ cancelRefetch: false });
  }, [firstPage, isShort, cards.length, refetch]);

  return { query, cards, hasMore, onScroll };
}
