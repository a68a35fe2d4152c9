// PDFium, which also read the item's text, in a thread of its own. Only this script may compile WebAssembly.
import { init, type WrappedPdfiumModule as Pdfium } from "@embedpdf/pdfium";
import { type Layer, readLayer, readText, SCRATCH_BYTES } from "./read-layer.js";

const FPDF_ERR_PASSWORD = 4;
const FPDF_BITMAP_BGRA = 4;
/** FPDF_ANNOT, FPDF_REVERSE_BYTE_ORDER and FPDF_RENDER_LIMITEDIMAGECACHE */
const RENDER_FLAGS = 0x01 | 0x10 | 0x200;
const WHITE = 0xffffffff;
const A4_SHAPE = Math.SQRT2;

let pdfium: Pdfium;
let file: { address: number; size: number };
let handle = 0;
/** Draws what was filled into the file's form. It is 0 if there is none, which PDFium's calls for forms accept. */
let form = 0;

/** Of an error, the page gets only the name and the message. By this name it knows to try again. */
const serverIsAway = () => Promise.reject(new DOMException("The server is not answering.", "NetworkError"));

async function download(path: string): Promise<ArrayBuffer> {
  const response = await fetch(path).catch(serverIsAway);
  if (response.status > 500) return serverIsAway();
  if (!response.ok) throw new Error(`The server answered with HTTP ${response.status}.`);
  return response.arrayBuffer().catch(serverIsAway);
}

function withMemory<Result>(size: number, use: (address: number) => Result): Result {
  const address = pdfium.pdfium.wasmExports.malloc(size);
  if (!address) throw new Error("The browser has no memory left for it.");
  try {
    return use(address);
  } finally {
    pdfium.pdfium.wasmExports.free(address);
  }
}

function withPage<Result>(index: number, use: (page: number) => Result): Result | undefined {
  const page = pdfium.FPDF_LoadPage(handle, index);
  if (!page) return undefined;
  pdfium.FORM_OnAfterLoadPage(page, form);
  try {
    return use(page);
  } finally {
    pdfium.FORM_OnBeforeClosePage(page, form);
    pdfium.FPDF_ClosePage(page);
  }
}

const calls = {
  async load(path: string): Promise<void> {
    const starting = download("/assets/pdfium.wasm").then((wasmBinary) => init({ wasmBinary }));
    const [started, bytes] = await Promise.all([starting, download(path)]);
    pdfium = started;
    pdfium.PDFiumExt_Init();
    file = { address: pdfium.pdfium.wasmExports.malloc(bytes.byteLength), size: bytes.byteLength };
    pdfium.pdfium.HEAPU8.set(new Uint8Array(bytes), file.address);
  },

  /** Each page's height as a multiple of its width, or null if the password is not the file's. */
  open(password: string): number[] | null {
    handle = pdfium.FPDF_LoadMemDocument(file.address, file.size, password);
    if (!handle && pdfium.FPDF_GetLastError() === FPDF_ERR_PASSWORD) return null;
    if (!handle) throw new Error("It is damaged or incomplete.");
    if (pdfium.FPDF_GetFormType(handle) > 0) {
      form = pdfium.PDFiumExt_InitFormFillEnvironment(handle, pdfium.PDFiumExt_OpenFormFillInfo());
    }
    return withMemory(8, (size) =>
      Array.from({ length: pdfium.FPDF_GetPageCount(handle) }, (_, index) => {
        if (!pdfium.FPDF_GetPageSizeByIndexF(handle, index, size)) return A4_SHAPE;
        return pdfium.pdfium.getValue(size + 4, "float") / pdfium.pdfium.getValue(size, "float") || A4_SHAPE;
      }),
    );
  },

  draw: (index: number, width: number, height: number): ImageData | undefined =>
    withPage(index, (page) =>
      withMemory(width * height * 4, (address) => {
        const bitmap = pdfium.FPDFBitmap_CreateEx(width, height, FPDF_BITMAP_BGRA, address, width * 4);
        pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
        pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
        pdfium.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
        pdfium.FPDFBitmap_Destroy(bitmap);
        const pixels = pdfium.pdfium.HEAPU8.slice(address, address + width * height * 4);
        return new ImageData(new Uint8ClampedArray(pixels.buffer), width);
      }),
    ),

  layer: (index: number): Layer | undefined =>
    withPage(index, (page) => withMemory(SCRATCH_BYTES, (scratch) => readLayer({ pdfium, handle, page, scratch }))),

  text: (index: number): string => withPage(index, (page) => readText(pdfium, page)) ?? "",
};

export type Calls = typeof calls;

addEventListener("message", async ({ data: [name, ...args] }: MessageEvent<[keyof Calls, ...unknown[]]>) => {
  try {
    const result = await Reflect.apply(calls[name], undefined, args);
    postMessage({ result }, { transfer: result instanceof ImageData ? [result.data.buffer] : [] });
  } catch (error) {
    postMessage({ error });
  }
});
