import { decode } from "./decode.js";
import { type Html, parseHtml } from "./html.js";
import { judge } from "./judge.js";
import type { Original, Originals, Page } from "./page.js";
import { readPlainText } from "./plain-text.js";
import { joinContent, type PageOptions, readPage } from "./read-page.js";
import { RefusedPage } from "./refusal.js";

export type ReadOptions = PageOptions & {
  /** Reads a page even if it seems to be a wall, an error page or an empty shell. */
  keepAnyway?: boolean;
};

/** An original, decoded and parsed. Plain text has no `html`. */
export type Opened = { original: Original; source: string; html: Html | null };

/**
 * Reads stored originals, with no network. Throws a RefusedPage if the first is not the content.
 *
 * @example
 * const page = readOriginals([{ bytes, contentType: "text/html", url, requestedUrl: url }], { as: "article" });
 */
export function readOriginals([first, ...further]: Originals, options: ReadOptions = {}): Page {
  // The further pages were judged when they were fetched.
  const rest = further.map((original) => readOpened(open(original), { as: "article", keepAnyway: true }));
  return rest.reduce(joinPages, readOpened(open(first), options));
}

export function open(original: Original): Opened {
  const source = decode(original);
  return { original, source, html: isMarkup(source, original.contentType ?? "") ? parseHtml(source) : null };
}

export function readOpened({ original, source, html }: Opened, { keepAnyway, ...options }: ReadOptions): Page {
  const url = new URL(original.url);
  const page = html ? readPage(html, url, options) : readPlainText(source, url, original.contentType ?? "");
  const standIn = keepAnyway ? null : judge(page, html, original);
  if (standIn) throw new RefusedPage(standIn, original);
  return { ...page, kind: options.as ?? page.kind };
}

export function joinPages(page: Page, next: Page): Page {
  return { ...page, ...joinContent(page, next), embedded: new Map([...page.embedded, ...next.embedded]) };
}

/** Markdown often opens with a tag or two, so under a type that is not HTML it takes a whole document to count. */
function isMarkup(source: string, contentType: string): boolean {
  const start = source.slice(0, 4096);
  if (/^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b/i.test(start)) return true;
  if (/html|xml/i.test(contentType)) return /<[a-z!]/i.test(source);
  return !/^text\//i.test(contentType) && /^\s*<[a-z!]/i.test(start);
}
