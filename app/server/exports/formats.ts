import Papa from "papaparse";
import type { ExportFormat } from "../../contract/imports.js";
import type { CardView } from "../../contract/items.js";
import { escapeFormulas } from "./formulas.js";

/** With `tagsAreEdited`, importing the item does not bring back the automatic tags that the user removed. */
export type Exported = CardView & { tagsAreEdited: boolean };

type Format = {
  mediaType: string;
  opening: string;
  item(card: Exported, isFirst: boolean): string;
  closing: string;
  /** Stands in place of the closing after an error. Importing the file reports it. */
  breakingOff: string;
};

const INCOMPLETE = "This export is incomplete because of an error. Export again.";

/** Separated by commas, unless that would read back as other tags. */
function listTags(tags: string[]): string {
  return tags.some((tag) => /[,;|]|^\[/.test(tag)) ? JSON.stringify(tags) : tags.join(",");
}

/** An item's text is left out, or a few thousand articles would make a file too large to import. */
const json: Format = {
  mediaType: "application/json",
  opening: '{"items":[',
  item(card, isFirst) {
    const { id, url, fileName, title, tags, tagsAreEdited, note, date: ownDate, createdAt, status, failure } = card;
    const { kind, language, author, publishedAt, site, summary } = card;
    const facts = { kind, language, author, publishedAt, site, summary };
    const item = { id, url, fileName, title, tags, tagsAreEdited, note, ownDate, createdAt, status, failure, ...facts };
    return `${isFirst ? "" : ","}\n${JSON.stringify(item)}`;
  },
  closing: "\n]}\n",
  breakingOff: `\n${INCOMPLETE}\n`,
};

const csvRow = (cells: (string | null)[]) => `${Papa.unparse([cells.map((cell) => escapeFormulas(cell ?? ""))])}\r\n`;

const csv: Format = {
  mediaType: "text/csv",
  // Without the byte order mark, Excel reads UTF-8 as the system's code page.
  opening: `\ufeff${csvRow(["url", "title", "tags", "note", "created", "kind", "processing", "file name", "tags are edited", "own date"])}`,
  item: ({ url, title, tags, note, createdAt, kind, status, fileName, tagsAreEdited, date }) =>
    csvRow([url, title, listTags(tags), note, createdAt, kind, status, fileName, tagsAreEdited ? "yes" : null, date]),
  closing: "",
  breakingOff: csvRow([INCOMPLETE]),
};

/** Chromium knows these five entities and no others. It also reads line by line, so a bookmark keeps to one. */
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
const escapeHtml = (text: string) =>
  text.replace(/[&<>"'\n\r]/g, (mark) => ENTITIES[mark] ?? `&#${mark.charCodeAt(0)};`);

const html: Format = {
  mediaType: "text/html",
  opening: `<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
`,
  item({ url, fileName, title, tags, tagsAreEdited, note, date, createdAt }) {
    // Browsers pass over an entry with no HREF, and over the DATA attributes, which keep what their own cannot.
    const attributes = Object.entries({
      HREF: url,
      ADD_DATE: String(Math.floor(Date.parse(createdAt) / 1000)),
      TAGS: tags.join(",") || null,
      "DATA-TAGS": listTags(tags) === tags.join(",") ? null : listTags(tags),
      "DATA-TAGS-ARE-EDITED": tagsAreEdited ? "true" : null,
      "DATA-SAVED": createdAt,
      "DATA-OWN-DATE": date,
      "DATA-FILE": url ? null : (fileName ?? ""),
    }).flatMap(([name, value]) => (value === null ? [] : `${name}="${escapeHtml(value)}"`));
    const link = `    <DT><A ${attributes.join(" ")}>${escapeHtml(title ?? url ?? "")}</A>\n`;
    return note ? `${link}    <DD>${escapeHtml(note)}\n` : link;
  },
  closing: "</DL><p>\n",
  breakingOff: `    <DT><A HREF="${INCOMPLETE}">${INCOMPLETE}</A>\n`,
};

export const FORMATS: Record<ExportFormat, Format> = { json, html, csv };
