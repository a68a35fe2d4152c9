import { findClutter, type Genre, mainElement } from "./clutter.js";
import { type Element, type Html, tags } from "./html.js";
import { type Paragraph, paragraphsOf } from "./paragraphs.js";
import { by, type Weights, weigh } from "./weights.js";

const HEADINGS = tags("h1 h2 h3 h4 h5 h6");
/** One of these is a part of a text and never the whole, however long it is. */
const TEXT_PARTS = tags("p ul ol dl pre blockquote h1 h2 h3 h4 h5 h6");

export type MainText = {
  text: string;
  isArticle: boolean;
  /** The elements that hold it, and what within them is no part of it. */
  parts: Element[];
  isLeftOut(element: Element): boolean;
};

/**
 * Finds what a page is there to say: it sets the clutter aside, then descends to the element that holds most of
 * the rest. An article is cut close to its prose. Any other page keeps its links, labels and figures.
 *
 * The shares here and in clutter.ts were chosen on labelled pages. Score a change with tests/bench/extraction.ts.
 */
export function mainText(html: Html, genre: Genre, title: string | null): MainText {
  const everything = paragraphsOf(html.root, () => false);
  const clutter = findClutter(html, everything, genre);
  const weights = (measure: (paragraph: Paragraph) => number) => weigh(html, everything, measure, clutter);
  const [size, substance, passages] = [weights(by.size), weights(by.substance), weights(by.passages)];

  const main = mainElement(html);
  const start = main && substance(main) > 0.2 * substance(html.root) ? main : html.root;
  const body = descend(start, weights(by.prose), 0.7);
  const readsAsArticle = passages(body) > Math.max(600, 0.7 * size(body), 0.4 * size(start));
  // Many sites call every page an article, so that claim needs at least some prose behind it.
  const isArticle = genre === "article" ? passages(body) >= 0.1 * size(start) : genre === "unknown" && readsAsArticle;

  const part = isArticle ? body : descend(start, substance, 0.75);
  const found = paragraphsOf(part, (element) => clutter.has(element));
  const kept = isArticle ? withoutLinkLists(found).filter(({ text }) => text !== title) : withoutRepeats(found);
  // A heading at the very end has lost what it stood over.
  const end = kept.findLastIndex(({ element }) => !HEADINGS.has(element.tag)) + 1 || kept.length;
  const paragraphs = kept.slice(0, end);
  const [before, after] = [found, paragraphs].map((list) => weigh(html, list, by.size, new Set()));
  return {
    text: paragraphs.map(({ text }) => text).join("\n\n"),
    isArticle,
    parts: [part],
    isLeftOut: (element) => clutter.has(element) || (before?.(element) !== 0 && after?.(element) === 0),
  };
}

/** Goes down for as long as one child holds more than `share` of the weight, and no prose would be left behind. */
function descend(from: Element, weight: Weights, share: number): Element {
  const children = from.children.filter((child) => typeof child !== "string");
  const heaviest = children.find((child) => !TEXT_PARTS.has(child.tag) && weight(child) > share * weight(from));
  const ownProse = children.reduce((sum, child) => sum + (child.tag === "p" ? weight(child) : 0), 0);
  return heaviest && ownProse <= 200 ? descend(heaviest, weight, share) : from;
}

/** Drops "Read also" lines and the like, unless links are what the article consists of. */
function withoutLinkLists(paragraphs: Paragraph[]): Paragraph[] {
  const headsProse = ({ element }: Paragraph, next?: Paragraph) =>
    HEADINGS.has(element.tag) && next && next.linked < 0.5;
  const kept = paragraphs.filter(
    (paragraph, at) => paragraph.linked < 0.8 || headsProse(paragraph, paragraphs[at + 1]),
  );
  const total = (list: Paragraph[]) => list.reduce((sum, { size }) => sum + size, 0);
  return total(kept) > total(paragraphs) / 2 ? kept : paragraphs;
}

/** Carousels and layouts for several screen sizes hold the same text more than once. */
function withoutRepeats(paragraphs: Paragraph[]): Paragraph[] {
  const seen = new Set<string>();
  return paragraphs.filter(({ text, size, element }) => {
    const isRepeat = size >= 40 && element.tag !== "pre" && seen.has(text);
    seen.add(text);
    return !isRepeat;
  });
}
