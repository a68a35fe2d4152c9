import { useEffect, useMemo, useState } from "react";
import type { ItemView } from "../../../contract/items.js";
import { useMatches } from "../hits.js";
import { findPages, type Passage, passageOf } from "./align.js";
import type { PdfThread } from "./pdf-thread.js";

/** `page` is counted from 1. It is null for a scan that was stored without its pages. */
export type PageHit = Passage & { page: number | null };

/** The query's hits in a PDF. `found` is undefined until each has been given its page, as far as that can be known. */
export function usePageHits(item: ItemView, thread: PdfThread, pageCount: number) {
  const { matches, found } = useMatches(item);
  const lacksPages = pageCount > 1 && matches[0]?.page === null;
  const layers = useLayers(thread, lacksPages ? pageCount : 0);
  const isWaiting = lacksPages && layers.length === 0;

  const { hits, byPage } = useMemo(() => {
    const passages = isWaiting ? [] : matches.map((match) => passageOf(item.text ?? "", match));
    const pages = lacksPages ? findPages(layers, passages) : matches.map(({ page }) => page ?? 1);
    const hits = passages.map((passage, index): PageHit => ({ ...passage, page: pages[index] ?? null }));
    return { hits, byPage: Map.groupBy(hits, ({ page }) => page) };
  }, [matches, item.text, lacksPages, layers, isWaiting]);
  return { hits, byPage, found: isWaiting ? undefined : found };
}

/** The text layers of the first pages. They are asked for one at a time, so that drawing gets its turns. */
function useLayers(thread: PdfThread, count: number): string[] {
  const [layers, setLayers] = useState<string[]>([]);
  useEffect(() => {
    if (layers.length >= count) return;
    const leaving = new AbortController();
    void (async () => {
      const read: string[] = [];
      while (read.length < count && !leaving.signal.aborted)
        read.push(await thread.call("text", [read.length]).catch(() => ""));
      if (read.length === count) setLayers(read);
    })();
    return () => leaving.abort();
  }, [thread, count, layers]);
  return layers;
}
