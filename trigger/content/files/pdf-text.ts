import { isBlank, surveyDrawings } from "./pdf-drawings.js";
import { inkAt, isInvisible, type Layer, rawText, sample, withLayer } from "./pdf-layer.js";
import { hasWrongLetters } from "./pdf-lettering.js";
import { readNotes } from "./pdf-notes.js";
import type { PdfPage } from "./pdf-page.js";
import { spell } from "./pdf-spelling.js";

/** A page number or a scanner's name has fewer characters than this. */
export const STAMP_LENGTH = 200;
// A scan fills at least this share of its page, even a receipt on A4; a logo does not.
const SCAN_SHARE = 0.2;
// A library's notice takes less than this share of the room of the scan that it is printed on. A page of text takes more.
const NOTICE_SHARE = 1 / 7;
// Text that was turned into outlines takes a path for each letter.
const OUTLINED_TEXT_PATHS = 300;

const NOT_TEXT = /[^\P{Cc}\t\n\r]|[\p{Co}\uFFFD]/gu;
// Ligatures, Arabic presentation forms and Kangxi radicals: what fonts draw, but not what people type in a search.
const GLYPH_VARIANTS = /[\u2E80-\u2FDF\uFB00-\uFDFF\uFE70-\uFEFC]+/g;
// Chinese and Japanese lines wrap inside words, and PDFium may give each character of a column a line of its own.
const CJK = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}]";
const UNSPACED_BREAK = new RegExp(`\\n(?<=(?:^|.{19})${CJK}\\n)(?=${CJK})`, "gmu");

/** What a page carries as text. */
export type TypedText = {
  /** The text layer. It is "" when its fonts do not say which letters they draw. */
  text: string;
  /** The layer's letters do not look like those that are drawn. */
  isDoubtful: boolean;
  /** What was typed into the page's form, and onto the page. */
  notes: string;
};

/** A page's text: "" if the page is blank, and null if it takes OCR to read it all. */
export function readPageText(page: PdfPage): string | null {
  return withLayer(page, (layer) => {
    const { text, isDoubtful, notes } = readTypedText(page, layer);
    return isDoubtful || showsMore(page, layer, text) ? null : [text, notes].filter(Boolean).join("\n\n");
  });
}

export function readTypedText(page: PdfPage, layer: Layer): TypedText {
  const { pdfium, handle, count } = layer;
  // Where a font has no map, PDFium passes on glyph numbers. Old TeX fonts have none either, but number their glyphs
  // in ASCII, so the text itself must look wrong too: elsewhere a space, at least, becomes a control character.
  const oddShare = (rawText(layer).match(NOT_TEXT)?.length ?? 0) / count;
  const unmapped = [0.1, 0.3, 0.5, 0.7, 0.9].filter(
    (place) => pdfium.FPDFText_HasUnicodeMapError(handle, Math.floor(count * place)) === 1,
  );
  const text = oddShare > (unmapped.length >= 3 ? 0.08 : 0.5) ? "" : tidyPdfText(spell(layer));
  const notes = tidyPdfText(readNotes(page).join("\n"));
  return { text, isDoubtful: text !== "" && hasWrongLetters(layer), notes };
}

/** Whether the page may show words that are not in `text`. */
function showsMore(page: PdfPage, layer: Layer, text: string): boolean {
  const { pictureArea, paths } = surveyDrawings(page);
  const isPictured = pictureArea >= SCAN_SHARE * page.width * page.height;
  if (text.length >= STAMP_LENGTH) return isPictured && isNotice(layer, pictureArea);
  return isPictured || paths >= OUTLINED_TEXT_PATHS || (!text && !isBlank(page));
}

/** Whether the layer is a few lines printed on a picture, and not the picture's own words as a scanner read them. */
function isNotice(layer: Layer, pictureArea: number): boolean {
  const indexes = sample(layer, 50);
  if (indexes.filter((index) => isInvisible(layer, index)).length > indexes.length / 4) return false;
  const sizes = indexes.map((index) => inkAt(layer, index)?.fontSize ?? 0).sort((a, b) => a - b);
  // With its share of the space between lines, a character takes about two thirds of a square of its font's size.
  const textArea = (layer.count * (sizes[sizes.length >> 1] ?? 0) ** 2 * 2) / 3;
  return textArea < NOTICE_SHARE * pictureArea;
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
