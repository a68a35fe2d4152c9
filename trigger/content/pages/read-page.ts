import { articleHtml } from "./article-html.js";
import type { Genre } from "./clutter.js";
import { baseOf, type Html } from "./html.js";
import { mainText } from "./main-text.js";
import { readMetadata } from "./metadata.js";
import { type Page, type PageKind, storable } from "./page.js";
import { textAsHtml } from "./plain-text.js";

const GENRES: Record<PageKind, Genre> = {
  article: "article",
  product: "goods",
  book: "goods",
  video: "unknown",
  webpage: "unknown",
};

/** Everything that Intake keeps of a web page. */
export function readPage(html: Html, url: URL, forcedKind?: PageKind): Page {
  const { isDiscussion, blurb, ...metadata } = readMetadata(html, url, forcedKind);
  const main = mainText(html, isDiscussion ? "discussion" : GENRES[metadata.kind], metadata.title);
  const text = storable(main.text);
  const added = (blurb && !says(text, blurb) ? blurb : text ? null : metadata.description) ?? "";
  return {
    ...metadata,
    kind: forcedKind ?? (metadata.kind === "webpage" && main.isArticle ? "article" : metadata.kind),
    text: `${text}\n\n${added}`.trim(),
    html: storable(articleHtml(html, main, baseOf(html, url)).html) + textAsHtml(added),
  };
}

function says(text: string, blurb: string): boolean {
  const letters = (words: string) => words.slice(0, 100_000).replace(/\P{L}+/gu, "");
  return letters(text).includes(letters(blurb).slice(0, 60));
}
