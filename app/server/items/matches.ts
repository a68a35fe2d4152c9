// Where a query matches one item, so that a hit can be opened at its place.
import type { ElementContent, Nodes, Text } from "hast";
import { bestPassage, hitsIn, MAX_MATCHES, type Range, rangesOf, soughtBy } from "../../../db/content/hits.js";
import { hitsInLongText } from "../../../db/content/long-text.js";
import { parseQuery } from "../../../db/content/search-query.js";
import { BLOCKS } from "../../../trigger/extract/pages/html.js";
import type { ReaderView } from "../../contract/items.js";

type Search = { typed: string; language: string | null };

/** `best` is the index of the range with which the best passage begins. */
type Found = { ranges: Range[]; hasMore: boolean; best: number };

export async function findRanges(text: string, { typed, language }: Search): Promise<Found> {
  const sought = soughtBy(parseQuery(typed), language);
  const hits = await hitsInLongText(text, sought, { find: hitsIn, wanted: MAX_MATCHES });
  const ranges = rangesOf(hits);
  const passage = bestPassage(hits, sought, text.length);
  const best = passage ? ranges.findIndex(({ end }) => end > passage.start) : 0;
  // If the first matches do not reach the best passage, those around it are given.
  const first = best < MAX_MATCHES ? 0 : Math.min(best - MAX_MATCHES / 2, ranges.length - MAX_MATCHES);
  return { ranges: ranges.slice(first, first + MAX_MATCHES), hasMore: ranges.length > MAX_MATCHES, best: best - first };
}

/** Puts each match of the tree's text into `<mark data-match>`, with its number. One that spans elements takes several. */
export async function markMatches(tree: Nodes, search: Search): Promise<ReaderView["marked"]> {
  const starts = new Map<Text, number>();
  let text = "";
  const collect = (node: Nodes) => {
    const gap = node.type === "element" && (BLOCKS.has(node.tagName) || /^(br|td|th)$/.test(node.tagName)) ? "\n" : "";
    text += gap;
    if (node.type === "text") {
      starts.set(node, text.length);
      text += node.value;
    } else if ("children" in node) node.children.forEach(collect);
    text += gap;
  };
  collect(tree);
  const { ranges, ...rest } = await findRanges(text, search);

  let next = 0;
  const split = (node: Text): ElementContent[] => {
    const offset = starts.get(node) ?? 0;
    const slice = (from: number, to?: number): Text => ({ type: "text", value: node.value.slice(from, to) });
    const parts: ElementContent[] = [];
    let at = 0;
    for (let range = ranges[next]; range && range.start < offset + node.value.length; range = ranges[++next]) {
      const [from, to] = [Math.max(0, range.start - offset), Math.max(0, range.end - offset)];
      const mark = { tagName: "mark", properties: { dataMatch: next }, children: [slice(from, to)] };
      parts.push(slice(at, from), { type: "element", ...mark });
      at = to;
      if (to > node.value.length) break;
    }
    return [...parts, slice(at)];
  };
  const mark = (node: Nodes): ElementContent[] => {
    if (node.type === "text") return split(node);
    if ("children" in node) node.children = node.children.flatMap(mark);
    return node.type === "element" ? [node] : [];
  };
  mark(tree);
  return { count: ranges.length, ...rest };
}
