import { useEffect, useMemo, useRef, useState } from "react";
import type { Page } from "../../contract/types.js";
import { type Params, withParams } from "../address.js";
import { cache } from "../api/cache.js";
import { get } from "../api/client.js";
import { useLive } from "../api/live.js";
import { narrowed } from "../api/owner.js";
import { cardsOf, type Listing, lengthOf, locate, refresh, type Span } from "./listing.js";
import { recallPlace } from "./place.js";

const PAGE_SIZE = 48;
/** Scrolling fast passes over pages that need not be read. */
const SETTLE_MS = 80;
const NONE: Listing = [];

/** The cards that match `filter`, live. The grid says through `onScroll` which of them it wants. */
export function useListing(filter: Params) {
  const key = ["listing", filter];
  const address = narrowed(withParams("/api/items", filter));
  const place = useMemo(() => recallPlace(address), [address]);
  const [span, onScroll] = useState<Span>({ first: 0, last: 0 });
  const latestSpan = useRef(span);
  useEffect(() => {
    latestSpan.current = span;
  }, [span]);

  async function read(signal: AbortSignal): Promise<Listing> {
    const known = cache.getQueryData<Listing>(key) ?? [];
    const asked = latestSpan.current;
    const fresh = await refresh(known, asked, (cursor) =>
      get<Page>(withParams("/api/items", { ...filter, cursor, limit: String(PAGE_SIZE) }), signal),
    );
    // The pages that this read would drop may be the ones that have come into view meanwhile.
    const isOvertaken = fresh.length < known.length && latestSpan.current.first > asked.first;
    return isOvertaken ? read(signal) : fresh;
  }
  const query = useLive(key, read, { keepsPrevious: true, refetchOnMount: false, initialData: place?.listing });

  const { data: listing = NONE, dataUpdatedAt, refetch } = query;
  const cards = useMemo(() => cardsOf(listing), [listing]);
  const hasMore = Boolean(listing.at(-1)?.nextCursor);
  const firstPage = locate(listing, span.first).index;
  const lastPage = locate(listing, span.last).index;
  const shortSince = hasMore && span.last >= lengthOf(listing) && dataUpdatedAt;

  // Neither the next page nor an old one that comes back into view waits for the next poll.
  useEffect(() => {
    const timer = setTimeout(() => refetch({ cancelRefetch: false }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [address, firstPage, lastPage, shortSince, refetch]);

  return { query, cards, hasMore, onScroll, visit: { address, listing, place } };
}
