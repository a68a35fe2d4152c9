// What lies over a page's picture: its words, to select and to mark, and its links. This runs in the worker.
import type { WrappedPdfiumModule as Pdfium } from "@embedpdf/pdfium";

/** On the page as displayed, from its top left corner, in hundredths of its width. */
export type Box = { left: number; top: number; right: number; bottom: number };

/** A word or a space. `start` is its place in the layer's text, and `turns` are clockwise quarters. */
export type Run = Box & { text: string; start: number; turns: number; endsLine: boolean };

/** `to` is an address, or a page counted from 0. */
export type PageLink = Box & { to: string | number };

export type Layer = { text: string; runs: Run[]; links: PageLink[] };

/** `scratch` is memory for the calls that answer through a pointer. */
type OpenPage = { pdfium: Pdfium; handle: number; page: number; scratch: number };

export const SCRATCH_BYTES = 8192;

type Point = [x: number, y: number];
type Display = (x: number, y: number) => Point;

const float = ({ pdfium, scratch }: OpenPage, place: number) => pdfium.pdfium.getValue(scratch + place * 4, "float");

function withCharacters<Result>(pdfium: Pdfium, page: number, use: (all: string[], handle: number) => Result): Result {
  const handle = pdfium.FPDFText_LoadPage(page);
  const characters = Array.from({ length: pdfium.FPDFText_CountChars(handle) }, (_, index) =>
    String.fromCodePoint(Math.min(pdfium.FPDFText_GetUnicode(handle, index) >>> 0, 0x10ffff)),
  );
  try {
    return use(characters, handle);
  } finally {
    pdfium.FPDFText_ClosePage(handle);
  }
}

export const readText = (pdfium: Pdfium, page: number): string => withCharacters(pdfium, page, (all) => all.join(""));

export function readLayer(open: OpenPage): Layer {
  const display = displayOf(open);
  return { ...readRuns(open, display), links: readLinks(open, display) };
}

/** From the page's own coordinates, which may be turned and cropped, to those of a `Box`. */
function displayOf({ pdfium, page, scratch }: OpenPage): Display {
  // PDFium answers in whole pixels, so it is asked about a very large screen.
  const width = 100_000;
  const height = Math.round((width * pdfium.FPDF_GetPageHeightF(page)) / pdfium.FPDF_GetPageWidthF(page));
  return (x, y) => {
    pdfium.FPDF_PageToDevice(page, 0, 0, width, height, 0, x, y, scratch, scratch + 4);
    const read = (address: number) => (pdfium.pdfium.getValue(address, "i32") * 100) / width;
    return [read(scratch), read(scratch + 4)];
  };
}

/** The rectangle that the last call left in `scratch`. */
function boxIn(open: OpenPage, display: Display): Box {
  const corners: [Point, Point] = [
    [float(open, 0), float(open, 1)],
    [float(open, 2), float(open, 3)],
  ];
  const [[x1, y1], [x2, y2]] = [display(...corners[0]), display(...corners[1])];
  return { left: Math.min(x1, x2), top: Math.min(y1, y2), right: Math.max(x1, x2), bottom: Math.max(y1, y2) };
}

const around = (one: Box, other: Box): Box => ({
  left: Math.min(one.left, other.left),
  top: Math.min(one.top, other.top),
  right: Math.max(one.right, other.right),
  bottom: Math.max(one.bottom, other.bottom),
});

function readRuns(open: OpenPage, display: Display): Pick<Layer, "text" | "runs"> {
  const { pdfium, page, scratch } = open;
  return withCharacters(pdfium, page, (characters, handle) => {
    const turnsAt = (index: number) => {
      pdfium.FPDFText_GetMatrix(handle, index, scratch);
      const [[x, y], [x0, y0]] = [display(float(open, 0) * 100, float(open, 1) * 100), display(0, 0)];
      return (Math.round(Math.atan2(y - y0, x - x0) / (Math.PI / 2)) + 4) % 4;
    };
    const runs: Run[] = [];
    let text = "";
    let gap = "";
    for (const [index, drawn] of characters.entries()) {
      if (/\s/.test(drawn)) {
        gap += drawn;
        continue;
      }
      // PDFium's sign for the hyphen that splits a word over two lines.
      const isSplit = drawn === "\x02";
      const character = isSplit ? "-" : drawn.replace(/\p{Cc}/u, "");
      if (!character || !pdfium.FPDFText_GetLooseCharBox(handle, index, scratch)) continue;
      const box = boxIn(open, display);
      const last = runs.at(-1);
      if (last && !gap) Object.assign(last, around(last, box), { text: last.text + character });
      else {
        if (last && gap.includes("\n")) last.endsLine = true;
        else if (last) runs.push({ ...last, ...between(last, box, last.turns), text: " ", start: text.length });
        if (last) text += last.endsLine ? "\n" : " ";
        runs.push({ ...box, text: character, start: text.length, turns: turnsAt(index), endsLine: false });
      }
      text += character;
      gap = isSplit ? "\n" : "";
    }
    return { text, runs };
  });
}

/** The sides of the space between two words of a line, whichever way it runs. */
function between(one: Box, other: Box, turns: number): Partial<Box> {
  const [from, to] = turns % 2 ? (["top", "bottom"] as const) : (["left", "right"] as const);
  const start = Math.min(one[to], other[to]);
  return { [from]: start, [to]: Math.max(start, one[from], other[from]) };
}

function readLinks(open: OpenPage, display: Display): PageLink[] {
  const { pdfium, page, scratch } = open;
  const links: PageLink[] = [];
  for (let position = 0; ; ) {
    pdfium.pdfium.setValue(scratch, position, "i32");
    if (!pdfium.FPDFLink_Enumerate(page, scratch, scratch + 4)) return links;
    position = pdfium.pdfium.getValue(scratch, "i32");
    const link = pdfium.pdfium.getValue(scratch + 4, "i32");
    const to = targetOf(open, link);
    if (to !== undefined && pdfium.FPDFLink_GetAnnotRect(link, scratch)) links.push({ ...boxIn(open, display), to });
  }
}

function targetOf({ pdfium, handle, scratch }: OpenPage, link: number): PageLink["to"] | undefined {
  const destination = pdfium.FPDFLink_GetDest(handle, link);
  const index = destination ? pdfium.FPDFDest_GetDestPageIndex(handle, destination) : -1;
  if (index >= 0) return index;
  const action = pdfium.FPDFLink_GetAction(link);
  const size = action && pdfium.FPDFAction_GetURIPath(handle, action, scratch, SCRATCH_BYTES);
  const address = size > 0 && size <= SCRATCH_BYTES ? pdfium.pdfium.UTF8ToString(scratch) : "";
  return /^(https?|mailto):/i.test(address) ? address : undefined;
}
