import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { isChallenge } from "../fetch/challenge.js";
import { challenged } from "../fetch/errors.js";
import { type Fetched, safeFetch } from "../fetch/safe-fetch.js";
import { Visit } from "../fetch/visit.js";
import { MAX_URL_BYTES } from "../link.js";
import { type Html, isInside, parseHtml, textOf } from "./html.js";
import type { Page, PageKind } from "./page.js";
import { readPlainText } from "./plain-text.js";
import { readPage } from "./read-page.js";
import { sniff } from "./sniff.js";

export type { Page, PageKind };

export type LinkContent = { type: "page"; page: Page } | { type: "image" | "pdf"; url: string };

/** A page that waits longer than this before it moves on is meant to be read. */
const MAX_REFRESH_SECONDS = 10;

/**
 * Finds out what a link leads to, and reads it if that is a page. Of an image or a PDF only the first bytes are
 * fetched. `as` overrules the kind that a page seems to be.
 *
 * @example
 * const found = await readLink("https://example.com/essay", { signal });
 * if (found.type === "page") console.log(found.page.title);
 */
export async function readLink(
  link: string,
  { signal, as }: { signal?: AbortSignal; as?: PageKind } = {},
): Promise<LinkContent> {
  const visit = new Visit(link);
  for (;;) {
    // Where a redirect leads may be good only once, or only with its cookies, so a download starts from here again.
    const start = visit.urlWithCredentials();
    const fetched = await safeFetch(visit, {
      signal,
      accept: "text/html,application/xhtml+xml,*/*;q=0.8",
      wantsRest: async (head) => (await sniff(head)) === "text",
    });
    const type = await sniff(fetched.bytes);
    if (type !== "text") return { type, url: start };

    const source = decode(fetched);
    if (!isMarkup(source, fetched)) {
      const page = readPlainText(source, visit.url, fetched.headers["content-type"]);
      return { type: "page", page: { ...page, kind: as ?? page.kind } };
    }
    const html = parseHtml(source);
    if (isChallenge(html)) throw challenged(visit.url.hostname);
    const next = refreshTarget(html, fetched);
    if (!next) return { type: "page", page: readPage(html, visit.url, as) };
    visit.follow(next);
  }
}

function decode({ bytes, headers }: Fetched): string {
  const transportLayerEncodingLabel = /charset\s*=\s*["']?([\w:.-]+)/i.exec(headers["content-type"] ?? "")?.[1];
  const encoding = sniffEncoding(bytes, { transportLayerEncodingLabel, defaultEncoding: "UTF-8" });
  return legacyHookDecode(bytes, encoding.toLowerCase()).replaceAll("\0", "");
}

/** Markdown often opens with a tag or two, so under a type that is not HTML it takes a whole document to count. */
function isMarkup(source: string, { headers }: Fetched): boolean {
  const start = source.slice(0, 4096);
  if (/^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b/i.test(start)) return true;
  const type = headers["content-type"] ?? "";
  if (/html|xml/i.test(type)) return /<[a-z!]/i.test(source);
  return !/^text\//i.test(type) && /^\s*<[a-z!]/i.test(start);
}

/** Where a page sends its reader on to. One that reloads itself, or forwards only readers without scripts, stays. */
function refreshTarget({ root, elements }: Html, { url, headers }: Fetched): string | undefined {
  const meta = elements.find(({ attributes }) => attributes["http-equiv"]?.toLowerCase() === "refresh");
  const order = (meta?.attributes.content ?? String(headers.refresh ?? "")).slice(0, MAX_URL_BYTES).trim();
  const [, seconds, target] = /^([\d.]+)[\s;,]+(?:url\s*=\s*)?["']?(.+?)["']?$/i.exec(order) ?? [];
  const next = target && Number(seconds) <= MAX_REFRESH_SECONDS ? URL.parse(target, url) : null;
  if (!next || !/^https?:$/.test(next.protocol) || next.href.split("#")[0] === url.split("#")[0]) return undefined;
  const isFallback = meta && isInside(meta, "noscript") && textOf(root).length > 200;
  return isFallback ? undefined : next.href;
}
