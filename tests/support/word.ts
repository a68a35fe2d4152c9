import { zipSync } from "fflate";

const OFFICE = "http://schemas.openxmlformats.org";
const RELATIONS = `${OFFICE}/officeDocument/2006/relationships`;
const NAMESPACES = [
  `xmlns:w="${OFFICE}/wordprocessingml/2006/main" xmlns:r="${RELATIONS}" xmlns:a="${OFFICE}/drawingml/2006/main"`,
  `xmlns:wp="${OFFICE}/drawingml/2006/wordprocessingDrawing" xmlns:pic="${OFFICE}/drawingml/2006/picture"`,
  `xmlns:m="${OFFICE}/officeDocument/2006/math" xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"`,
].join(" ");
const STYLES = ["Title", "heading 1", "heading 2", "HTML Preformatted"];

export const paragraph = (text: string, style = "") =>
  `<w:p><w:pPr>${style && `<w:pStyle w:val="s${STYLES.indexOf(style)}"/>`}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;

export const bullet = (text: string) =>
  paragraph(text).replace("<w:pPr>", '$&<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>');

export const table = (...rows: string[][]) =>
  `<w:tbl>${rows.map((row) => `<w:tr>${row.map((cell) => `<w:tc>${paragraph(cell)}</w:tc>`).join("")}</w:tr>`).join("")}</w:tbl>`;

/** Shows the `picture` of `docx`, which is inside the file (`embed`) or outside it (`link`). */
export const drawing = (how: "embed" | "link") =>
  `<w:p><w:r><w:drawing><wp:inline><a:graphic><a:graphicData><pic:pic><pic:blipFill><a:blip r:${how}="picture"/>` +
  "</pic:blipFill></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>";

type Options = {
  title?: string;
  author?: string;
  picture?: Buffer | string;
  /** Further parts, or others in the place of the usual ones. */
  parts?: Record<string, string>;
};

/** A part whose root element has this name. */
export const part = (root: string, content: string) => `<w:${root} ${NAMESPACES}>${content}</w:${root}>`;

export const relation = (id: string, type: string, target: string) =>
  `<Relationships xmlns="${OFFICE}/package/2006/relationships"><Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${target}"/></Relationships>`;

/** A Word file. Its body is what the functions above make, or the text of one paragraph. */
export function docx(body: string, { title = "", author = "", picture = "", parts }: Options = {}): Buffer {
  const all = {
    "[Content_Types].xml": `<Types xmlns="${OFFICE}/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
    "_rels/.rels": relation("main", "officeDocument", "word/document.xml"),
    "word/document.xml": `<w:document ${NAMESPACES}><w:body>${body.startsWith("<") ? body : paragraph(body)}</w:body></w:document>`,
    "word/_rels/document.xml.rels": relation("picture", "image", typeof picture === "string" ? picture : "media/1.jpg"),
    "word/media/1.jpg": picture,
    "word/styles.xml": `<w:styles ${NAMESPACES}>${STYLES.map((name, index) => `<w:style w:type="paragraph" w:styleId="s${index}"><w:name w:val="${name}"/></w:style>`).join("")}</w:styles>`,
    "word/numbering.xml": `<w:numbering ${NAMESPACES}><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
    "docProps/core.xml": `<cp:coreProperties><dc:title>${title}</dc:title><dc:creator>${author}</dc:creator></cp:coreProperties>`,
    ...parts,
  };
  const entries = Object.entries(all).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1, mtime: "2024-06-01" }));
}
