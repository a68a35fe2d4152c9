import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { Entry } from "yauzl";
import { StepError } from "../../library/failures.js";
import { embeddedUrl } from "../embedded-pictures.js";
import { MEGABYTE } from "../limits.js";
import { parseHtml, textOf } from "../pages/html.js";
import { givenName } from "./given-name.js";

const MAX_UNPACKED_MEGABYTES = 200;
/** Of the XML, which takes many times its size in memory. */
const MAX_MARKUP_MEGABYTES = 20;
const MAX_ELEMENTS = 300_000;
const MAX_PARTS = 10_000;

/** Word's own styles that mammoth leaves as plain paragraphs. The reader has one level above that of "Heading 1". */
const STYLES = [
  // Or one with a long cell would be taken for a page's layout.
  "table => table[role='table']:fresh",
  "p[style-name='Title'] => h1:fresh",
  ...[1, 2, 3, 4, 5].map((level) => `p[style-name='Heading ${level}'] => h${level + 1}:fresh`),
  ...["Quote", "Intense Quote", "Quotations", "Block Text"].map(
    (name) => `p[style-name='${name}'] => blockquote > p:fresh`,
  ),
  ...["HTML Preformatted", "Preformatted Text", "Source Code", "Code"].map(
    (name) => `p[style-name='${name}'] => pre:separator('\\n')`,
  ),
  ...["HTML Code", "Source Text", "Verbatim Char"].map((name) => `r[style-name='${name}'] => code`),
];

/** Browsers cannot show Office's own drawings, which are WMF and EMF. */
const SHOWN_PICTURE = /^image\/(jpe?g|png|gif|webp|tiff|svg\+xml)$/;

export type Word = { html: string; title: string | null; author: string | null; pictures: Map<string, string> };

const tooLarge = (limit: string) =>
  new StepError("too_large", `Once unpacked, this Word file is over the limit of ${limit}.`, { permanent: true });

/** Turns a .docx file into HTML that is not yet safe to show. `pictures` has its own in base64, by their addresses. */
export async function readWord(bytes: Buffer): Promise<Word> {
  const { default: mammoth } = await import("mammoth");
  const pictures = new Map<string, string>();
  const convertImage = mammoth.images.imgElement(async (image) => {
    if (!SHOWN_PICTURE.test(image.contentType)) return { src: "" };
    const base64 = await image.readAsBase64String();
    const src = embeddedUrl(base64);
    pictures.set(src, base64);
    return { src };
  });

  try {
    const file = await openParts(bytes);
    const options = { styleMap: STYLES, convertImage, includeEmbeddedStyleMap: false, externalFileAccess: false };
    // @ts-expect-error Its types leave out that it takes an open zip. Given bytes, it would unpack them with no limit.
    const { value: html } = await mammoth.convertToHtml({ file }, options);
    const { elements } = parseHtml(file.exists("docProps/core.xml") ? await file.read("docProps/core.xml") : "");
    const property = (name: string) =>
      givenName(elements.filter(({ tag }) => tag === name).map((one) => textOf(one))[0]);
    return { html, title: property("dc:title"), author: property("dc:creator"), pictures };
  } catch (cause) {
    if (cause instanceof StepError) throw cause;
    throw new StepError("file_unreadable", "This Word file is damaged or incomplete.", { permanent: true, cause });
  }
}

/** The zip, as mammoth reads one. yauzl stops at a part that is larger than it declares, so those sizes bound the work. */
async function openParts(bytes: Buffer) {
  const { default: yauzl } = await import("yauzl");
  const zip = await yauzl.fromBufferPromise(bytes);
  if (zip.entryCount > MAX_PARTS) throw tooLarge(`${MAX_PARTS.toLocaleString("en")} parts`);
  const parts = new Map<string, Entry>();
  const declare = allowance(MAX_UNPACKED_MEGABYTES * MEGABYTE, `${MAX_UNPACKED_MEGABYTES} MB`);
  for await (const entry of zip.eachEntry()) {
    declare(entry.uncompressedSize);
    parts.set(entry.fileName, entry);
  }

  const spendOnPictures = allowance(MAX_UNPACKED_MEGABYTES * MEGABYTE, `${MAX_UNPACKED_MEGABYTES} MB`);
  const spendOnMarkup = allowance(MAX_MARKUP_MEGABYTES * MEGABYTE, `${MAX_MARKUP_MEGABYTES} MB of text and formatting`);
  const spendOnElements = allowance(
    MAX_ELEMENTS,
    `${MAX_ELEMENTS.toLocaleString("en")} elements of text and formatting`,
  );
  return {
    exists: (name: string) => parts.has(name),
    async read(name: string, encoding?: string): Promise<string> {
      const entry = parts.get(name);
      if (!entry) throw new Error(`The part ${name} is missing.`);
      // A picture is unpacked for each place that shows it.
      (encoding === "base64" ? spendOnPictures : spendOnMarkup)(entry.uncompressedSize);
      const part = await buffer(await zip.openReadStreamPromise(entry));
      if (encoding === "base64") return part.toString("base64");
      const xml = legacyHookDecode(part);
      for (const _ of xml.matchAll(/<[^/]/g)) spendOnElements(1);
      return xml;
    },
  };
}

function allowance(most: number, inWords: string): (amount: number) => void {
  let spent = 0;
  return (amount) => {
    spent += amount;
    if (spent > most) throw tooLarge(inWords);
  };
}
