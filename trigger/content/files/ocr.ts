import type { Sharp } from "sharp";
import { openImage } from "./image.js";
import { transcribe } from "./ocr-page.js";
import { renderPage, withPage } from "./pdf-page.js";
import { readTextLayer } from "./pdf-text.js";
import { openPdf } from "./pdfium.js";
import { openPixels, type Pixels, type Size, scaled } from "./pixels.js";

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
 * Reads the text in an image, offline. A photo without text gives "".
 *
 * @example
 * const text = await readTextInImage(await readFile("receipt.jpg"), { signal });
 */
export async function readTextInImage(bytes: Uint8Array, { signal }: { signal: AbortSignal }): Promise<string> {
  const first = await openImage(bytes);
  const texts = [];
  for (let page = 0; page < Math.min(first.pageCount, MAX_TIFF_PAGES); page++) {
    signal.throwIfAborted();
    const image = page === 0 ? first : await openImage(bytes, page);
    const enlargement = Math.min(2, Math.max(1, Math.sqrt(ENLARGE_TO_PIXELS / (image.width * image.height))));
    const size = scaled(image, boundScale(image, enlargement));
    const grey = await image.decode((decoded) => toGrey(decoded.resize({ ...size, fit: "fill" })));
    texts.push(await transcribe(grey, signal));
  }
  return texts.filter(Boolean).join("\n\n");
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
    const page = withPage(document, number, (page) => ({
      layer: readTextLayer(page),
      pixels: renderPage(page, boundScale(page, PDF_DPI / 72)),
    }));
    const text = page && withLayer(await transcribe(await toGrey(await openPixels(page.pixels)), signal), page.layer);
    pages.push({ number, text: text ?? "" });
  }
  return pages;
}

function boundScale({ width, height }: Size, wanted: number): number {
  return Math.min(wanted, Math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE / Math.max(width, height));
}

async function toGrey(image: Sharp): Promise<Pixels> {
  const grey = image.flatten({ background: "white" }).toColourspace("b-w");
  const { data, info } = await grey.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: 1 };
}

/** The few words that a page has as text may be a title over a photo, or in a script that OCR was not set up for. */
function withLayer(recognized: string, layer: string): string {
  const letters = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const found = letters(recognized);
  const missed = layer.split("\n").filter((line) => !found.includes(letters(line)));
  return [recognized, ...missed].join("\n").trim();
}
