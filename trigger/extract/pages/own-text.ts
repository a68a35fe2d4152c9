// The main text is a best guess, and on a page with nothing to say it is the menus and the footer. A page is judged by
// what remains without those.
import { mainElement } from "./clutter.js";
import { type Element, HEADINGS, type Html, labelOf, lineage, within, withTag } from "./html.js";
import type { Page } from "./page.js";
import { allParagraphs, type Paragraph } from "./paragraphs.js";
import { isSiteFrame, suspicionsOf } from "./suspects.js";

export type OwnText = {
  /** All that stands outside the site's frame, whether or not the main text has it. */
  paragraphs: Paragraph[];
  /** The main text's paragraphs, but for those of the frame. */
  lines: string[];
  /** False for an element in a menu, a sidebar or the like. */
  holds(element: Element): boolean;
};

/** Far more than any notice, with any frame. */
const LONGEST_JUDGED = 40_000;

export function isHeadline(element: Element, { title }: Html): boolean {
  const text = HEADINGS.has(element.tag) && labelOf(element);
  return text ? element.tag === "h1" || title.startsWith(text) : false;
}

export function ownText(page: Page, html: Html): OwnText {
  const suspicions = suspicionsOf(html);
  const headlines = withTag(html, ...HEADINGS)
    .filter((element) => isHeadline(element, html))
    .slice(0, 3);
  // A header may hold the site's name as a headline. Anything else that holds one only has a misleading name.
  const wrappers = new Set([
    ...lineage(mainElement(html)),
    ...headlines.flatMap(lineage).filter(({ tag }) => tag !== "header" && tag !== "nav"),
  ]);
  const suspicionOf = (element: Element) => (wrappers.has(element) ? null : suspicions[element.index]);
  const inFrame = within(html, (element) => {
    const suspicion = suspicionOf(element);
    return suspicion === "overlay" || (Boolean(suspicion) && isSiteFrame(element));
  });
  const inSuspect = within(html, (element) => {
    const suspicion = suspicionOf(element);
    return Boolean(suspicion) && suspicion !== "form";
  });

  const all = allParagraphs(html);
  const lines = page.text.slice(0, LONGEST_JUDGED).split("\n\n");
  const chosen = new Set(lines);
  const paragraphs = all.filter(({ element, text }) => !inFrame(element) && (!inSuspect(element) || chosen.has(text)));
  const ofFrame = new Set(all.filter(({ element }) => inFrame(element)).map(({ text }) => text));
  for (const { text } of paragraphs) ofFrame.delete(text);
  return {
    paragraphs,
    lines: lines.filter((line) => !ofFrame.has(line)),
    holds: (element) => !inSuspect(element),
  };
}
