import { descend, isNamedBody, leadPictures, namedBody, type Weighed, withCompanions } from "./body.js";
import { findClutter, type Genre, mainElement } from "./clutter.js";
import { type Element, HEADINGS, type Html, isDataTable, lineage } from "./html.js";
import { headsBox, POINTER, SOURCES_HEADING, STRAY_LINE } from "./labels.js";
import { type Paragraph, paragraphsOf } from "./paragraphs.js";
import { illustrates, isNotes } from "./suspects.js";
import { by, weigh } from "./weights.js";

export type MainText = {
  text: string;
  isArticle: boolean;
  /** The elements that hold it, and what within them is no part of it. */
  parts: Element[];
  isLeftOut(element: Element): boolean;
};

/** What is known of a page before its text is looked for. */
export type Hints = { genre: Genre; title: string | null; headline: Element | undefined };

/**
 * Finds what a page is there to say: it sets the clutter aside, then descends to the element that holds most of
 * the rest. An article is cut close to its prose. Any other page keeps its links, labels and figures.
 *
 * The shares here, in body.ts and in clutter.ts were chosen on labelled pages. Score a change with
 * tests/bench/extraction.ts.
 */
export function mainText(html: Html, { genre, title, headline }: Hints): MainText {
  const everything = paragraphsOf(html.root, () => false);
  // Many small blogs do not call a post an article, but do name its body.
  const isPost = genre === "unknown" && html.elements.filter(isNamedBody).length === 1;
  const clutter = findClutter(html, everything, isPost ? "article" : genre, headline);
  const weights = (measure: (paragraph: Paragraph) => number) => weigh(html, everything, measure, clutter);
  const [size, substance, prose, passages] = [
    weights(by.size),
    weights(by.substance),
    weights(by.prose),
    weights(by.passages),
  ];
  const inClutter = new Uint8Array(html.elements.length);
  for (const element of html.elements) {
    if (clutter.has(element) || inClutter[element.parent?.index ?? 0]) inClutter[element.index] = 1;
  }
  const page: Weighed = {
    html,
    genre,
    headline,
    size,
    prose,
    passages,
    paragraphs: everything.filter(({ element }) => !inClutter[element.index]),
  };

  const main = mainElement(html);
  const start = main && substance(main) > 0.2 * substance(html.root) ? main : html.root;
  const heaviest = descend(start, prose, 0.7);
  const readsAsArticle = passages(heaviest) > Math.max(600, 0.7 * size(heaviest), 0.4 * size(start));
  // Many sites call every page an article, so that claim needs at least some prose behind it.
  const isArticle =
    genre === "article" ? passages(heaviest) >= 0.1 * size(start) : genre === "unknown" && readsAsArticle;

  const weightiest = isArticle ? heaviest : descend(start, substance, 0.75);
  const body = isArticle || isPost ? (namedBody(page, weightiest) ?? weightiest) : weightiest;
  const parts = withCompanions(page, body).filter(({ index }) => !inClutter[index]);
  const found = parts.flatMap((part) => paragraphsOf(part, (element) => clutter.has(element)));
  const kept = isArticle
    ? withoutLinkLists(withoutStrays(fromHeadline(found, headline), title))
    : withoutRepeats(found);
  // A heading at the very end has lost what it stood over.
  const end = kept.findLastIndex(({ element }) => !HEADINGS.has(element.tag)) + 1 || kept.length;
  const paragraphs = kept.slice(0, end);
  const sizeIn = (list: Paragraph[]) => weigh(html, list, by.size, new Set());
  const [before, after] = [sizeIn(found), sizeIn(paragraphs)];
  const aroundHeadline = new Set(lineage(headline?.parent));
  // Captions would break the flow of the text, but belong with their pictures.
  const isLeftOut = (element: Element) =>
    clutter.has(element)
      ? !illustrates(element)
      : before(element) > 0 && after(element) === 0 && !aroundHeadline.has(element);
  return {
    text: paragraphs.map(({ text }) => text).join("\n\n"),
    isArticle,
    parts: isArticle
      ? [...leadPictures(page, parts, isLeftOut), ...parts].sort((one, other) => one.index - other.index)
      : parts,
    isLeftOut,
  };
}

const total = (paragraphs: Paragraph[]) => paragraphs.reduce((sum, { size }) => sum + size, 0);

/** What stands above an article's headline is a ticker, a trail of links or a date. */
function fromHeadline(paragraphs: Paragraph[], headline: Element | undefined): Paragraph[] {
  const at = Math.max(
    0,
    paragraphs.findIndex(({ element }) => element === headline),
  );
  return paragraphs.slice(0, at).some(by.passages) ? paragraphs : paragraphs.slice(at);
}

/** Drops the title, the labels of advertisements, pointers to other stories, and the boxes that follow the end. */
function withoutStrays(paragraphs: Paragraph[], title: string | null): Paragraph[] {
  const isBoxHeading = ({ text }: Paragraph, at: number) => headsBox(text, paragraphs[at + 1]?.text);
  const lastPassage = paragraphs.findLastIndex(by.passages);
  const end = paragraphs.findIndex(
    (paragraph, at) =>
      lastPassage >= 0 && at > lastPassage && HEADINGS.has(paragraph.element.tag) && isBoxHeading(paragraph, at),
  );
  return paragraphs.slice(0, end < 0 ? undefined : end).filter((paragraph, at) => {
    const { text, size, linked, element } = paragraph;
    if (text === title) return false;
    if (element.tag === "pre" || element.tag === "tr" || size > 300) return true;
    return !(STRAY_LINE.test(text) || isBoxHeading(paragraph, at) || (linked > 0.3 && POINTER.test(text)));
  });
}

/** Drops "Read also" lines and the like, unless links are what the article consists of. */
function withoutLinkLists(paragraphs: Paragraph[]): Paragraph[] {
  const headsProse = ({ element }: Paragraph, next?: Paragraph) =>
    HEADINGS.has(element.tag) && next && next.linked < 0.5;
  const isData = ({ element }: Paragraph) =>
    lineage(element).some((above) => (above.tag === "table" && isDataTable(above)) || isNotes(above));
  let isAnnounced = false;
  const kept = paragraphs.filter((paragraph, at) => {
    const { text, size, linked, element } = paragraph;
    const isEntry = element.tag === "li" || element.parent?.tag === "li";
    if (!isEntry) isAnnounced = (size > 12 && /[:：]$/.test(text)) || (size < 60 && SOURCES_HEADING.test(text));
    return linked < 0.8 || (isEntry && isAnnounced) || headsProse(paragraph, paragraphs[at + 1]) || isData(paragraph);
  });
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
