// A PDF can hold other files. A portfolio consists of them, and its only page is a cover sheet.
import { StepError } from "../../library/failures.js";
import { MAX_FILE_BYTES } from "../limits.js";
import { readPages, tidyPdfText } from "./pdf-text.js";
import { isPdfiumCrash, openPdf, type PdfDocument, readOutput, readString } from "./pdfium.js";

const MOST_READ = 100;
const MOST_NAMED = 10;
const LONGEST_NAME = 80;

/**
 * The text of the attached PDFs, each under its name, from at most `pagesLeft` pages. `warning` names the attached
 * files that were not read in full: scans, locked or damaged PDFs, and other types.
 */
export async function readAttachments(
  { pdfium, handle }: PdfDocument,
  pagesLeft: number,
): Promise<{ text: string; warning: string | null }> {
  const [texts, unread]: [string[], string[]] = [[], []];
  for (let index = 0; index < pdfium.FPDFDoc_GetAttachmentCount(handle); index++) {
    const attachment = pdfium.FPDFDoc_GetAttachment(handle, index);
    const given = readString(pdfium, (at, size) => pdfium.FPDFAttachment_GetName(attachment, at, size));
    const name = tidyPdfText(given.slice(0, LONGEST_NAME));
    const inner = index < MOST_READ && pagesLeft > 0 ? await openAttached(pdfium, attachment) : undefined;
    const pages = inner && inner.pageCount <= pagesLeft ? await readPages(inner) : [];
    pagesLeft -= pages.length;
    if (pages.some(Boolean)) texts.push(name, ...pages.flatMap((text) => text || []));
    const holdsMore = inner && inner.pdfium.FPDFDoc_GetAttachmentCount(inner.handle) > 0;
    if (pages.length === 0 || holdsMore || pages.some((text) => typeof text !== "string")) unread.push(`"${name}"`);
  }
  const named = unread.slice(0, MOST_NAMED).join(", ");
  const more = unread.length > MOST_NAMED ? ` and ${unread.length - MOST_NAMED} more` : "";
  return {
    text: texts.join("\n\n"),
    warning: named ? `This PDF holds files that were not read in full: ${named}${more}. Add them by themselves.` : null,
  };
}

async function openAttached(pdfium: PdfDocument["pdfium"], attachment: number): Promise<PdfDocument | undefined> {
  const size = readOutput(pdfium, 4, (at) => pdfium.FPDFAttachment_GetFile(attachment, 0, 0, at)).readUInt32LE();
  if (size === 0 || size > MAX_FILE_BYTES) return undefined;
  // The call reports the size again, into the four bytes after the file.
  const bytes = readOutput(pdfium, size + 4, (at) => pdfium.FPDFAttachment_GetFile(attachment, at, size, at + size));
  return openPdf(bytes.subarray(0, size)).catch((error: unknown) => {
    if (error instanceof StepError || isPdfiumCrash(error)) return undefined;
    throw error;
  });
}
