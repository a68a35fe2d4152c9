import { openPdf, readOutput } from "../../trigger/extract/files/pdfium.js";

/** The PDF, encrypted with AES-256 so that only `password` opens it. */
export async function lockPdf(bytes: Buffer, password: string): Promise<Buffer> {
  const { pdfium, handle } = await openPdf(bytes);
  const writer = pdfium.PDFiumExt_OpenFileWriter();
  if (!pdfium.EPDF_SetEncryption(handle, password, "the owner's", 0) || !pdfium.PDFiumExt_SaveAsCopy(handle, writer))
    throw new Error("The PDF could not be locked.");
  const size = pdfium.PDFiumExt_GetFileWriterSize(writer);
  return readOutput(pdfium, size, (address) => pdfium.PDFiumExt_GetFileWriterData(writer, address, size));
}
