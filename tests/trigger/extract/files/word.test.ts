// What a Word file shows is read, and what is not read is warned of.
import { describe, expect, test } from "vitest";
import { readDocument } from "../../../../trigger/extract/files/document.js";
import { docx, paragraph, part, relation } from "../../../support/word.js";

async function read(body, parts = {}) {
  const { page, warning } = await readDocument(docx(body, { parts }), "letter.docx");
  return { ...page, warning };
}
const run = (text) => `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;
const field = (data, code) =>
  `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>${data}</w:ffData></w:fldChar></w:r>` +
  `<w:r><w:instrText>${code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>`;
const math = (name, text) => `<m:${name}><m:r><m:t>${text}</m:t></m:r></m:${name}>`;

test("an empty title does not take in the properties after it", async () => {
  const core = "<p:all><dc:title/><dc:creator>Harbour Office</dc:creator><p:revision>3</p:revision></p:all>";
  expect(await read("Words", { "docProps/core.xml": core })).toMatchObject({
    title: "letter.docx",
    author: "Harbour Office",
  });
});

test.each([
  ["a simple field", `<w:fldSimple w:instr="MERGEFIELD Fee">${run("480")}</w:fldSimple>`, "480"],
  ["text in another direction", `<w:dir w:val="rtl"><w:bdo>${run("נמל")}</w:bdo></w:dir>`, "נמל"],
  [
    "a word with its reading",
    `<w:r><w:ruby><w:rubyPr/><w:rt>${run("みなと")}</w:rt><w:rubyBase>${run("港")}</w:rubyBase></w:ruby></w:r>`,
    "港",
  ],
  [
    "a ticked box",
    `<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr><w:sdtContent>${run("☒")}</w:sdtContent></w:sdt>`,
    "☒",
  ],
  ["an old form's empty box", field('<w:checkBox><w:default w:val="0"/></w:checkBox>', "FORMCHECKBOX"), "☐"],
  [
    "an old form's choice",
    field(
      '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Inner"/><w:listEntry w:val="Outer"/></w:ddList>',
      "FORMDROPDOWN",
    ),
    "Outer",
  ],
  ["an equation", `<m:oMath><m:f><m:fPr/>${math("num", "a+b")}${math("den", "4")}</m:f></m:oMath>`, "(a+b)/4"],
  ["breaks", '<w:r><w:t>a</w:t><w:cr/><w:t>b</w:t><w:br w:type="page"/><w:t>c</w:t></w:r>', "a\nb\nc"],
  ["a change", `<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>${run("new")}</w:ins>`, "new"],
])("%s is read", async (_, markup, text) => {
  expect(await read(`<w:p>${run("Before ")}${markup}${run(" after")}</w:p>`)).toMatchObject({
    text: `Before ${text} after`,
    warning: null,
  });
});

describe("numbers", () => {
  const level = (depth, format, label, more = "") =>
    `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${label}"/>${more}</w:lvl>`;
  const numbering = (...levels) => ({
    "word/numbering.xml": part(
      "numbering",
      `<w:abstractNum w:abstractNumId="0">${levels.join("")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
      <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`,
    ),
  });
  const item = (text, depth = 0, list = 1) =>
    paragraph(text).replace("<w:pPr>", `$&<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`);

  test("of a list go on after a paragraph, and start anew where the file says so", async () => {
    const body = item("Report") + paragraph("Wait") + item("Pay") + item("Moor", 0, 2) + item("Rest", 0, 2);
    expect((await read(body, numbering(level(0, "decimal", "%1.")))).html).toBe(
      '<ol><li value="1">Report</li></ol><p>Wait</p><ol><li value="2">Pay</li><li value="7">Moor</li><li value="8">Rest</li></ol>',
    );
  });

  test("of any other form are written out", async () => {
    const levels = numbering(level(0, "upperRoman", "Article %1"), level(1, "lowerLetter", "(%2)"));
    const body = item("Fees") + item("Water", 1) + item("Power", 1) + item("Keys") + item("Gate", 1);
    expect((await read(body, levels)).html).toBe(
      "<p>Article I Fees</p><p>(a) Water</p><p>(b) Power</p><p>Article II Keys</p><p>(a) Gate</p>",
    );
  });

  test("of headings come from their styles", async () => {
    const style = (id, depth) =>
      `<w:style w:type="paragraph" w:styleId="s${id}"><w:name w:val="heading ${id}"/><w:pPr><w:numPr>${depth}<w:numId w:val="1"/></w:numPr></w:pPr></w:style>`;
    const parts = {
      ...numbering(level(0, "decimal", "%1."), level(1, "decimal", "%1.%2")),
      "word/styles.xml": part("styles", style(1, "") + style(2, '<w:ilvl w:val="1"/>')),
    };
    const body = paragraph("Fees", "heading 1") + paragraph("Keys", "heading 1") + paragraph("Gate", "heading 2");
    expect((await read(body, parts)).html).toBe("<h2>1. Fees</h2><h2>2. Keys</h2><h3>2.1 Gate</h3>");
  });
});

const embedding = (name, content) => ({
  "word/_rels/document.xml.rels": relation("chunk", "aFChunk", `/word/${name}`),
  [`word/${name}`]: content,
});
const CHUNK = `${paragraph("Minutes")}<w:altChunk r:id="chunk"/>${paragraph("The end")}`;

test.each([
  ["a.html", "<html><head><title>x</title></head><body><h1>May</h1><p>The dredger comes.</p></body></html>"],
  ["a.txt", "May\n\nThe dredger comes."],
])("the embedded %s is read in its place", async (name, content) => {
  expect(await read(CHUNK, embedding(name, content))).toMatchObject({
    text: "Minutes\n\nMay\n\nThe dredger comes.\n\nThe end",
    warning: null,
  });
});

const LETTER = paragraph("Thank you for renewing your mooring in the outer harbour for the coming year.");

test.each([
  ["text in an unknown element", `${LETTER}<w:unheardOf>${LETTER}</w:unheardOf>`, {}, /About 50% of/],
  ["a diagram's text", LETTER, { "word/diagrams/data1.xml": part("model", "<a:t>Harbour master</a:t>") }, /About \d+%/],
  ["text that is mostly in the header", "Hello", { "word/header1.xml": part("hdr", LETTER) }, /in its headers/],
  ["an embedded RTF file", CHUNK, embedding("a.rtf", "{\\rtf1 May}"), /other files, which were not read/],
  ["a chart", LETTER, { "word/charts/chart1.xml": "<chart/>" }, /holds charts/],
])("%s gets a warning", async (_, body, parts, warning) => {
  expect((await read(body, parts)).warning).toMatch(warning);
});

test("a letterhead gets no warning", async () => {
  expect((await read(LETTER, { "word/header1.xml": part("hdr", paragraph("Harbour Office")) })).warning).toBeNull();
});
