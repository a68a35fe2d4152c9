import { childrenOf, type Element, HEADINGS, isDataTable, lineage } from "./html.js";
import { headsBox, POINTER, SOURCES_HEADING, STRAY_LINE } from "./labels.js";
import type { Hints } from "./main-text.js";
import type { Paragraph } from "./paragraphs.js";
import { isNotes } from "./suspects.js";
import { by } from "./weights.js";

/** Takes out the lines within an article's body that are no part of the article. */
export function trimArticle(paragraphs: Paragraph[], { headline, title, base }: Hints): Paragraph[] {
  return withoutLastHeadings(withoutLinkLists(withoutStrays(fromHeadline(paragraphs, headline), title), base));
}

/** Any other page keeps its links and labels. */
export function trimPage(paragraphs: Paragraph[]): Paragraph[] {
  return withoutLastHeadings(withoutRepeats(paragraphs));
}

/** A heading at the very end has lost what it stood over. */
function withoutLastHeadings(paragraphs: Paragraph[]): Paragraph[] {
  return paragraphs.slice(0, paragraphs.findLastIndex(({ element }) => !HEADINGS.has(element.tag)) + 1 || undefined);
}

const total = (paragraphs: Paragraph[]) => paragraphs.reduce((sum, { size }) => sum + size, 0);

/** What stands above an article's headline is a ticker, a trail of links or a date. */
function fromHeadline(paragraphs: Paragraph[], headline: Element | undefined): Paragraph[] {
  const at = paragraphs.findIndex(({ element }) => element === headline);
  return at < 0 || paragraphs.slice(0, at).some(by.passages) ? paragraphs : paragraphs.slice(at);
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
function withoutLinkLists(paragraphs: Paragraph[], base: URL): Paragraph[] {
  const headsProse = ({ element }: Paragraph, next?: Paragraph) =>
    HEADINGS.has(element.tag) && next && next.linked < 0.5;
  const isData = ({ element }: Paragraph) =>
    lineage(element).some((above) => (above.tag === "table" && isDataTable(above)) || isNotes(above));
  // The author's own paragraph may be one link, to a download or a source.
  const isReference = ({ element }: Paragraph) => element.tag === "p" && !leadsToStory(element, base);
  let isAnnounced = false;
  const kept = paragraphs.filter((paragraph, at) => {
    const { text, size, linked, element } = paragraph;
    const isEntry = element.tag === "li" || element.parent?.tag === "li";
    if (!isEntry) isAnnounced = (size > 12 && /[:：]$/.test(text)) || (size < 60 && SOURCES_HEADING.test(text));
    if (linked < 0.8 || (isEntry ? isAnnounced : isReference(paragraph))) return true;
    return headsProse(paragraph, paragraphs[at + 1]) || isData(paragraph);
  });
  return total(kept) > total(paragraphs) / 2 ? kept : paragraphs;
}

/** Whether a link within an element leads to another story of the same site, whose address spells out its headline. */
function leadsToStory(element: Element, base: URL): boolean {
  const target = element.tag === "a" && URL.parse(element.attributes.href ?? "", base.href);
  if (!target) return childrenOf(element).some((child) => leadsToStory(child, base));
  const siteOf = ({ hostname }: URL) => hostname.split(".").slice(-2).join(".");
  const isFile = /\.(?!s?html?$|php$|aspx?$)[a-z]\w{1,3}$/i.test(target.pathname);
  return siteOf(target) === siteOf(base) && !isFile && /(?:[-_][^-_/]+){4}|\d{5}/.test(target.pathname);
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
