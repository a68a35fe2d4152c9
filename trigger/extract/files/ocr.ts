import { type OpenImage, openImage } from "./image.js";
import { type Reading, transcribe } from "./ocr-page.js";
import { hideText } from "./pdf-drawings.js";
import { withLayer } from "./pdf-layer.js";
import { renderPage, withPage } from "./pdf-page.js";
import { readTypedText, type TypedText } from "./pdf-text.js";
import { openPdf } from "./pdfium.js";
import { openPixels, type Size, scaled, toGrey } from "./pixels.js";

/** How many pages of a TIFF are read. They all fall to one attempt, at some seconds each. */
export const MAX_TIFF_PAGES = 50;

// A4 at 300 dpi. Tesseract's time and memory grow with the pixels, and beyond this its reading hardly improves.
const MAX_PIXELS = 9e6;
// Tesseract keeps coordinates in 16 bits.
const MAX_SIDE = 30_000;
const PDF_DPI = 300;
// The letters of a screenshot are too small for Tesseract as they are, so small images are enlarged towards this.
const ENLARGE_TO_PIXELS = 3e6;

/**
 * Reads the text in an image, offline. A photo without text gives "". Give `opened` if you have opened the image.
 *
 * @example
 * const text = await readTextInImage(await readFile("receipt.jpg"), { signal });
 */
export async function readTextInImage(
  bytes: Uint8Array,
  { signal, opened }: { signal: AbortSignal; opened?: OpenImage },
): Promise<string> {
  const first = opened ?? (await openImage(bytes));
  const texts = [];
  for (let page = 0; page < Math.min(first.pageCount, MAX_TIFF_PAGES); page++) {
    signal.throwIfAborted();
    const image = page === 0 ? first : await openImage(bytes, page);
    const enlargement = Math.min(2, Math.max(1, Math.sqrt(ENLARGE_TO_PIXELS / (image.width * image.height))));
    const size = scaled(image, boundScale(image, enlargement));
    const grey = await image.decode((decoded) => toGrey(decoded.resize({ ...size, fit: "fill" })));
    texts.push((await transcribe(grey, signal)).text);
  }
  return texts.filter(Boolean).join("\n\n");
}

/** Tells users of the pages that `readTextInImage` leaves out. */
export function unreadPagesWarning(pageCount: number): string | null {
  if (pageCount <= MAX_TIFF_PAGES) return null;
  return `Only the first ${MAX_TIFF_PAGES} of this TIFF's ${pageCount} pages were read. Save it as a PDF, and add that.`;
}

/** Reads these pages of a PDF, counted from 1, as pictures. */
export async function readTextInPages(
  pdfBytes: Uint8Array,
  pageNumbers: number[],
  { signal }: { signal: AbortSignal },
): Promise<{ number: number; text: string }[]> {
  const document = await openPdf(pdfBytes);
  const pages = [];
  for (const number of pageNumbers) {
    signal.throwIfAborted();
    if (!(number >= 1 && number <= document.pageCount)) throw new RangeError(`This PDF has no page ${number}.`);
    const page = withPage(document, number, (page) => {
      const typed = withLayer(page, (layer) => readTypedText(page, layer));
      // A watermark would garble the print under it, and other text would come a second time, with mistakes.
      if (typed.text && !typed.doubt) hideText(page);
      return { typed, pixels: renderPage(page, boundScale(page, PDF_DPI / 72)) };
    });
    const text = page && merge(await transcribe(await toGrey(await openPixels(page.pixels)), signal), page.typed);
    pages.push({ number, text: text ?? "" });
  }
  return pages;
}

function boundScale({ width, height }: Size, wanted: number): number {
  return Math.min(wanted, Math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / Math.max(width, height));
}

/**
 * What a page has as text may be a title over a photo, or in a script that OCR was not set up for. So only the fonts
 * in doubt are dropped, and only if OCR is sure of other words.
 */
function merge({ text: recognized, letters, sureLetters }: Reading, { text, doubt, notes }: TypedText): string {
  if (!doubt || sureLetters <= letters * 0.75) return withMissedLines(recognized, `${text}\n${notes}`);
  // An ornate font can look wrong and be right, and then the layer is the better copy.
  const isBorneOut = shareFound(doubt.doubted, recognized) > 0.5;
  if (isBorneOut && shareFound(recognized, text) >= 0.8) return withMissedLines(text, notes);
  return withMissedLines(recognized, `${isBorneOut ? text : doubt.trusted}\n${notes}`);
}

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** The share of the words of `text` that are also in `other`. */
function shareFound(text: string, other: string): number {
  const [words, known] = [wordsOf(text), new Set(wordsOf(other))];
  return words.filter((word) => known.has(word)).length / (words.length || 1);
}

function withMissedLines(text: string, lines: string): string {
  const spaced = (passage: string) => ` ${wordsOf(passage).join(" ")} `;
  const found = spaced(text);
  const missed = lines.split("\n").filter((line) => wordsOf(line).length > 0 && !found.includes(spaced(line)));
  return [text, ...missed].join("\n").trim();
}
