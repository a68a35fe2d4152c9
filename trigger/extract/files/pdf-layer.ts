// A page's text layer: the characters that PDFium finds on it, and where each is drawn.
import type { PdfPage } from "./pdf-page.js";
import { type Pdfium, readOutput } from "./pdfium.js";

export type Layer = { pdfium: Pdfium; handle: number; characters: readonly string[] };

/** What stands in a layer for a glyph whose meaning is unknown: control codes and private characters. */
export const NOT_TEXT = /[^\P{Cc}\t\n\r]|[\p{Co}\uFFFD]/gu;

export function withLayer<T>({ pdfium, handle: page }: PdfPage, read: (layer: Layer) => T): T {
  const handle = pdfium.FPDFText_LoadPage(page);
  try {
    const characters = Array.from({ length: pdfium.FPDFText_CountChars(handle) }, (_, index) =>
      String.fromCodePoint(Math.min(pdfium.FPDFText_GetUnicode(handle, index) >>> 0, 0x10ffff)),
    );
    return read({ pdfium, handle, characters });
  } finally {
    pdfium.FPDFText_ClosePage(handle);
  }
}

/** Whether this is a space or a line break that PDFium inferred from a gap. */
export function isInferred({ pdfium, handle }: Layer, index: number): boolean {
  return pdfium.FPDFText_IsGenerated(handle, index) === 1;
}

/** Whether the font names no character for this glyph, so that PDFium gives the glyph's number instead. */
export function isUnmapped({ pdfium, handle }: Layer, index: number): boolean {
  return pdfium.FPDFText_HasUnicodeMapError(handle, index) === 1;
}

export function fontAt({ pdfium, handle }: Layer, index: number): number {
  return pdfium.FPDFTextObj_GetFont(pdfium.FPDFText_GetTextObject(handle, index));
}

/** Up to `most` of these indexes, spread evenly. */
export function sample(indexes: number[], most: number): number[] {
  const every = Math.ceil(indexes.length / most);
  return indexes.filter((_, place) => place % every === 0);
}

/** A glyph's ink and its baseline, in points, on a page turned so that the glyph stands upright. */
export type Ink = { left: number; right: number; bottom: number; top: number; baseline: number; fontSize: number };

/** Undefined for a glyph that is set at a slant to the page's edges, because its box then says little. */
export function inkAt({ pdfium, handle }: Layer, index: number): Ink | undefined {
  const output = readOutput(pdfium, 72, (at) => {
    pdfium.FPDFText_GetCharBox(handle, index, at, at + 8, at + 16, at + 24);
    pdfium.FPDFText_GetCharOrigin(handle, index, at + 32, at + 40);
    pdfium.FPDFText_GetMatrix(handle, index, at + 48);
  });
  const double = (place: number) => output.readDoubleLE(place * 8);
  const matrix = (place: number) => output.readFloatLE(48 + place * 4);
  const angle = Math.atan2(matrix(1), matrix(0));
  if (Math.abs(Math.sin(2 * angle)) > 0.02) return undefined;

  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const upright = (x: number, y: number) => ({ x: x * cos + y * sin, y: y * cos - x * sin });
  const [one, other] = [upright(double(0), double(2)), upright(double(1), double(3))];
  return {
    left: Math.min(one.x, other.x),
    right: Math.max(one.x, other.x),
    bottom: Math.min(one.y, other.y),
    top: Math.max(one.y, other.y),
    baseline: upright(double(4), double(5)).y,
    fontSize: pdfium.FPDFText_GetFontSize(handle, index) * Math.hypot(matrix(2), matrix(3)),
  };
}

const FPDF_TEXTRENDERMODE_INVISIBLE = 3;

/** A scanner lays the text that it has recognised over the picture, unseen. */
export function isInvisible({ pdfium, handle }: Layer, index: number): boolean {
  const object = pdfium.FPDFText_GetTextObject(handle, index);
  return pdfium.FPDFTextObj_GetTextRenderMode(object) === FPDF_TEXTRENDERMODE_INVISIBLE;
}
