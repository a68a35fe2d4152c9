// Text, Markdown, HTML and Word files. Each is read into what a web page is, and so shown by the same reader.
import { StepError } from "../../library/failures.js";
import { MAX_PAGE_MEGABYTES, MEGABYTE } from "../limits.js";
import { decode } from "../pages/decode.js";
import { baseOf, parseHtml, tags } from "../pages/html.js";
import { BLANK_PAGE, type Page } from "../pages/page.js";
import { readPlainText, startAsHtml } from "../pages/plain-text.js";
import { readPage } from "../pages/read-page.js";
import { line } from "../pages/values.js";
import { readWholeDocument } from "../pages/whole-document.js";
import { joinWarnings } from "../warnings.js";
import { HTML, identifyFile, unreadableType, WORD } from "./file-type.js";
import { readWord } from "./word.js";

/** `warning` tells users what the file holds that could not be read. */
export type Document = { page: Page; warning: string | null };

/** No path resolves against it, so whatever a file names on its author's disk is left out. */
const NOWHERE = new URL("about:blank");

/** A page that was saved from a site has some of these. One that somebody wrote or exported has none. */
const FURNITURE = tags("nav aside footer form article main");

/**
 * Reads a file with no network and no disk. It throws, with the reason, for a file of any other type.
 *
 * @example
 * const { page } = await readDocument(bytes, "minutes.docx");
 */
export async function readDocument(bytes: Buffer, name: string | null): Promise<Document> {
  const type = await identifyFile(bytes, name);
  if (type.kind !== "document") throw unreadableType(type, bytes);
  const { page, warning } =
    type === WORD ? await fromWord(bytes) : { page: fromText(bytes, type.mediaType), warning: null };
  return { page: { ...page, title: page.title ?? name, site: page.site || null }, warning };
}

async function fromWord(bytes: Buffer): Promise<Document> {
  const { html, title, author, pictures, warningsAbout } = await readWord(bytes);
  const parsed = parseHtml(html);
  const whole = readWholeDocument(parsed, NOWHERE);
  // A title in the properties is often that of the file which this one was copied from.
  const isTitled = parsed.elements.some(({ tag }) => tag === "h1");
  const page = {
    ...BLANK_PAGE,
    title: (isTitled ? whole.title : null) ?? line(title) ?? whole.title,
    author: line(author),
    text: whole.text,
    html: startAsHtml(whole.text) ?? whole.html,
    embedded: new Map([...pictures, ...whole.embedded]),
  };
  return { page, warning: joinWarnings(...warningsAbout(whole.text)) };
}

function fromText(bytes: Buffer, contentType: string): Page {
  if (bytes.length > MAX_PAGE_MEGABYTES * MEGABYTE) {
    const message = `This file is larger than the limit of ${MAX_PAGE_MEGABYTES} MB for text, Markdown and HTML.`;
    throw new StepError("too_large", message, { permanent: true });
  }
  const source = decode({ bytes, contentType });
  return contentType === HTML.mediaType ? fromHtml(source) : readPlainText(source, NOWHERE, contentType);
}

function fromHtml(source: string): Page {
  const html = parseHtml(source);
  const page = readPage(html, NOWHERE, { isSavedCopy: true });
  if (html.elements.some(({ tag, attributes }) => FURNITURE.has(tag) || (tag === "script" && attributes.src)))
    return page;
  const whole = readWholeDocument(html, baseOf(html, NOWHERE));
  return { ...page, title: page.title ?? whole.title, text: whole.text, html: startAsHtml(whole.text) ?? whole.html };
}
