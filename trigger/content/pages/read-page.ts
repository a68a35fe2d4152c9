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
  const { isDiscussion, blurb, ...metadata } = readMetadata(html, url, forcedKind);
  const { text, isArticle } = mainText(html, isDiscussion ? "discussion" : GENRES[metadata.kind], metadata.title);
  return {
    ...metadata,
    kind: forcedKind ?? (metadata.kind === "webpage" && isArticle ? "article" : metadata.kind),
    text: withBlurb(storable(text), blurb) || (metadata.description ?? ""),
  };
}

function withBlurb(text: string, blurb: string | null): string {
  if (!blurb) return text;
  const letters = (words: string) => words.slice(0, 100_000).replace(/\P{L}+/gu, "");
  return letters(text).includes(letters(blurb).slice(0, 60)) ? text : `${text}\n\n${blurb}`.trim();
}
