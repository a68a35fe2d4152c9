import { posix } from "node:path";
import { StepError } from "../../library/failures.js";
import { type EmbeddedPictures, embeddedUrl } from "../embedded-pictures.js";
import { decode } from "../pages/decode.js";
import { textAsHtml } from "../pages/plain-text.js";
import { HTML, identifyFile } from "./file-type.js";
import { givenName } from "./given-name.js";
import { LetterCount, lossWarning } from "./word-loss.js";
import { Numbering } from "./word-numbering.js";
import { openParts, type Parts } from "./word-parts.js";
import { Repairs } from "./word-repairs.js";
import { attributeOf, elementsIn, find, parseXml, textIn, type Xml } from "./word-xml.js";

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
  // Or the words on both sides would be joined.
  ...["page", "column"].map((type) => `br[type='${type}'] => br`),
];

/** Browsers cannot show Office's own drawings, which are WMF and EMF. */
const SHOWN_PICTURE = /^image\/(jpe?g|png|gif|webp|tiff|svg\+xml)$/;

const PART_NAMES = {
  text: /^word\/(document|footnotes|endnotes)\d*\.xml$/,
  links: /^word\/_rels\/document\d*\.xml\.rels$/,
  diagram: /^word\/diagrams\/data\d*\.xml$/,
  margin: /^word\/(header|footer|comments)\d*\.xml$/,
  object: /^word\/(charts|embeddings)\/./,
};

const UNREAD_OBJECTS = "This Word file holds charts or other files, which were not read. The original has them.";

export type Word = {
  /** It is not yet safe to show. */
  html: string;
  title: string | null;
  author: string | null;
  pictures: EmbeddedPictures;
  /** Given the text that was made of `html`, says what is missing from it. */
  warningsAbout(text: string): (string | null)[];
};

/** Turns a .docx file into HTML. */
export async function readWord(bytes: Buffer): Promise<Word> {
  try {
    return await convert(await openParts(bytes));
  } catch (cause) {
    if (cause instanceof StepError) throw cause;
    throw new StepError("file_unreadable", "This Word file is damaged or incomplete.", { permanent: true, cause });
  }
}

const namesLike = (parts: Parts, pattern: RegExp) => [...parts.names].filter((name) => pattern.test(name));

async function xmlOf(parts: Parts, name = ""): Promise<Xml | undefined> {
  return parts.names.has(name) ? parseXml(await parts.readText(name)) : undefined;
}

async function convert(parts: Parts): Promise<Word> {
  const { default: mammoth } = await import("mammoth");
  const pictures = new Map<string, string>();
  let unshown = 0;
  const convertImage = mammoth.images.imgElement(async (image) => {
    // An address with nothing behind it has the reader count the picture as missing.
    if (!SHOWN_PICTURE.test(image.contentType)) return { src: embeddedUrl(`unshown ${++unshown}`) };
    const base64 = await image.readAsBase64String();
    const src = embeddedUrl(base64);
    pictures.set(src, base64);
    return { src };
  });

  const { chunks, hasUnreadChunk } = await readChunks(parts);
  const numbering = new Numbering(await xmlOf(parts, "word/numbering.xml"), await xmlOf(parts, "word/styles.xml"));
  const repairs = new Repairs(numbering, chunks);
  const body = await countLetters(parts, PART_NAMES.diagram);
  const margins = await countLetters(parts, PART_NAMES.margin);
  const file = {
    exists: (name: string) => parts.names.has(name),
    async read(name: string, encoding?: string): Promise<string> {
      if (encoding === "base64") return (await parts.readBytes(name)).toString("base64");
      const xml = await parts.readText(name);
      const root = PART_NAMES.text.test(name) && parseXml(xml);
      if (!root) return xml;
      body.add(root);
      return repairs.beforeConversion(xml, root);
    },
  };
  const options = { styleMap: STYLES, convertImage, includeEmbeddedStyleMap: false, externalFileAccess: false };
  // @ts-expect-error Its types leave out that it takes an open zip. Given bytes, it would unpack them with no limit.
  const { value: html } = await mammoth.convertToHtml({ file }, options);

  const properties = await xmlOf(parts, "docProps/core.xml");
  const property = (name: string) => givenName(textIn(find(properties, name)).trim());
  const hasObjects = hasUnreadChunk || namesLike(parts, PART_NAMES.object).length > 0;
  return {
    html: repairs.afterConversion(html),
    title: property("title"),
    author: property("creator"),
    pictures,
    warningsAbout: (text) => [lossWarning(body, margins, text), hasObjects ? UNREAD_OBJECTS : null],
  };
}

async function countLetters(parts: Parts, pattern: RegExp): Promise<LetterCount> {
  const count = new LetterCount();
  for (const name of namesLike(parts, pattern)) {
    const root = await xmlOf(parts, name);
    if (root) count.add(root);
  }
  return count;
}

/** Programs that write Word files often embed the text as HTML, which Word converts when it opens the file. */
async function readChunks(parts: Parts): Promise<{ chunks: Map<string, string>; hasUnreadChunk: boolean }> {
  const links = elementsIn(await xmlOf(parts, namesLike(parts, PART_NAMES.links)[0]));
  const wanted = links.filter((link) => /\/aFChunk$/i.test(attributeOf(link, "Type") ?? ""));
  const chunks = new Map<string, string>();
  for (const link of wanted) {
    const name = posix.resolve("/word", attributeOf(link, "Target") ?? "").slice(1);
    if (!parts.names.has(name)) continue;
    const { mediaType } = await identifyFile(await parts.readBytes(name), name);
    if (!mediaType.startsWith("text/")) continue;
    const text = await parts.readText(name, (bytes) => decode({ bytes, contentType: mediaType }));
    chunks.set(attributeOf(link, "Id") ?? "", mediaType === HTML.mediaType ? `<div>${text}</div>` : textAsHtml(text));
  }
  return { chunks, hasUnreadChunk: chunks.size < wanted.length };
}
