import type { Html } from "./html.js";
import { mainText } from "./main-text.js";
import { readMetadata } from "./metadata.js";
import { type Page, type PageKind, storable } from "./page.js";

/** Everything that Intake keeps of a web page. */
export function readPage(html: Html, url: URL, forcedKind?: PageKind): Page {
  const metadata = readMetadata(html, url, forcedKind);
  const { text, readsAsArticle } = mainText(html, metadata);
  const kind = metadata.kind === "webpage" && readsAsArticle ? (forcedKind ?? "article") : metadata.kind;
  return { ...metadata, kind, text: storable(text) || (metadata.description ?? "") };
}
