import { type PdfDocument, type Pdfium, readOutput } from "./pdfium.js";
import { type Pixels, type Size, scaled } from "./pixels.js";

/** An open page. Its size is in points, as displayed. */
export type PdfPage = Size & { pdfium: Pdfium; handle: number; form: number };

const FPDF_BITMAP_BGRA = 4;
const FPDF_ANNOT = 0x01;
const FPDF_REVERSE_BYTE_ORDER = 0x10;
// Without it, the decoded images of a long scan pile up.
const FPDF_RENDER_LIMITEDIMAGECACHE = 0x200;
const WHITE = 0xffffffff;

/** Runs `read` on the page with this number, counted from 1. Undefined if the page is damaged. */
export function withPage<T>(document: PdfDocument, number: number, read: (page: PdfPage) => T): T | undefined {
  const { pdfium, form } = document;
  const handle = pdfium.FPDF_LoadPage(document.handle, number - 1);
  if (!handle) return undefined;
  try {
    return read({
      pdfium,
      handle,
      form,
      width: pdfium.FPDF_GetPageWidthF(handle),
      height: pdfium.FPDF_GetPageHeightF(handle),
    });
  } finally {
    pdfium.FPDF_ClosePage(handle);
  }
}

/** Draws a page on white, at `scale` pixels a point. */
export function renderPage(page: PdfPage, scale: number): Pixels {
  const { pdfium, handle } = page;
  const { width, height } = scaled(page, scale);
  const data = readOutput(pdfium, width * height * 4, (address) => {
    const bitmap = pdfium.FPDFBitmap_CreateEx(width, height, FPDF_BITMAP_BGRA, address, width * 4);
    const flags = FPDF_ANNOT | FPDF_REVERSE_BYTE_ORDER | FPDF_RENDER_LIMITEDIMAGECACHE;
    pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    pdfium.FPDF_RenderPageBitmap(bitmap, handle, 0, 0, width, height, 0, flags);
    pdfium.FPDFBitmap_Destroy(bitmap);
  });
  return { data, width, height, channels: 4 };
}

/** Draws a page so that its longer side has this many pixels. */
export function renderThumbnail(page: PdfPage, side: number): Pixels {
  return renderPage(page, side / Math.max(page.width, page.height));
}
