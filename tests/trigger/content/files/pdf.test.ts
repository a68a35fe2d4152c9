import sharp from "sharp";
import { expect, test } from "vitest";
import { readPdf } from "../../../../trigger/content/files/pdf.js";
import { classifyFailure } from "../../../../trigger/lifecycle/failures.js";
import { pdf, scannedPage } from "../../../support/files.js";

const failureOf = (bytes) => readPdf(bytes).then(() => undefined, classifyFailure);
const pagesOf = async (...args: Parameters<typeof pdf>) => (await readPdf(pdf(...args))).pages;
/** PDFs draw right-to-left text from its left end. */
const drawn = (text) => [...text].reverse().join("");

test("a PDF gives its pages, metadata and a cover", async () => {
  const { cover, ...facts } = await readPdf(
    pdf(["One\nand more", "Two"], { title: "Grüße\0 灯台", author: "The harbour office" }),
  );
  expect(facts).toEqual({
    pageCount: 2,
    pages: ["One\nand more", "Two"],
    title: "Grüße 灯台",
    author: "The harbour office",
  });
  expect(await sharp(cover?.bytes).metadata()).toMatchObject({ width: 565, height: 800 });
});

test.each(["", "Untitled", "Microsoft Word - draft3", "thesis.dvi"])("%j is no title", async (title) => {
  expect((await readPdf(pdf(["Text"], { title }))).title).toBeNull();
});

test("junk before the header does no harm", async () => {
  expect((await readPdf(Buffer.concat([Buffer.from("Warning\n"), pdf(["Text"])]))).pages).toEqual(["Text"]);
});

test.each([
  ["Japanese", "灯台の𠮷野家", "灯台の𠮷野家"],
  ["radicals drawn for ideographs", "管理⼈", "管理人"],
  ["a column of Japanese", "天\n気\n図", "天気図"],
  ["a wrapped Japanese word", `見出し\n${"あ".repeat(20)}天\n気`, `見出し\n${"あ".repeat(20)}天気`],
  ["a ligature", "ﬁne", "fine"],
  ["a hyphenated word", "light-\nhouse", "lighthouse"],
  ["Arabic", drawn("مرحبا بكم"), "مرحبا بكم"],
  ["Arabic in presentation forms", drawn("\uFEB3\uFEFC\uFEE1"), "سلام"],
])("%s comes out as people would type it", async (_, text, wanted) => {
  expect(await pagesOf([text])).toEqual([wanted]);
});

test("the letters of an Arabic ligature keep their order", async () => {
  expect(await pagesOf([drawn("س\uFEFCم")], { glyphs: { "\uFEFC": "لا" } })).toEqual(["سلام"]);
});

test("a glyph that maps to no letter is left out of Arabic text", async () => {
  expect(await pagesOf([drawn("سéم")], { glyphs: { é: "" } })).toEqual(["سم"]);
});

test("control characters and broken Unicode are cleaned", async () => {
  const [text] = await pagesOf(["before é after ü"], { glyphs: { é: "\u0001", ü: "\ud83d" } });
  expect(text).toBe("before  after");
});

test("pages that only OCR can read are told from text and blank ones", async () => {
  const scan = await scannedPage("Scanned");
  const pages = {
    scan: [scan, null],
    stampedScan: [{ ...scan, text: "Page 7" }, null],
    searchableScan: [{ ...scan, text: "word ".repeat(50), size: [2000, 800] }, "word ".repeat(50).trim()],
    outlines: [{ drawing: "50 50 40 40 re f" }, null],
    privateFont: [Array.from({ length: 60 }, (_, index) => String.fromCodePoint(0xe000 + index)).join(""), null],
    blank: ["", ""],
    paintedWhite: [{ drawing: "1 g 0 0 595 842 re f" }, ""],
    shortText: [{ text: "The end", drawing: "50 50 40 1 re f" }, "The end"],
  };
  expect(await pagesOf(Object.values(pages).map(([page]) => page))).toEqual(
    Object.values(pages).map(([, text]) => text),
  );
});

test("an enormous page keeps its text and gets a scaled cover", async () => {
  const { pages, cover } = await readPdf(pdf([{ text: "Site plan", size: [200_000, 100_000] }]));
  expect(pages).toEqual(["Site plan"]);
  expect(await sharp(cover?.bytes).metadata()).toMatchObject({ width: 800, height: 400 });
});

test("a damaged first page costs the cover, and not the document", async () => {
  const damaged = pdf(["One", "Two"])
    .toString("latin1")
    .replace(/Kids\[\d/, "Kids[0");
  expect(await readPdf(Buffer.from(damaged, "latin1"))).toMatchObject({ pages: ["", "Two"], cover: null });
});

test("2,000 pages are read, and one more is refused", async () => {
  expect(await pagesOf(Array(2000).fill("Text"))).toHaveLength(2000);
  expect(await failureOf(pdf(Array(2001).fill("Text")))).toEqual({
    reason: "document_too_long",
    permanent: true,
    message: "This PDF has 2,001 pages. The limit is 2,000.",
  });
});

test.each([
  ["locked", pdf(["Secret"], { locked: true }), /password/],
  ["rubbish", Buffer.from(`%PDF-1.7\n${"rubbish ".repeat(99)}`), /damaged/],
  ["without pages", pdf([]), /damaged/],
])("a PDF that is %s is unreadable", async (_, bytes, message) => {
  expect(await failureOf(bytes)).toEqual({
    reason: "file_unreadable",
    permanent: true,
    message: expect.stringMatching(message),
  });
});
