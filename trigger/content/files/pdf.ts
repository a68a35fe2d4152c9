import { setImmediate } from "node:timers/promises";
import { StepError } from "../../lifecycle/failures.js";
import { COVER_SIDE, type Cover, makeCover } from "./cover.js";
import { givenName } from "./given-name.js";
import { renderThumbnail, withPage } from "./pdf-page.js";
import { readPageText, tidyPdfText } from "./pdf-text.js";
import { isPdfiumCrash, openPdf, type PdfDocument, readString, unreadablePdf } from "./pdfium.js";
import { openPixels } from "./pixels.js";

export const MAX_PDF_PAGES = 2000;

export type Pdf = {
  pageCount: number;
  title: string | null;
  author: string | null;
  /** Each page's text: "" for a blank or damaged page, and null for one that needs OCR. */
  pages: (string | null)[];
  cover: Cover | null;
};

/**
 * Reads a PDF's text and metadata, and makes a cover of its first page.
 *
 * @example
 * const { pages } = await readPdf(bytes);
 * const scanned = pages.flatMap((text, index) => (text === null ? [index + 1] : []));
 */
export async function readPdf(bytes: Uint8Array): Promise<Pdf> {
  const document = await openPdf(bytes);
  const { pageCount } = document;
  if (pageCount > MAX_PDF_PAGES) {
    const [count, limit] = [pageCount, MAX_PDF_PAGES].map((number) => number.toLocaleString("en"));
    throw new StepError("document_too_long", `This PDF has ${count} pages. The limit is ${limit}.`, {
      permanent: true,
    });
  }

  const pages = [];
  for (let number = 1; number <= pageCount; number++) {
    pages.push(withPage(document, number, readPageText));
    // A long document takes seconds, and the worker must go on answering its engine.
    await setImmediate();
  }
  if (pages.every((text) => text === undefined)) throw unreadablePdf();

  return {
    pageCount,
    title: readMetadata(document, "Title"),
    author: readMetadata(document, "Author"),
    pages: pages.map((text) => (text === undefined ? "" : text)),
    // Last, because a failed rendering leaves this PDFium unusable.
    cover: await renderCover(document),
  };
}

function readMetadata({ pdfium, handle }: PdfDocument, field: string): string | null {
  const given = readString(pdfium, (address, size) => pdfium.FPDF_GetMetaText(handle, field, address, size));
  return givenName(tidyPdfText(given).replace(/\s+/g, " "));
}

async function renderCover(document: PdfDocument): Promise<Cover | null> {
  try {
    const pixels = withPage(document, 1, (page) => renderThumbnail(page, COVER_SIDE));
    return pixels ? await makeCover(await openPixels(pixels)) : null;
  } catch (error) {
    // The text is worth keeping without a cover.
    if (isPdfiumCrash(error)) return null;
    throw error;
  }
}
