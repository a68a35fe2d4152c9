// PDFium draws as much of a damaged picture as it can and reports nothing, so OCR would take the rest for blank paper.
import { setImmediate } from "node:timers/promises";
import { type StoredPicture, storedPictures } from "./pdf-drawings.js";
import { withPage } from "./pdf-page.js";
import type { PageText } from "./pdf-text.js";
import type { PdfDocument } from "./pdfium.js";
import { openWithSharp, scaled } from "./pixels.js";

/** What libjpeg says when it has lost its place. A few stray bytes before a marker are only a scanner's habit. */
const LOST_DATA = /premature end|bad Huffman code|instead of RST|\d{3} extraneous bytes/i;
/** A progressive JPEG is decoded whole, which for a larger one could take more memory than the step has. */
const MOST_PIXELS = 100e6;
/** JPEG 2000 ends with this marker, and its coding lets it appear nowhere else in the picture's data. */
const END_OF_CODESTREAM = Buffer.from([0xff, 0xd9]);

/** At an eighth of its size, a JPEG is still read to its end, and takes some milliseconds. */
async function hasLostData(jpeg: Buffer): Promise<boolean> {
  try {
    const picture = await openWithSharp(jpeg, { failOn: "warning" });
    const size = await picture.metadata();
    if (size.width * size.height <= MOST_PIXELS)
      await picture
        .resize({ ...scaled(size, 1 / 8), fit: "fill" })
        .raw()
        .toBuffer();
    return false;
  } catch (error) {
    return LOST_DATA.test(String(error));
  }
}

async function isDamaged(picture: StoredPicture): Promise<boolean> {
  if (!picture.opens) return true;
  if (picture.format === "jpeg2000") return picture.bytes.lastIndexOf(END_OF_CODESTREAM) < picture.bytes.length / 2;
  return picture.format === "jpeg" && hasLostData(picture.bytes);
}

/** The warning about the pages for OCR that have a damaged picture. */
export async function checkScans(document: PdfDocument, pages: PageText[]): Promise<string | null> {
  const damaged = [];
  for (const [index, text] of pages.entries()) {
    if (text !== null) continue;
    for (const picture of withPage(document, index + 1, storedPictures) ?? []) {
      if (!(await isDamaged(picture))) continue;
      damaged.push(index + 1);
      break;
    }
    await setImmediate();
  }
  const [first] = damaged;
  if (!first) return null;
  const where = damaged.length === 1 ? `page ${first}` : `${damaged.length} pages, from page ${first} on`;
  return `This PDF is damaged. A picture could not be read on ${where}.`;
}
