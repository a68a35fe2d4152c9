import type { Genre } from "./clutter.js";
import type { Html } from "./html.js";
import { mainText } from "./main-text.js";
import { readMetadata } from "./metadata.js";
import { type Page, type PageKind, storable } from "./page.js";

const GENRES: Record<PageKind, Genre> = {
  article: "article",
  product: "goods",
  book: "goods",
  video: "unknown",
  webpage: "unknown",
};

/** Everything that Intake keeps of a web page. */
export function readPage(html: Html, url: URL, forcedKind?: PageKind): Page {
  const { isDiscussion, ...metadata } = readMetadata(html, url, forcedKind);
  const { text, isArticle } = mainText(html, isDiscussion ? "discussion" : GENRES[metadata.kind], metadata.title);
  return {
    ...metadata,
    kind: forcedKind ?? (metadata.kind === "webpage" && isArticle ? "article" : metadata.kind),
    text: storable(text) || (metadata.description ?? ""),
  };
}
