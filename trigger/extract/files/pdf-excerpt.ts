import { setImmediate } from "node:timers/promises";
import { asksForPassword } from "./pdf-lock.js";
import { readNotes } from "./pdf-notes.js";
import { withPage } from "./pdf-page.js";
import { isPdfiumCrash, openPdf, type PdfDocument, readOutput, unreadablePdf } from "./pdfium.js";

/** The excerpts of one PDF may add up to this many times its size. Only a large part that all pages use gets near it. */
const MOST_GROWTH = 4;

/**
 * Gives each group of pages as a small PDF of its own, or undefined for a group that must be read from the whole.
 *
 * @example
 * for await (const { pages, excerpt } of cutExcerpts(bytes, [[1, 2], [7, 9]])) await send(excerpt ?? bytes);
 */
export async function* cutExcerpts(
  bytes: Uint8Array,
  groups: number[][],
): AsyncGenerator<{ pages: number[]; excerpt: Buffer | undefined }> {
  const source = await openPdf(bytes);
  let allowance = MOST_GROWTH * bytes.length;
  for (const pages of groups) {
    let excerpt: Buffer | undefined;
    try {
      if (allowance > 0) excerpt = cut(source, pages);
    } catch (error) {
      if (!isPdfiumCrash(error)) throw error;
      allowance = 0;
    }
    allowance -= excerpt?.length ?? 0;
    yield { pages, excerpt };
    await setImmediate();
  }
}

/** Gives the whole PDF as a copy that needs no password, or undefined if `password` is wrong. */
export async function unlockPdf(bytes: Uint8Array, password: string): Promise<Buffer | undefined> {
  const document = await openPdf(bytes, password).catch((error: Error) => {
    if (!asksForPassword(error.message)) throw error;
  });
  if (!document) return undefined;
  const copy = document.pdfium.EPDF_RemoveEncryption(document.handle) && save(document);
  if (!copy) throw unreadablePdf();
  return copy;
}

function cut(source: PdfDocument, pages: number[]): Buffer | undefined {
  // A form's values belong to the document, and would not come along.
  if (source.form && pages.some((number) => withPage(source, number, readNotes)?.length)) return undefined;

  return withCopy(source, pages, (copy) => {
    const numbers = pages.map((_, index) => index + 1);
    for (const number of numbers) dropUnusedResources(copy, number);
    // What was dropped would still be saved. A second copy takes only what the pages refer to.
    return withCopy(copy, numbers, save);
  });
}

function withCopy<T>(
  { pdfium, handle: source }: PdfDocument,
  pages: number[],
  use: (copy: PdfDocument) => T,
): T | undefined {
  const handle = pdfium.FPDF_CreateNewDocument();
  try {
    if (!pdfium.FPDF_ImportPages(handle, source, pages.join(","), 0)) return undefined;
    return use({ pdfium, handle, form: 0, pageCount: pages.length });
  } finally {
    pdfium.FPDF_CloseDocument(handle);
  }
}

function save({ pdfium, handle }: PdfDocument): Buffer | undefined {
  const writer = pdfium.PDFiumExt_OpenFileWriter();
  try {
    if (!pdfium.PDFiumExt_SaveAsCopy(handle, writer)) return undefined;
    const size = pdfium.PDFiumExt_GetFileWriterSize(writer);
    return readOutput(pdfium, size, (address) => pdfium.PDFiumExt_GetFileWriterData(writer, address, size));
  } finally {
    pdfium.PDFiumExt_CloseFileWriter(writer);
  }
}

/**
 * Many writers list every picture of the file as a resource of every page. PDFium drops those that a page does not use
 * when it saves a change to the page, so it is given one: a path that draws nothing.
 */
function dropUnusedResources(document: PdfDocument, number: number): void {
  withPage(document, number, ({ pdfium, handle }) => {
    pdfium.FPDFPage_InsertObject(handle, pdfium.FPDFPageObj_CreateNewPath(0, 0));
    pdfium.FPDFPage_GenerateContent(handle);
  });
}
