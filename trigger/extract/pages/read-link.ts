import { StepError } from "../../library/failures.js";
import { afterAwake } from "../awake-timer.js";
import { isChallenge } from "../fetch/challenge.js";
import { type Fetched, type SafeFetchOptions, safeFetch } from "../fetch/safe-fetch.js";
import { Visit } from "../fetch/visit.js";
import { MEGABYTE } from "../limits.js";
import { MAX_URL_BYTES } from "../link.js";
import { type Html, isInside, textOf } from "./html.js";
import { nextPage } from "./next-page.js";
import type { Originals, Page, PageKind } from "./page.js";
import { joinPages, type Opened, open, type ReadOptions, readOpened } from "./read-originals.js";
import { sniff } from "./sniff.js";

export type { Page, PageKind };

/** `warning` tells users that some of an article's further pages are missing. */
type FoundPage = { type: "page"; page: Page; originals: Originals; warning: string | null };
type FoundFile = { type: "image" | "document"; url: string };
export type LinkContent = FoundPage | FoundFile;

/** Of one article, the first included. */
export const MAX_PAGES = 10;
/** For all of an article's further pages together. */
const FURTHER_PAGES = { timeoutMs: 45_000, maxBytes: 20 * MEGABYTE };
/** A page that waits longer than this before it moves on is meant to be read. */
const MAX_REFRESH_SECONDS = 10;

/**
 * Finds out what a link leads to. A page comes back read, with the originals from which `readOriginals` reads the
 * same again. Of an image or a document only the first bytes are fetched. Throws a RefusedPage if a page is not the content.
 *
 * @example
 * const found = await readLink("https://example.com/essay", { signal });
 * if (found.type === "page") console.log(found.page.title);
 */
export async function readLink(
  link: string,
  { signal, ...options }: ReadOptions & { signal?: AbortSignal } = {},
): Promise<LinkContent> {
  const visit = new Visit(link);
  const opened = await fetchPage(visit, { signal });
  if ("type" in opened) return opened;
  const page = readOpened(opened, options);
  const found: FoundPage = { type: "page", page, originals: [opened.original], warning: null };
  return page.kind === "article" ? withFurtherPages(found, opened, new URL(visit.urlWithCredentials()), signal) : found;
}

async function fetchPage(visit: Visit, options: SafeFetchOptions): Promise<Opened | FoundFile> {
  const requestedUrl = visit.url.href;
  for (;;) {
    // Where a redirect leads may be good only once, or only with its cookies, so a download starts from here again.
    const start = visit.urlWithCredentials();
    const fetched = await safeFetch(visit, {
      ...options,
      accept: "text/html,application/xhtml+xml,*/*;q=0.8",
      wantsRest: async (head) => (await sniff(head)) === "text",
    });
    const { bytes, url, headers } = fetched;
    const type = await sniff(bytes);
    if (type !== "text") return { type, url: start };

    const opened = open({ bytes, contentType: headers["content-type"] ?? null, url, requestedUrl });
    const next = opened.html && refreshTarget(opened.html, fetched);
    if (!next) return opened;
    visit.follow(next);
  }
}

/** `first` is the address of the first page, with the password that the others will need too. */
async function withFurtherPages(
  found: FoundPage,
  opened: Opened,
  first: URL,
  signal?: AbortSignal,
): Promise<FoundPage> {
  const { originals } = found;
  let { maxBytes, timeoutMs } = FURTHER_PAGES;
  let { page } = found;
  let last = opened;
  const ended = (warning: string | null = null) => ({ ...found, page, warning });
  const missing = (why: string) => ended(`The article is missing from page ${originals.length + 1} on. ${why}`);

  for (;;) {
    const next = last.html && nextPage(last.html, new URL(last.original.url), first, originals.length);
    if (!next) return ended();
    if (originals.length === MAX_PAGES) return missing(`Intake reads up to ${MAX_PAGES} pages of an article.`);
    try {
      const visit = new Visit(Object.assign(next, { username: first.username, password: first.password }).href);
      const stopCounting = afterAwake(timeoutMs, () => {});
      const fetched = await fetchPage(visit, { signal, maxBytes, timeoutMs }).finally(() => {
        timeoutMs -= stopCounting();
      });
      if ("type" in fetched) return missing("Its link leads to a file.");
      const more = readOpened(fetched, { as: page.kind });
      // A site that pages only its comments, or ignores the number, sends the same article again.
      if (page.text.includes(more.text)) return ended();
      page = joinPages(page, more);
      originals.push(fetched.original);
      maxBytes -= fetched.original.bytes.length;
      last = fetched;
    } catch (error) {
      if (!(error instanceof StepError)) throw error;
      return missing(error.message);
    }
  }
}

/** Where a page sends its reader on to. One that reloads itself, or forwards only readers without scripts, stays. */
function refreshTarget(html: Html, { url, headers }: Fetched): string | undefined {
  const meta = html.elements.find(({ attributes }) => attributes["http-equiv"]?.toLowerCase() === "refresh");
  const order = (meta?.attributes.content ?? String(headers.refresh ?? "")).slice(0, MAX_URL_BYTES).trim();
  const [, seconds, target] = /^([\d.]+)[\s;,]+(?:url\s*=\s*)?["']?(.+?)["']?$/i.exec(order) ?? [];
  const next = target && Number(seconds) <= MAX_REFRESH_SECONDS ? URL.parse(target, url) : null;
  if (!next || !/^https?:$/.test(next.protocol) || next.href.split("#")[0] === url.split("#")[0]) return undefined;
  const isFallback = meta && isInside(meta, "noscript") && textOf(html.root).length > 200;
  return isFallback || isChallenge(html) ? undefined : next.href;
}
