import { setImmediate } from "node:timers/promises";
import { isBlank, surveyDrawings } from "./pdf-drawings.js";
import {
  fontAt,
  inkAt,
  isInferred,
  isInvisible,
  isUnmapped,
  type Layer,
  NOT_TEXT,
  sample,
  withLayer,
} from "./pdf-layer.js";
import { findWrongFonts } from "./pdf-lettering.js";
import { readNotes } from "./pdf-notes.js";
import { type PdfPage, withPage } from "./pdf-page.js";
import { spell } from "./pdf-spelling.js";
import type { PdfDocument } from "./pdfium.js";

/** A page number or a scanner's name has fewer characters than this. */
const STAMP_LENGTH = 200;
// A scan fills at least this share of its page, even a till receipt on A4; a logo does not.
const SCAN_SHARE = 0.08;
// A library's notice takes less than this share of the room of the scan that it is printed on. A page of text takes more.
const NOTICE_SHARE = 1 / 7;
// A picture that fills this share of its page is no mere illustration, so its notice may be longer.
const FULL_SCAN_SHARE = 2 / 3;
const LONG_NOTICE_SHARE = 1 / 3;
// Text that was turned into outlines takes a path for each letter.
const OUTLINED_TEXT_PATHS = 300;

// Ligatures, Arabic presentation forms and Kangxi radicals: what fonts draw, but not what people type in a search.
const GLYPH_VARIANTS = /[\u2E80-\u2FDF\uFB00-\uFDFF\uFE70-\uFEFC]+/g;
// Chinese and Japanese lines wrap inside words, and PDFium may give each character of a column a line of its own.
const CJK = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}]";
const UNSPACED_BREAK = new RegExp(`\\n(?<=(?:^|.{19})${CJK}\\n)(?=${CJK})`, "gmu");

/** What a page carries as text. */
export type TypedText = {
  /** The text layer. It is "" when its fonts do not say which letters they draw. */
  text: string;
  /** If some font's letters do not look like those that it draws: the text in such fonts, and the text in the others. */
  doubt?: { doubted: string; trusted: string };
  /** What was typed into the page's form, and onto the page. */
  notes: string;
};

/** "" if the page is blank, null if it takes OCR to read it all, and undefined if it is too damaged to give anything. */
export type PageText = string | null | undefined;

export async function readPages(document: PdfDocument): Promise<PageText[]> {
  const pages = [];
  for (let number = 1; number <= document.pageCount; number++) {
    pages.push(withPage(document, number, readPageText));
    // A long document takes seconds, and the worker must go on answering its engine.
    await setImmediate();
  }
  return pages;
}

export function readPageText(page: PdfPage): string | null {
  return withLayer(page, (layer) => {
    const { text, doubt, notes } = readTypedText(page, layer);
    return doubt || showsMore(page, layer, text) ? null : [text, notes].filter(Boolean).join("\n\n");
  });
}

export function readTypedText(page: PdfPage, layer: Layer): TypedText {
  const { characters } = layer;
  const count = characters.length;
  const notes = tidyPdfText(readNotes(page).join("\n"));
  // Where a font has no map, PDFium passes on glyph numbers. Old TeX fonts have none either, but number their glyphs
  // in ASCII, so the text itself must look wrong too: elsewhere a space, at least, becomes a control character.
  const oddShare = (characters.join("").match(NOT_TEXT)?.length ?? 0) / count;
  const unmapped = [0.1, 0.3, 0.5, 0.7, 0.9].filter((place) => isUnmapped(layer, Math.floor(count * place)));
  if (oddShare > (unmapped.length >= 3 ? 0.08 : 0.5)) return { text: "", notes };

  const spelt = spell(layer);
  const text = tidyPdfText(spelt.join(""));
  const wrongFonts = findWrongFonts(layer);
  if (wrongFonts.size === 0) return { text, notes };
  const textIn = (isWrong: boolean) =>
    tidyPdfText(
      spelt.filter((_, index) => isInferred(layer, index) || wrongFonts.has(fontAt(layer, index)) === isWrong).join(""),
    );
  return { text, doubt: { doubted: textIn(true), trusted: textIn(false) }, notes };
}

/** Whether the page may show words that are not in `text`. */
function showsMore(page: PdfPage, layer: Layer, text: string): boolean {
  const { pictureArea, paths } = surveyDrawings(page);
  const pictured = pictureArea / (page.width * page.height);
  const isPictured = pictured >= SCAN_SHARE;
  if (text.length < STAMP_LENGTH) return isPictured || paths >= OUTLINED_TEXT_PATHS || (!text && !isBlank(page));
  return isPictured && isNotice(layer, pictureArea * (pictured >= FULL_SCAN_SHARE ? LONG_NOTICE_SHARE : NOTICE_SHARE));
}

/** Whether the layer is print that fits in `room` square points, and not a picture's own words as a scanner read them. */
function isNotice(layer: Layer, room: number): boolean {
  const indexes = sample([...layer.characters.keys()], 50).filter((index) => !isInferred(layer, index));
  if (indexes.filter((index) => isInvisible(layer, index)).length > indexes.length / 4) return false;
  const sizes = indexes.map((index) => inkAt(layer, index)?.fontSize ?? 0).sort((a, b) => a - b);
  // With its share of the space between lines, a character takes about two thirds of a square of its font's size.
  return (layer.characters.length * (sizes[sizes.length >> 1] ?? 0) ** 2 * 2) / 3 < room;
}

export function tidyPdfText(text: string): string {
  return (
    text
      .toWellFormed()
      .replace(NOT_TEXT, "")
      // U+FFFE stands where a word was hyphenated at the end of a line.
      .replace(/[\r\uFFFE\uFFFF]/g, "")
      .replace(GLYPH_VARIANTS, (glyphs) => glyphs.normalize("NFKC"))
      .replace(UNSPACED_BREAK, "")
      .normalize("NFC")
      .trim()
  );
}
