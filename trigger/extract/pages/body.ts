import type { Genre } from "./clutter.js";
import { childrenOf, type Element, firstHeading, type Html, isDataTable, lineage, siblingsOf, tags } from "./html.js";
import type { Paragraph } from "./paragraphs.js";
import { isNotes } from "./suspects.js";
import type { Weights } from "./weights.js";

/** A page whose clutter has been set aside, weighed in each way. */
export type Weighed = Record<"size" | "substance" | "prose" | "passages", Weights> & {
  html: Html;
  genre: Genre;
  headline: Element | undefined;
  paragraphs: Paragraph[];
};

/** One of these is a part of a text and never the whole, however long it is. */
const TEXT_PARTS = tags("p ul ol dl pre blockquote h1 h2 h3 h4 h5 h6");
const BODY_NAME = /(?:^|\s)(?:entry|post|article|story)[_-]{0,2}(?:content|body|text)(?:\s|$)/i;
const POST_NAME = /(?:^|\s)(?:post|message|question|answer|reply)(?:\s|$)/i;
/** How many elements after the headline a picture can still be the one that opens the article. */
const LEAD_REACH = 300;
/** The sizes below which a line after the headline is a date, a credit or a label. */
const SHORTEST = { post: 20, sentence: 25, standfirst: 80, unfinished: 200 };
const SENTENCE_END = /[.!?…。！？؟।]["'”’“»«)]?$/;

/** Goes down for as long as one child holds more than `share` of the weight, and no prose would be left behind. */
export function descend(from: Element, weight: Weights, share: number): Element {
  if (from.tag === "table" && isDataTable(from)) return from;
  const children = childrenOf(from);
  const heaviest = children.find((child) => !TEXT_PARTS.has(child.tag) && weight(child) > share * weight(from));
  const ownProse = children.reduce((rest, child) => rest - (child.tag === "p" ? 0 : weight(child)), weight(from));
  const opensChapter = (child: Element, at: number) => {
    const next = children[at + 1];
    return child.index > (heaviest?.index ?? 0) && /^h[23]$/.test(child.tag) && next?.tag === "p" && weight(next) > 0;
  };
  return heaviest && ownProse <= 200 && !children.some(opensChapter) ? descend(heaviest, weight, share) : from;
}

/** The element that the markup calls the article's body, where weight alone has led to a wider or another one. */
export function namedBody({ html, headline, prose }: Weighed, heaviest: Element): Element | undefined {
  const named = html.elements.filter((element) => prose(element) > 300 && isNamedBody(element));
  const outer = new Set(named.flatMap(({ parent }) => lineage(parent)));
  const innermost = named.filter((element) => !outer.has(element));
  const [body] = innermost;
  if (!body || innermost.length > 1 || holds(body, heaviest) || body.index < (headline?.index ?? 0)) return undefined;
  return prose(body) > 0.3 * prose(heaviest) ? body : undefined;
}

const isNamedPost = ({ attributes }: Element) =>
  POST_NAME.test(attributes.class ?? "") && !attributes.class?.includes("hentry");
const holds = (outer: Element, inner: Element) => lineage(inner).includes(outer);

/**
 * The body with what belongs to it but stands beside it, in order: the opening after the headline, such as a
 * standfirst or a forum's question; further chapters; and footnotes.
 */
export function withCompanions(page: Weighed, body: Element): Element[] {
  const notes = page.html.elements.filter(
    (element) => element.index > body.index && page.size(element) && isNotes(element),
  );
  const parts = new Set([body, ...opening(page, body), ...chapters(page, body), ...notes]);
  const outermost = [...parts].filter(({ parent }) => !lineage(parent).some((above) => parts.has(above)));
  return outermost.sort((one, other) => one.index - other.index);
}

function opening({ genre, headline, paragraphs, size, prose, passages }: Weighed, body: Element): Element[] {
  if (!headline) return [];
  const around = new Set([...lineage(body), ...lineage(headline)]);
  const found = new Set<Element>();
  const lastWith = new Map(paragraphs.map((paragraph) => [paragraph.text, paragraph]));
  for (const paragraph of paragraphs) {
    const { element, text, linked } = paragraph;
    if (element.index <= headline.index || element.index >= body.index || around.has(element)) continue;
    const isPost = genre === "discussion" || lineage(element).some((above) => !around.has(above) && isNamedPost(above));
    const shortestSentence = genre === "article" ? SHORTEST.standfirst : SHORTEST.sentence;
    const shortest = isPost ? SHORTEST.post : SENTENCE_END.test(text) ? shortestSentence : SHORTEST.unfinished;
    if (paragraph.size < shortest || linked > 0.3 || lastWith.get(text) !== paragraph) continue;
    // A block of several passages is taken whole, with its lists and its code.
    const block = lineage(element).findLast((above) => !around.has(above)) ?? element;
    found.add(passages(block) > 400 && prose(block) > 0.6 * size(block) ? block : element);
  }
  return [...found];
}

/** Climbs from the body towards the headline, and gathers on each level what continues the text. */
function chapters(page: Weighed, body: Element): Element[] {
  const { genre, headline, size } = page;
  const aroundHeadline = new Set(lineage(headline?.parent));
  const isTable = (element: Element) =>
    [element, ...childrenOf(element)].some(
      (table) => table.tag === "table" && size(table) > 0.7 * size(element) && isDataTable(table),
    );
  const levels: Element[][] = [];
  for (const chapter of lineage(body)) {
    if (!chapter.parent || chapter.tag === "main" || (chapter.tag === "article" && genre === "article")) break;
    const holdsHeadline = aroundHeadline.has(chapter);
    const siblings = childrenOf(chapter.parent).filter(
      (sibling) => sibling !== chapter && sibling.index > (headline?.index ?? 0),
    );
    const further = siblings.filter((sibling) => continues(page, chapter, sibling, holdsHeadline));
    // Among others of its kind, the chapter is taken whole, with its heading.
    levels.push(further.length > 0 ? [chapter, ...further] : [], siblings.filter(isTable));
    if (holdsHeadline) break;
  }
  return levels.flat();
}

/** Whether a sibling is another chapter, another post of the thread, or another piece of a body that was cut up. */
function continues(
  { genre, size, prose, passages }: Weighed,
  chapter: Element,
  sibling: Element,
  holdsHeadline: boolean,
): boolean {
  if (sibling.tag !== chapter.tag || prose(sibling) <= 0) return false;
  if (isNamedPost(chapter) && isNamedPost(sibling) && chapter.tag !== "article") return true;
  const isAlike = kindOf(sibling) === kindOf(chapter);
  const heading = firstHeading(sibling)?.tag;
  if (heading && firstHeading(chapter)?.tag === heading && (isAlike || sibling.tag === "section")) {
    return prose(sibling) > 0.25 * size(sibling);
  }
  if (!isAlike || holdsHeadline) return false;
  // The posts of a thread are short, and much of each is names and dates.
  if (genre === "discussion" || (genre !== "article" && chapter.tag === "article")) return true;
  return kindOf(chapter) !== "" && passages(sibling) > 0.6 * size(sibling);
}

/** An element's classes, without the numbers that tell one of a series from the next. */
const kindOf = ({ attributes }: Element) => attributes.class?.replace(/\S*\d\S*/g, "").trim() ?? "";

/** The pictures that stand between an article's headline and its body, each with its caption. */
export function leadPictures(
  { html, headline }: Weighed,
  parts: Element[],
  isLeftOut: (element: Element) => boolean,
): Element[] {
  const last = parts.findLast(({ tag }) => tag !== "p") ?? parts.at(-1);
  if (!headline || !last) return [];
  const around = new Set([...lineage(last.parent), ...lineage(headline)]);
  const found = new Set<Element>();
  for (const element of html.elements.slice(headline.index, Math.min(last.index, headline.index + LEAD_REACH))) {
    if (element.tag !== "img") continue;
    const wrappers = lineage(element).filter((above) => !around.has(above));
    if (wrappers.some((above) => isLeftOut(above) || parts.includes(above) || leadsAway(above))) continue;
    const figure = wrappers.findLast(({ tag }) => tag === "figure");
    found.add(figure && !parts.some((part) => holds(figure, part)) ? figure : element);
  }
  return [...found];
}

export const leadsAway = ({ tag, attributes: { href = "#" } }: Element): boolean =>
  tag === "a" && !/^#|\.(jpe?g|png|webp)\b/i.test(href);

/** Whether an element is one of several posts, as in a thread. */
export function isOneOfPosts(element: Element): boolean {
  const isPost = (other: Element) => other.tag === "article" || isNamedPost(other);
  return isPost(element) && siblingsOf(element).some(isPost);
}

export const isNamedBody = ({ attributes }: Element): boolean =>
  attributes.itemprop === "articleBody" || BODY_NAME.test(attributes.class ?? "");
