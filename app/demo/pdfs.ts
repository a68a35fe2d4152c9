import { renderPage, withPage } from "../../trigger/extract/files/pdf-page.js";
import { openPdf } from "../../trigger/extract/files/pdfium.js";
import { openPixels } from "../../trigger/extract/files/pixels.js";
import type { Article } from "./articles.js";

/** A5, in points. */
const [WIDTH, HEIGHT] = [420, 595];
/** About 200 dots an inch. */
const SCAN_SCALE = 2.8;

/** An object that a page calls `/R`, and the operators that draw with it. */
type Sheet = { kind: "Font" | "XObject"; resource: string; drawing: string };

const streamOf = (entries: string, data: string) =>
  `<< ${entries} /Length ${data.length} >> stream\n${data}\nendstream`;

function bind(sheets: Sheet[]): Buffer {
  // After the catalogue and the page tree, each page takes three objects.
  const numberOf = (page: number, part = 0) => `${3 + page * 3 + part} 0 R`;
  const bodies = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /MediaBox [0 0 ${WIDTH} ${HEIGHT}] /Count ${sheets.length}
        /Kids [${sheets.map((_, page) => numberOf(page)).join(" ")}] >>`,
    ...sheets.flatMap(({ kind, resource, drawing }, page) => [
      `<< /Type /Page /Parent 2 0 R /Contents ${numberOf(page, 1)} /Resources << /${kind} << /R ${numberOf(page, 2)} >> >> >>`,
      streamOf("", drawing),
      resource,
    ]),
  ];
  let pdf = "%PDF-1.4\n";
  const entries = bodies.map((body, index) => {
    const entry = `${`${pdf.length}`.padStart(10, "0")} 00000 n \n`;
    pdf += `${index + 1} 0 obj ${body} endobj\n`;
    return entry;
  });
  const size = bodies.length + 1;
  const index = `xref\n0 ${size}\n0000000000 65535 f \n${entries.join("")}`;
  return Buffer.from(
    `${pdf}${index}trailer << /Size ${size} /Root 1 0 R >>\nstartxref\n${pdf.length}\n%%EOF\n`,
    "latin1",
  );
}

function typeset({ title, paragraphs }: Article): Sheet {
  const literal = (text: string) => `(${text.replace(/[()\\]/g, "\\$&")})`;
  const lines = paragraphs.flatMap((text) => ["", ...(text.match(/\S.{0,61}(?= |$)/g) ?? [])]);
  return {
    kind: "Font",
    resource: "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    drawing: `BT 42 ${HEIGHT - 70} Td 17 TL /R 19 Tf ${literal(title)} Tj /R 11 Tf ${lines.map((line) => `${literal(line)} '`).join(" ")} ET`,
  };
}

/** A PDF with an article on each page. */
export const textPdf = (articles: Article[]): Buffer => bind(articles.map(typeset));

/** The same pages as pictures on yellowed paper, with no text layer, repeated to this many pages. */
export async function scannedPdf(articles: Article[], pages: number): Promise<Buffer> {
  const original = await openPdf(textPdf(articles));
  const scans: Sheet[] = [];
  for (let number = 1; number <= original.pageCount; number++) {
    const pixels = withPage(original, number, (page) => renderPage(page, SCAN_SCALE));
    if (!pixels) throw new Error(`The demo could not draw page ${number} of its scan.`);
    const jpeg = await (await openPixels(pixels))
      .removeAlpha()
      .linear([0.8, 0.78, 0.72], [42, 38, 34])
      .jpeg()
      .toBuffer();
    const format = "/Subtype /Image /Filter /DCTDecode /ColorSpace /DeviceRGB /BitsPerComponent 8";
    scans.push({
      kind: "XObject",
      resource: streamOf(`${format} /Width ${pixels.width} /Height ${pixels.height}`, jpeg.toString("latin1")),
      drawing: `${WIDTH} 0 0 ${HEIGHT} 0 0 cm /R Do`,
    });
  }
  return bind(Array.from({ length: pages }, (_, page) => scans[page % scans.length] ?? []).flat());
}
