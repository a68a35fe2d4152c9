// A zip of exports. Pocket and Omnivore keep highlights and lists in files beside the links, which are joined here.
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { type Entry, fromBufferPromise, type ZipFile } from "yauzl";
import { HEAD_BYTES, MAX_FILE_BYTES, MAX_FILE_MEGABYTES } from "../../../../trigger/extract/limits.js";
import { parseLink } from "../../../../trigger/extract/link.js";
import { BOOKMARKS } from "../../../contract/link-list.js";
import { Refusal } from "../../refusal.js";
import { expectWithinLimit, MAX_ROWS, readText } from "./read-text.js";
import { listed, type Reading, type Row, unreadable } from "./row.js";
import { textOf } from "./text.js";
import { quotation } from "./values.js";

/** Omnivore writes up to two files for each link. */
const MAX_FILES = 2 * MAX_ROWS;

const SYSTEM_FILE = /\/$|(^|\/)(__MACOSX\/|\.[^./]|Thumbs\.db$|desktop\.ini$)/;
const READABLE = /\.(csv|tsv|json|html?|txt|md)$|(^|\/)Bookmarks$/i;
const POCKET_ADDITION = /(^|\/)(annotations|collections)\/[^/]+\.json$/;
const OMNIVORE = {
  links: /(^|\/)metadata\w*\.json$/,
  page: /(^|\/)content\/[^/]+$/,
  highlights: /(?:^|\/)highlights\/([^/]+)\.md$/,
};

const damaged = (error: Error) => unreadable(`The zip is damaged or cut short: ${error.message.replace(/\.$/, "")}.`);
const tooLarge = (limit: string) =>
  new Refusal(413, "too_large", `The zip holds more than ${limit}. Import it in parts.`);

async function listFiles(zip: ZipFile): Promise<Entry[]> {
  const files = [];
  for await (const entry of zip.eachEntry()) if (!SYSTEM_FILE.test(entry.fileName)) files.push(entry);
  const { compare } = new Intl.Collator("en", { numeric: true });
  return files.sort((a, b) => compare(a.fileName, b.fileName));
}

/** yauzl stops at a file that is larger than it declares, so the declared sizes bound the work. */
async function unpack(zip: ZipFile, entry: Entry): Promise<Buffer> {
  if (entry.isEncrypted()) throw unreadable("The file is locked with a password. Unpack it, and import that.");
  return zip
    .openReadStreamPromise(entry)
    .then(buffer)
    .catch((error) => Promise.reject(damaged(error)));
}

/** Whether a file is a saved page, and no list of bookmarks. Only its start is unpacked, however large it is. */
async function isPage(zip: ZipFile, entry: Entry): Promise<boolean> {
  if (!/\.html?$/i.test(entry.fileName) || entry.isEncrypted()) return false;
  let start = Buffer.alloc(0);
  for await (const piece of await zip.openReadStreamPromise(entry)) {
    start = Buffer.concat([start, piece]);
    if (start.length >= HEAD_BYTES) break;
  }
  return !BOOKMARKS.test(legacyHookDecode(start.subarray(0, HEAD_BYTES)));
}

function addTo(row: Row, { note, tags = [], cautions = [], leftOut = [] }: Partial<Row>): void {
  row.note = [row.note, note].filter(Boolean).join("\n\n");
  row.tags = [...(row.tags ?? []), ...tags];
  row.cautions = [...(row.cautions ?? []), ...cautions];
  row.leftOut = [...(row.leftOut ?? []), ...leftOut];
}

/** Omnivore writes a passage as a Markdown quote, then its labels as hashtags, then the user's remark. */
function readOmnivoreHighlights(markdown: string): Partial<Row> {
  const paragraphs = markdown.split(/\n{2,}/);
  const isLabels = (index: number) => /^#[^\s#].*$/.test(paragraphs[index] ?? "") && paragraphs[index - 1]?.[0] === ">";
  return {
    tags: paragraphs.filter((_, index) => isLabels(index)).flatMap((labels) => labels.split(/(?:^| )#/)),
    note: paragraphs
      .filter((_, index) => !isLabels(index))
      .map((text) => (text.startsWith(">") ? quotation(text.replace(/^> ?/gm, "")) : text))
      .join("\n\n"),
  };
}

/** Adds highlights and lists to the rows of their links. One whose link has no row becomes a row. */
function join(rows: Row[], additions: Row[], highlights: Map<string | undefined, string>): Row[] {
  for (const row of rows) {
    const markdown = highlights.get(row.slug);
    if (markdown) addTo(row, readOmnivoreHighlights(markdown));
  }
  const byLink = new Map(rows.map((row) => [row.url, row]));
  for (const addition of additions) {
    const row = byLink.get(addition.url);
    if (row) addTo(row, addition);
    else {
      rows.push(addition);
      byLink.set(addition.url, addition);
    }
  }
  return rows;
}

export async function readZip(bytes: Buffer, named?: string): Promise<Reading> {
  const zip = await fromBufferPromise(bytes).catch((error) => Promise.reject(damaged(error)));
  if (zip.entryCount > MAX_FILES) throw tooLarge(`${MAX_FILES.toLocaleString("en")} files`);
  const all = await listFiles(zip).catch((error) => Promise.reject(damaged(error)));
  const isOmnivore = all.some(({ fileName }) => OMNIVORE.links.test(fileName));
  const files = all.filter(({ fileName }) => !(isOmnivore && OMNIVORE.page.test(fileName)));
  const [readable, leftOut]: [Entry[], string[]] = [[], []];
  for (const entry of files) {
    const isExport =
      READABLE.test(entry.fileName) && !(await isPage(zip, entry).catch((error) => Promise.reject(damaged(error))));
    if (isExport) readable.push(entry);
    else leftOut.push(entry.fileName);
  }
  if (readable.reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0) > MAX_FILE_BYTES)
    throw tooLarge(`${MAX_FILE_MEGABYTES} MB of exports once unpacked`);

  const [rows, additions]: [Row[], Row[]] = [[], []];
  const highlights = new Map<string | undefined, string>();
  let encoding = "utf-8";

  async function read(entry: Entry): Promise<void> {
    const file = entry.fileName;
    const decoded = await textOf(await unpack(zip, entry), named);
    const slug = isOmnivore && OMNIVORE.highlights.exec(file)?.[1];
    if (slug) return void highlights.set(slug, decoded.text);

    const found = await readText(decoded.text, file);
    const isAddition = POCKET_ADDITION.test(file);
    if (!isAddition && !found.some(({ url }) => parseLink(url).ok)) return void leftOut.push(file);
    expectWithinLimit(rows.length + additions.length + found.length);
    for (const row of found) (isAddition ? additions : rows).push({ ...row, file });
    if (decoded.encoding !== "utf-8") encoding = decoded.encoding;
  }
  for (const entry of readable) {
    await read(entry).catch((error) => {
      if (error instanceof Refusal) error.message = `In ${listed([entry.fileName])}: ${error.message}`;
      throw error;
    });
  }

  const why = `Left out of the zip, as no export with links: ${listed(leftOut)}.`;
  return { rows: join(rows, additions, highlights), encoding, warnings: leftOut.length > 0 ? [{ row: 0, why }] : [] };
}
