import { StepError } from "../../library/failures.js";
import { isGeneric } from "../text/names.js";
import { joinWarnings } from "../warnings.js";
import { COVER_SIDE, type Cover, makeCover } from "./cover.js";
import { givenName } from "./given-name.js";
import { readAttachments } from "./pdf-attachments.js";
import { checkScans } from "./pdf-damage.js";
import { renderThumbnail, withPage } from "./pdf-page.js";
import { type PageText, readPages, tidyPdfText } from "./pdf-text.js";
import { isPdfiumCrash, openPdf, type PdfDocument, readString, unreadablePdf } from "./pdfium.js";
import { openPixels } from "./pixels.js";

export const MAX_PDF_PAGES = 2000;

const FORMTYPE_XFA_FULL = 2;

export type Pdf = {
  pageCount: number;
  title: string | null;
  author: string | null;
  /** Each page's text: "" for a blank or damaged page, and null for one that needs OCR. */
  pages: (string | null)[];
  cover: Cover | null;
  /** Tells users that it is all blank, how many pages a damaged file has lost, or which attached files were not read. */
  warning: string | null;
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

  // Such a form draws itself by script. Its one page only asks for another viewer.
  if (pageCount === 1 && document.pdfium.FPDF_GetFormType(document.handle) === FORMTYPE_XFA_FULL) {
    const message = "This PDF is a form that only Adobe's viewer shows. Print it to a PDF there, and add that.";
    throw new StepError("unsupported_content", message, { permanent: true });
  }

  const read = await readPages(document);
  const lossWarning = joinWarnings(checkForLoss(document, read), await checkScans(document, read));
  const pages = read.map((text) => (text === undefined ? "" : text));
  // The attachments' text follows the last page's. OCR would overwrite it there, so after a scan they are only named.
  const last = pages.at(-1) ?? null;
  const attached = await readAttachments(document, last === null ? 0 : MAX_PDF_PAGES - pageCount);
  if (attached.text) pages[pageCount - 1] = `${last}\n\n${attached.text}`.trim();
  return {
    pageCount,
    title: readTitle(document),
    author: givenName(readMetadata(document, "Author")),
    pages,
    warning: joinWarnings(lossWarning, attached.warning),
    // Last, because a failed rendering leaves this PDFium unusable.
    cover: await renderCover(document),
  };
}

/** Returns the warning about pages that gave nothing, and throws if a damaged file has no others. */
function checkForLoss({ pdfium, handle }: PdfDocument, pages: PageText[]): string | null {
  // A page whose drawing is lost opens as a blank one.
  const empty = pages.filter((text) => text === undefined || text === "").length;
  const isSound =
    pages.length > 0 && !pages.includes(undefined) && pdfium.FPDF_DocumentHasValidCrossReferenceTable(handle);
  if (isSound) return empty === pages.length ? "Every page of this PDF is blank." : null;
  if (empty === pages.length) throw unreadablePdf("This PDF is damaged or incomplete.");
  return empty > 0 ? `This PDF is damaged. Nothing could be read on ${empty} of its ${pages.length} pages.` : null;
}

function readMetadata({ pdfium, handle }: PdfDocument, field: string): string {
  const given = readString(pdfium, (address, size) => pdfium.FPDF_GetMetaText(handle, field, address, size));
  return tidyPdfText(given).replace(/\s+/g, " ");
}

/** Some programs and scanners put their own name there. */
function readTitle(document: PdfDocument): string | null {
  const title = readMetadata(document, "Title");
  const programs = `${readMetadata(document, "Creator")} ${readMetadata(document, "Producer")}`;
  return isGeneric(title, programs) ? null : givenName(title);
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
