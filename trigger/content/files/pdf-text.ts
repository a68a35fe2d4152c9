import { readArabicLayer } from "./pdf-arabic.js";
import { type PdfPage, renderThumbnail } from "./pdf-page.js";
import { readOutput } from "./pdfium.js";

const FPDF_PAGEOBJ_PATH = 2;
const FPDF_PAGEOBJ_IMAGE = 3;
const FPDF_PAGEOBJ_FORM = 5;

// A page number, a scanner's name or a library's download notice has fewer characters than this.
const STAMP_LENGTH = 200;
// A scan fills at least this share of its page, even a receipt on A4; a logo does not.
const SCAN_SHARE = 0.2;
// Text that was turned into outlines takes a path for each letter.
const OUTLINED_TEXT_PATHS = 300;

const NOT_TEXT = /[^\P{Cc}\t\n\r]|[\p{Co}\uFFFD]/gu;
// Ligatures, Arabic presentation forms and Kangxi radicals: what fonts draw, but not what people type in a search.
const GLYPH_VARIANTS = /[\u2E80-\u2FDF\uFB00-\uFDFF\uFE70-\uFEFC]+/g;
// Chinese and Japanese lines wrap inside words, and PDFium may give each character of a column a line of its own.
const CJK = "[\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}]";
const UNSPACED_BREAK = new RegExp(`\\n(?<=(?:^|.{19})${CJK}\\n)(?=${CJK})`, "gmu");

/** A page's text: "" if the page is blank, and null if only OCR can read it. */
export function readPageText(page: PdfPage): string | null {
  const text = readTextLayer(page);
  if (text.length >= STAMP_LENGTH) return text;

  const { imageShare, paths } = surveyDrawings(page);
  if (imageShare >= SCAN_SHARE || paths >= OUTLINED_TEXT_PATHS) return null;
  return text || (isBlank(page) ? "" : null);
}

/** The text that a page carries as text. It is "" when its fonts do not say which letters they draw. */
export function readTextLayer({ pdfium, handle }: PdfPage): string {
  const layer = pdfium.FPDFText_LoadPage(handle);
  const count = Math.max(0, pdfium.FPDFText_CountChars(layer));
  let written = 0;
  // A character takes up to two UTF-16 units, and a NUL follows the last.
  const output = readOutput(pdfium, count * 4 + 2, (address) => {
    written = pdfium.FPDFText_GetText(layer, 0, count, address);
  });
  const text = output.toString("utf16le", 0, (written - 1) * 2);

  // Where a font has no map, PDFium passes on glyph numbers. Old TeX fonts have none either, but number their glyphs
  // in ASCII, so the text itself must look wrong too: elsewhere a space, at least, becomes a control character.
  const oddShare = (text.match(NOT_TEXT)?.length ?? 0) / count;
  const unmapped = [0.1, 0.3, 0.5, 0.7, 0.9].filter(
    (place) => pdfium.FPDFText_HasUnicodeMapError(layer, Math.floor(count * place)) === 1,
  );
  const ordered = /\p{sc=Arabic}/u.test(text) ? readArabicLayer(pdfium, layer) : text;
  pdfium.FPDFText_ClosePage(layer);
  return oddShare > (unmapped.length >= 3 ? 0.08 : 0.5) ? "" : tidyPdfText(ordered);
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

function surveyDrawings(page: PdfPage): { imageShare: number; paths: number } {
  const { pdfium, handle } = page;
  let imageArea = 0;
  let paths = 0;

  function holdsImage(object: number): boolean {
    const type = pdfium.FPDFPageObj_GetType(object);
    if (type === FPDF_PAGEOBJ_PATH) paths++;
    if (type !== FPDF_PAGEOBJ_FORM) return type === FPDF_PAGEOBJ_IMAGE;
    const length = pdfium.FPDFFormObj_CountObjects(object);
    return Array.from({ length }, (_, index) => holdsImage(pdfium.FPDFFormObj_GetObject(object, index))).includes(true);
  }

  // Only the outermost objects have bounds in the page's coordinates.
  for (let index = 0, count = pdfium.FPDFPage_CountObjects(handle); index < count; index++) {
    const object = pdfium.FPDFPage_GetObject(handle, index);
    if (!holdsImage(object)) continue;
    const box = readOutput(pdfium, 16, (at) => pdfium.FPDFPageObj_GetBounds(object, at, at + 4, at + 8, at + 12));
    imageArea += (box.readFloatLE(8) - box.readFloatLE(0)) * (box.readFloatLE(12) - box.readFloatLE(4));
  }
  return { imageShare: imageArea / (page.width * page.height), paths };
}

function isBlank(page: PdfPage): boolean {
  const { data } = renderThumbnail(page, 200);
  // Equal to itself shifted by a pixel: all of one colour.
  return Buffer.compare(data.subarray(4), data.subarray(0, -4)) === 0;
}
