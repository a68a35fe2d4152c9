import { readFile } from "node:fs/promises";
import type { WrappedPdfiumModule } from "@embedpdf/pdfium";
import { StepError } from "../../library/failures.js";
import { requireExternal } from "../external-packages.js";
import { lockedMessage } from "./pdf-lock.js";

export type Pdfium = WrappedPdfiumModule;

/** An open document. `handle` and `form` are addresses in the memory of `pdfium`; `form` is 0 if it has none. */
export type PdfDocument = { pdfium: Pdfium; handle: number; form: number; pageCount: number };

const FPDF_ERR_PASSWORD = 4;
const FPDF_ERR_SECURITY = 5;

let compiled: WebAssembly.Module | undefined;

/**
 * Opens a document in a PDFium of its own, which needs no closing: the garbage collector takes both. A shared one
 * would keep the memory of the largest file it ever saw, and whatever harm a broken file did to it.
 */
export async function openPdf(bytes: Uint8Array, password = ""): Promise<PdfDocument> {
  const pdfium = await startPdfium();
  const address = allocate(pdfium, bytes.length);
  pdfium.pdfium.HEAPU8.set(bytes, address);
  const handle = pdfium.FPDF_LoadMemDocument(address, bytes.length, password);
  if (handle) return { pdfium, handle, form: openForm(pdfium, handle), pageCount: pdfium.FPDF_GetPageCount(handle) };

  switch (pdfium.FPDF_GetLastError()) {
    case FPDF_ERR_PASSWORD:
      throw unreadablePdf(lockedMessage());
    case FPDF_ERR_SECURITY:
      throw unreadablePdf("This PDF is locked by a certificate or rights management. Add an unlocked copy.");
    default:
      throw unreadablePdf();
  }
}

function openForm(pdfium: Pdfium, document: number): number {
  const hasForm = pdfium.FPDF_GetFormType(document) > 0;
  return hasForm ? pdfium.PDFiumExt_InitFormFillEnvironment(document, pdfium.PDFiumExt_OpenFormFillInfo()) : 0;
}

/** Whether PDFium gave up or ran out of memory. That PDFium is then unusable. */
export function isPdfiumCrash(error: unknown): boolean {
  return error instanceof WebAssembly.RuntimeError || error instanceof RangeError;
}

export function unreadablePdf(message = "This PDF is damaged or incomplete."): StepError {
  return new StepError("file_unreadable", message, { permanent: true });
}

/** Lends `size` bytes of PDFium's memory to a call that answers through a pointer, and returns a copy of them. */
export function readOutput(pdfium: Pdfium, size: number, call: (address: number) => unknown): Buffer {
  const address = allocate(pdfium, size);
  pdfium.pdfium.HEAPU8.fill(0, address, address + size);
  call(address);
  const output = Buffer.from(pdfium.pdfium.HEAPU8.subarray(address, address + size));
  pdfium.pdfium.wasmExports.free(address);
  return output;
}

/** Reads UTF-16 text from a call that, given no room, says how many bytes it needs. */
export function readString(pdfium: Pdfium, call: (address: number, size: number) => number): string {
  const size = call(0, 0);
  // A NUL follows the text.
  return size > 2 ? readOutput(pdfium, size, (address) => call(address, size)).toString("utf16le", 0, size - 2) : "";
}

function allocate({ pdfium }: Pdfium, size: number): number {
  const address = pdfium.wasmExports.malloc(size);
  if (!address) throw new RangeError(`PDFium has no memory left for ${size} bytes.`);
  return address;
}

async function startPdfium(): Promise<Pdfium> {
  const { init } = await import("@embedpdf/pdfium");
  compiled ??= await WebAssembly.compile(await readFile(requireExternal.resolve("@embedpdf/pdfium/pdfium.wasm")));
  const code = compiled;
  const pdfium = await init({
    instantiateWasm(imports, receive) {
      const instance = new WebAssembly.Instance(code, imports);
      receive(instance);
      return instance.exports;
    },
  });
  pdfium.PDFiumExt_Init();
  return pdfium;
}
