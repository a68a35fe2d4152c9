// Makes the reader's HTML from what is stored. It may run in a thread, so it knows nothing of the database.
import { toHtml } from "hast-util-to-html";
import { textAsHtml } from "../../../trigger/extract/pages/plain-text.js";
import { safeTree } from "../../../trigger/extract/pages/reader.js";
import type { ReaderView } from "../../contract/items.js";
import { markMatches } from "./matches.js";

/** An item's HTML or else its text, and the paths at which its stored pictures are served, by their addresses. */
type Content = { html: string | null; text: string | null; language: string | null; paths: Map<string, string> };

/** The HTML is sanitised as it is served, so a fix to the sanitiser covers everything that is stored. */
export async function renderReader({ html, text, language, paths }: Content, typed: string): Promise<ReaderView> {
  if (html === null && !typed) return { html: textAsHtml(text ?? ""), missingPictures: 0 };

  const missing = new Set<string>();
  const tree = safeTree(html ?? textAsHtml(text ?? ""), (url) => {
    if (!paths.has(url) && /^https?:/.test(url)) missing.add(url);
    return paths.get(url);
  });
  const marked = typed ? await markMatches(tree, { typed, language }) : undefined;
  return { html: toHtml(tree), missingPictures: missing.size, marked };
}
