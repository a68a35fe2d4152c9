// What a page draws: how much of it is pictures, and how to leave out its text.
import { type PdfPage, renderThumbnail } from "./pdf-page.js";
import { type Pdfium, readOutput } from "./pdfium.js";

const FPDF_PAGEOBJ_TEXT = 1;
const FPDF_PAGEOBJ_PATH = 2;
const FPDF_PAGEOBJ_IMAGE = 3;
const FPDF_PAGEOBJ_FORM = 5;

function outermostObjects({ pdfium, handle }: PdfPage): number[] {
  const length = pdfium.FPDFPage_CountObjects(handle);
  return Array.from({ length }, (_, index) => pdfium.FPDFPage_GetObject(handle, index));
}

/** The object, or if it is a group, all that it holds. */
function partsOf(pdfium: Pdfium, object: number): { object: number; type: number }[] {
  const type = pdfium.FPDFPageObj_GetType(object);
  if (type !== FPDF_PAGEOBJ_FORM) return [{ object, type }];
  const length = pdfium.FPDFFormObj_CountObjects(object);
  return Array.from({ length }, (_, index) => partsOf(pdfium, pdfium.FPDFFormObj_GetObject(object, index))).flat();
}

/** `pictureArea` is in square points, and at most the page's. */
export function surveyDrawings(page: PdfPage): { pictureArea: number; paths: number } {
  const { pdfium } = page;
  let [area, paths] = [0, 0];
  // Only the outermost objects have bounds in the page's coordinates.
  for (const object of outermostObjects(page)) {
    const parts = partsOf(pdfium, object);
    paths += parts.filter(({ type }) => type === FPDF_PAGEOBJ_PATH).length;
    if (!parts.some(({ type }) => type === FPDF_PAGEOBJ_IMAGE)) continue;
    const box = readOutput(pdfium, 16, (at) => pdfium.FPDFPageObj_GetBounds(object, at, at + 4, at + 8, at + 12));
    area += (box.readFloatLE(8) - box.readFloatLE(0)) * (box.readFloatLE(12) - box.readFloatLE(4));
  }
  return { pictureArea: Math.min(area, page.width * page.height), paths };
}

/** Until the page is closed, it is rendered without its text. */
export function hideText(page: PdfPage): void {
  const { pdfium } = page;
  for (const { object, type } of outermostObjects(page).flatMap((object) => partsOf(pdfium, object))) {
    if (type === FPDF_PAGEOBJ_TEXT) pdfium.FPDFPageObj_SetIsActive(object, false);
  }
}

export function isBlank(page: PdfPage): boolean {
  const { data } = renderThumbnail(page, 200);
  // Equal to itself shifted by a pixel: all of one colour.
  return Buffer.compare(data.subarray(4), data.subarray(0, -4)) === 0;
}
