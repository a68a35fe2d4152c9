import { createHash } from "node:crypto";
import sharp from "sharp";
import { renderPage, withPage } from "../../trigger/extract/files/pdf-page.js";
import { openPdf } from "../../trigger/extract/files/pdfium.js";

export type Page = {
  /** Set in Helvetica, which PDFium has built in. Other characters than ASCII are in the text layer but look wrong. */
  text?: string;
  /** A JPEG that fills the page. */
  picture?: { jpeg: Buffer; width: number; height: number };
  /** PDF drawing operators. */
  drawing?: string;
  /** The entries of each annotation's dictionary. Widgets make up the document's form. */
  annotations?: string[];
  /** In points. */
  size?: [width: number, height: number];
};

export type PdfOptions = {
  title?: string;
  author?: string;
  locked?: boolean;
  /** What the font says a character's glyph means, where that is not the character itself. */
  glyphs?: Record<string, string>;
  /** Every page lists every picture among its resources, as some writers do. */
  sharedResources?: boolean;
  /** Files that the PDF holds, by their names. */
  attachments?: Record<string, Buffer>;
};

const hex = (text: string) => Buffer.from(text, "utf16le").swap16().toString("hex");
const stream = (content: string, entries = "") =>
  `<<${entries}/Length ${content.length}>>\nstream\n${content}\nendstream`;

/** A PDF of these pages. A string is a page of text, with a line for each of its lines. */
export function pdf(pages: (string | Page)[], options: PdfOptions = {}): Buffer {
  const { title, author, locked, glyphs, sharedResources, attachments = {} } = options;
  const specs = pages.map((page) => (typeof page === "string" ? { text: page } : page));
  const objects = ["<</Type/Catalog/Pages 2 0 R>>", "the page tree, once its pages are known"];
  const add = (object: string) => `${objects.push(object)} 0 R`;

  // ASCII keeps its codes, and up to 128 other characters take the rest.
  const others = [...new Set(specs.flatMap(({ text = "" }) => text.match(/\P{ASCII}/gu) ?? []))];
  const code = (character: string) =>
    (others.includes(character) ? 128 + others.indexOf(character) : character.charCodeAt(0))
      .toString(16)
      .padStart(2, "0");
  const ascii = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));
  const mapping = [...new Set([...ascii, ...others, ...Object.keys(glyphs ?? {})])].map(
    (character) => `1 beginbfchar <${code(character)}> <${hex(glyphs?.[character] ?? character)}> endbfchar`,
  );
  const toUnicode = add(stream(mapping.join(" ")));
  const widths = others.length > 0 ? `/FirstChar 0/LastChar 255/Widths[${"600 ".repeat(256)}]` : "";
  const font = add(`<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode ${toUnicode}${widths}>>`);

  const pictures = specs.map(({ picture }, index) => {
    if (!picture) return "";
    const entries = `/Subtype/Image/Width ${picture.width}/Height ${picture.height}/ColorSpace/DeviceRGB/BitsPerComponent 8/Filter/DCTDecode`;
    return `/P${index} ${add(stream(picture.jpeg.toString("latin1"), entries))}`;
  });
  const listing = (names: string[]) => `<</Font<</F ${font}>>/XObject<<${names.join("")}>>>>`;
  const shared = sharedResources && add(listing(pictures));
  const fields: string[] = [];

  const kids = specs.map(({ text = "", drawing = "", annotations = [], size: [width, height] = [595, 842] }, index) => {
    const lines = text.split("\n").map((line) => `<${[...line].map(code).join("")}> Tj T*`);
    const picture = pictures[index] && `q ${width} 0 0 ${height} 0 0 cm /P${index} Do Q`;
    const contents = add(stream(`${picture} ${drawing} BT /F 14 Tf 20 TL 30 ${height - 40} Td ${lines.join(" ")} ET`));
    const annots = annotations.map((entries) => add(`<</Type/Annot/Rect[0 0 9 9]${entries}>>`));
    fields.push(...annots.filter((_, place) => annotations[place]?.includes("/Widget")));
    const resources = shared || listing(pictures.slice(index, index + 1));
    return add(
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 ${width} ${height}]/Resources ${resources}/Contents ${contents}/Annots[${annots.join(" ")}]>>`,
    );
  });
  const form = fields.length > 0 ? `/AcroForm<</Fields[${fields.join(" ")}]>>` : "";
  const files = Object.entries(attachments).map(
    ([name, bytes]) =>
      `(${name}) ${add(`<</Type/Filespec/F(${name})/EF<</F ${add(stream(bytes.toString("latin1")))}>>>>`)}`,
  );
  const names = files.length > 0 ? `/Names<</EmbeddedFiles<</Names[${files.join(" ")}]>>>>` : "";
  objects[0] = `<</Type/Catalog/Pages 2 0 R${form}${names}>>`;
  objects[1] = `<</Type/Pages/Count ${kids.length}/Kids[${kids.join(" ")}]>>`;

  let trailer = `/Root 1 0 R/Info ${add(`<</Title<feff${hex(title ?? "")}>/Author<feff${hex(author ?? "")}>>>`)}`;
  // No password gives these hashes, the empty one included.
  const hash = `<${"5a".repeat(32)}>`;
  if (locked) trailer += `/ID[<00><00>]/Encrypt ${add(`<</Filter/Standard/V 1/R 2/P -4/O${hash}/U${hash}>>`)}`;

  let file = "%PDF-1.7\n";
  let xref = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    xref += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<</Size ${objects.length + 1}${trailer}>>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + xref + end, "latin1");
}

/** A PNG of black ASCII text on white, about 50 characters to a line. */
export async function imageWithText(text: string): Promise<Buffer> {
  const document = await openPdf(pdf([{ text, size: [420, 60 + 20 * text.split("\n").length] }]));
  const pixels = withPage(document, 1, (page) => renderPage(page, 3));
  if (!pixels) throw new Error("The generated page did not open.");
  const { data, ...raw } = pixels;
  return sharp(data, { raw }).removeAlpha().png().toBuffer();
}

/** A page for `pdf` that shows this text as a picture only. It is small, so that OCR is quick. */
export async function scannedPage(text: string): Promise<Page> {
  const { data, info } = await sharp(await imageWithText(text))
    .jpeg()
    .toBuffer({ resolveWithObject: true });
  return { picture: { jpeg: data, width: info.width, height: info.height }, size: [info.width / 3, info.height / 3] };
}

/** A PDF whose pages each say "The word on this page is …". All are scans but those in `textPages`, counted from 1. */
export async function scannedPdf(words: string[], { textPages = [] as number[] } = {}): Promise<Buffer> {
  const pages = [];
  for (const [index, word] of words.entries()) {
    const text = `The word on this page is ${word}`;
    pages.push(textPages.includes(index + 1) ? text : await scannedPage(text));
  }
  return pdf(pages);
}

/** A JPEG of coloured blotches with no text. Each seed gives another file. */
export function photo({ width = 640, height = 480, seed = 1 } = {}): Promise<Buffer> {
  const raw = { width: 32, height: 24, channels: 3 } as const;
  const noise = createHash("shake256", { outputLength: raw.width * raw.height * 3 })
    .update(String(seed))
    .digest();
  return sharp(noise, { raw }).resize(width, height, { fit: "fill" }).jpeg().toBuffer();
}
