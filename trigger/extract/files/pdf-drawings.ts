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

/** A picture as the file has it. `opens` is false if PDFium cannot begin to decode it, and so leaves it out of the page. */
export type StoredPicture =
  { format: "jpeg" | "jpeg2000"; bytes: Buffer; opens: boolean } | { format: "other"; opens: boolean };

export function storedPictures(page: PdfPage): StoredPicture[] {
  const { pdfium, handle } = page;
  const pictures = allParts(page).filter(({ type }) => type === FPDF_PAGEOBJ_IMAGE);
  // A page may draw one picture thousands of times. Its size tells it from the others, without a copy of its bytes.
  const bySize = new Map(pictures.map(({ object }) => [pdfium.FPDFImageObj_GetImageDataRaw(object, 0, 0), object]));
  return [...bySize.values()].map((object) => {
    const last = pdfium.FPDFImageObj_GetImageFilterCount(object) - 1;
    const filter = readOutput(pdfium, 16, (at) => pdfium.FPDFImageObj_GetImageFilter(object, last, at, 16));
    // This undoes the general filters, such as Flate, and leaves a picture's own format.
    const readBytes = () => {
      const size = pdfium.FPDFImageObj_GetImageDataDecoded(object, 0, 0);
      return readOutput(pdfium, size, (at) => pdfium.FPDFImageObj_GetImageDataDecoded(object, at, size));
    };
    // Of this format alone PDFium would decode the whole, which for a long scan takes longer than the step may.
    if (filter.includes("JPXDecode")) return { format: "jpeg2000", bytes: readBytes(), opens: true };
    const metadata = readOutput(pdfium, 28, (at) => pdfium.FPDFImageObj_GetImageMetadata(object, handle, at));
    const opens = metadata.readUInt32LE(BITS_PER_PIXEL_OFFSET) > 0;
    return filter.includes("DCTDecode") ? { format: "jpeg", bytes: readBytes(), opens } : { format: "other", opens };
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
