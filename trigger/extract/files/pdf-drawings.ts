// What a page draws: how much of it is pictures, and how to leave out its text.
import { type PdfPage, renderThumbnail } from "./pdf-page.js";
import { type Pdfium, readOutput } from "./pdfium.js";

const FPDF_PAGEOBJ_TEXT = 1;
const FPDF_PAGEOBJ_PATH = 2;
const FPDF_PAGEOBJ_IMAGE = 3;
const FPDF_PAGEOBJ_FORM = 5;
/** In FPDF_IMAGEOBJ_METADATA. */
const BITS_PER_PIXEL_OFFSET = 16;

/** An object that is no group. `groups` are those that it lies in. */
type Part = { object: number; type: number; groups: number[] };

/** The object, or if it is a group, all that it holds. */
function partsOf(pdfium: Pdfium, object: number, groups: number[] = []): Part[] {
  const type = pdfium.FPDFPageObj_GetType(object);
  if (type !== FPDF_PAGEOBJ_FORM) return [{ object, type, groups }];
  const length = pdfium.FPDFFormObj_CountObjects(object);
  const held = Array.from({ length }, (_, index) => pdfium.FPDFFormObj_GetObject(object, index));
  return held.flatMap((inner) => partsOf(pdfium, inner, [...groups, object]));
}

function allParts({ pdfium, handle }: PdfPage): Part[] {
  const length = pdfium.FPDFPage_CountObjects(handle);
  return Array.from({ length }, (_, index) => partsOf(pdfium, pdfium.FPDFPage_GetObject(handle, index))).flat();
}

/** How many times larger in area an object's matrix makes it. */
function enlargementOf(pdfium: Pdfium, object: number): number {
  const matrix = readOutput(pdfium, 24, (at) => pdfium.FPDFPageObj_GetMatrix(object, at));
  return Math.abs(matrix.readFloatLE(0) * matrix.readFloatLE(12) - matrix.readFloatLE(4) * matrix.readFloatLE(8));
}

/** `pictureArea` is in square points, and at most the page's. */
export function surveyDrawings(page: PdfPage): { pictureArea: number; paths: number } {
  let [area, paths] = [0, 0];
  for (const { object, type, groups } of allParts(page)) {
    if (type === FPDF_PAGEOBJ_PATH) paths++;
    if (type !== FPDF_PAGEOBJ_IMAGE) continue;
    // A picture is one point square until its own matrix and those of its groups stretch it.
    area += [object, ...groups].reduce((product, each) => product * enlargementOf(page.pdfium, each), 1);
  }
  return { pictureArea: Math.min(area, page.width * page.height), paths };
}

/** Whether the page has a picture that PDFium cannot begin to decode, and so leaves out when it draws the page. */
export function hasDamagedPicture(page: PdfPage): boolean {
  const { pdfium, handle } = page;
  return allParts(page).some(({ object, type }) => {
    if (type !== FPDF_PAGEOBJ_IMAGE) return false;
    const filter = readOutput(pdfium, 16, (at) => pdfium.FPDFImageObj_GetImageFilter(object, 0, at, 16));
    // Of this format alone PDFium would decode the whole, which for a long scan takes longer than the step may.
    if (filter.includes("JPXDecode")) return false;
    const metadata = readOutput(pdfium, 28, (at) => pdfium.FPDFImageObj_GetImageMetadata(object, handle, at));
    return metadata.readUInt32LE(BITS_PER_PIXEL_OFFSET) === 0;
  });
}

/** Until the page is closed, it is rendered without its text. */
export function hideText(page: PdfPage): void {
  for (const { object, type } of allParts(page)) {
    if (type === FPDF_PAGEOBJ_TEXT) page.pdfium.FPDFPageObj_SetIsActive(object, false);
  }
}

export function isBlank(page: PdfPage): boolean {
  const { data } = renderThumbnail(page, 200);
  // Equal to itself shifted by a pixel: all of one colour.
  return Buffer.compare(data.subarray(4), data.subarray(0, -4)) === 0;
}
