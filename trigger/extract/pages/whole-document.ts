import { articleHtml } from "./article-html.js";
import { HEADINGS, type Html } from "./html.js";
import { type Page, storable } from "./page.js";
import { paragraphsOf } from "./paragraphs.js";
import { simplify } from "./simplify.js";
import { line } from "./values.js";

/** A letterhead or a row of badges may stand above the title. */
const PARAGRAPHS_TO_TITLE = 3;

/** Reads markup that is all content, with no site around it. Its title is the heading that it opens with. */
export function readWholeDocument(html: Html, base: URL): Pick<Page, "title" | "text" | "html" | "embedded"> {
  const embedded = simplify(html, { isSavedCopy: true });
  const isLeftOut = () => false;
  const paragraphs = paragraphsOf(html.root, isLeftOut);
  const text = storable(paragraphs.map(({ text }) => text).join("\n\n"));
  const heading = paragraphs
    .slice(0, PARAGRAPHS_TO_TITLE)
    .find(({ element: { tag } }, index) => tag === "h1" || (index === 0 && HEADINGS.has(tag)));
  const article = articleHtml(html, { text, isArticle: true, parts: [html.root], isLeftOut }, base).html;
  return { title: line(heading?.text), text, html: storable(article), embedded };
}
