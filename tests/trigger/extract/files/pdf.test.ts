import sharp from "sharp";
import { expect, test } from "vitest";
import { readPdf } from "../../../../trigger/extract/files/pdf.js";
import { classifyFailure } from "../../../../trigger/library/failures.js";
import { pdf, scannedPage } from "../../../support/files.js";

const failureOf = (bytes) => readPdf(bytes).then(() => undefined, classifyFailure);
const pagesOf = async (...args: Parameters<typeof pdf>) => (await readPdf(pdf(...args))).pages;
const PASSAGE = `Thank you for renewing your mooring in the outer harbour for the coming year.
The fee covers water, lighting and the use of the slipway at any state of the tide.
Please tell the harbour office before the end of March if your boat has changed.`;
const edited = (file, from, to) => Buffer.from(file.toString("latin1").replace(from, to), "latin1");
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
    warning: null,
  });
  expect(await sharp(cover?.bytes).metadata()).toMatchObject({ width: 565, height: 800 });
});

test.each(["", "Untitled", "Microsoft Word - draft3", "thesis.dvi", "Adobe Photoshop PDF", "Scan 12"])(
  "%j is no title",
  async (title) => {
    expect((await readPdf(pdf(["Text"], { title }))).title).toBeNull();
  },
);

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

/** Codes 302, 310 and 313 are the standard encoding's acute, dieresis and cedilla, and 365 is its i with no dot. */
test.each([
  ["before its letter", "[(Z) -111 (\\310) 444 (urich, the Caf) -111 (\\302) 444 (e)] TJ", "Zürich, the Café"],
  ["after its letter", "[(Franc) 416 (\\313) -83 (ois)] TJ", "François"],
  ["over an i with no dot", "[(na) 28 (\\310) 305 (\\365ve)] TJ", "naïve"],
  ["raised over a capital", "(in ) Tj 20 3 Td (\\310) Tj -3 -3 Td (Osterreich at last) Tj", "in Österreich at last"],
  ["as a dot under its letter", "(Kris) Tj -3 Ts [416 (.) -138] TJ 0 Ts (na. Next) Tj", "Kriṣna. Next"],
  ["beside a letter", "(it\\302s a^b) Tj", "it´s a^b"],
])("an accent drawn %s is read as it looks", async (_, operators, wanted) => {
  const glyphs = { "\xc2": "´", "\xc8": "¨", "\xcb": "¸", "\xf5": "ı" };
  expect(await pagesOf([{ drawing: `BT /F 14 Tf 30 700 Td ${operators} ET` }], { glyphs })).toEqual([wanted]);
});

test("the stroke that TeX draws before an l is joined to it", async () => {
  // As in TeX's fonts, the stroke has the number of a space, and the font names no character for it.
  const font = `/G<</Subtype/Type3/FontMatrix[.001 0 0 .001 0 0]/FirstChar 32/Widths[222]
    /Encoding<</Differences[32/suppress]>>/CharProcs<</suppress 99 0 R>>>>`;
  const glyph = "222 0 0 300 222 400 d1 0 300 222 100 re f";
  const file = pdf([{ drawing: "BT /F 14 Tf 30 700 Td (Ma) Tj /G 14 Tf [( ) 222] TJ /F 14 Tf (lopolska) Tj ET" }]);
  const withGlyph = edited(file, "xref", `99 0 obj<</Length ${glyph.length}>>stream\n${glyph}\nendstream endobj\nxref`);
  const stroked = edited(withGlyph, "/Font<<", `/Font<<${font}`);
  expect((await readPdf(stroked)).pages).toEqual(["Małopolska"]);
});

test.each([
  ["the next letter", (code) => code + 1],
  ["a scrambled alphabet", (code) => (code > 96 && code < 123 ? 97 + (((code - 97) * 7 + 3) % 26) : code)],
  ["accented letters", (code) => (code > 96 ? code + 127 : code)],
  ["Cyrillic", (code) => (code > 64 ? code + 0x3cf : code)],
  ["question marks", () => 63],
  ["ideographs", (code) => code + 0x5000],
])("a page whose font names %s for what it draws is left to OCR", async (_, misname) => {
  const glyphs = Object.fromEntries([...PASSAGE].map((one) => [one, String.fromCharCode(misname(one.charCodeAt(0)))]));
  expect(await pagesOf([PASSAGE], { glyphs })).toEqual([null]);
});

test("text that is in no language is trusted, if it is what the page shows", async () => {
  const cipher = PASSAGE.replace(/[a-y]/g, (letter) => String.fromCharCode(letter.charCodeAt(0) + 1));
  expect(await pagesOf([cipher])).toEqual([cipher]);
});

test("what was typed into a form or onto the page follows its text", async () => {
  const box = "/Subtype/Widget/FT/Btn/AP<</N<</Yes<<>>>>>>";
  const annotations = [
    "/Subtype/Widget/FT/Tx/T(f1)/TU(Name of the vessel:)/V(Morning Petrel)",
    "/Subtype/Widget/FT/Tx/T(f2)/TU(Left empty)",
    "/Subtype/Widget/FT/Tx/T(pin)/Ff 8192/V(1234)",
    "/Subtype/Widget/FT/Ch/T(berth)/Ff 131072/Opt[[(n)(North quay)][(s)(South quay)]]/V(s)",
    `${box}/T(Insured)/V/Yes/AS/Yes`,
    `${box}/T(For hire)/V/Off/AS/Off`,
    "/Subtype/Widget/FT/Btn/T(Has a radio)/V/Yes",
    "/Subtype/Widget/FT/Tx/T(token)/F 32/V(Never shown)",
    "/Subtype/FreeText/Contents(Paid in cash\\rby the skipper)",
    "/Subtype/Text/Contents<feff706f53f0>",
    "/Subtype/Text/F 2/Contents(Hidden)",
    "/Subtype/Link/Contents(A link)",
  ];
  expect(await pagesOf([{ text: "Mooring", annotations }])).toEqual([
    "Mooring\n\nName of the vessel: Morning Petrel\nSouth quay\nInsured: Yes\nHas a radio: Yes\nPaid in cash\nby the skipper\n灯台",
  ]);
});

test("a field's value is read though the form no longer lists it", async () => {
  const annotations = ["/Subtype/Widget/FT/Tx/T(a)/V(Petrel)", "/Subtype/Widget/FT/Tx/T(b)/Ff 8192/V(1234)"];
  const merged = edited(pdf([{ text: "Mooring", annotations }]), "AcroForm", "Whatever");
  expect((await readPdf(merged)).pages).toEqual(["Mooring\n\nPetrel"]);
});

test("pages that only OCR can read are told from text and blank ones", async () => {
  const scan = await scannedPage("Scanned");
  const pages = {
    scan: [scan, null],
    stampedScan: [{ ...scan, text: "Page 7" }, null],
    scanWithNotice: [{ ...scan, text: PASSAGE, size: [595, 842] }, null],
    scanWithLongNotice: [{ ...scan, text: `${PASSAGE}\n`.repeat(4), size: [595, 842] }, null],
    searchableScan: [{ ...scan, text: PASSAGE, size: [595, 842], drawing: "3 Tr" }, PASSAGE],
    textOnLetterhead: [{ ...scan, text: `${PASSAGE}\n`.repeat(6), size: [595, 842] }, `${PASSAGE}\n`.repeat(6).trim()],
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

test.each([
  ["a receipt", "150 0 0 400", null],
  ["a logo", "150 0 0 60", "Exhibit 4"],
])("%s beside a few typed words is told by its size", async (_, matrix, wanted) => {
  const page = pdf([{ ...(await scannedPage("Scanned")), text: "Exhibit 4", size: [595, 842] }]);
  expect((await readPdf(edited(page, "595 0 0 842", matrix.padEnd(11)))).pages).toEqual([wanted]);
});

test("an enormous page keeps its text and gets a scaled cover", async () => {
  const { pages, cover } = await readPdf(pdf([{ text: "Site plan", size: [200_000, 100_000] }]));
  expect(pages).toEqual(["Site plan"]);
  expect(await sharp(cover?.bytes).metadata()).toMatchObject({ width: 800, height: 400 });
});

test("a damaged first page costs the cover, and not the document, and users are told", async () => {
  expect(await readPdf(edited(pdf(["One", "Two"]), /Kids\[\d/, "Kids[0"))).toMatchObject({
    pages: ["", "Two"],
    cover: null,
    warning: "This PDF is damaged. Nothing could be read on 1 of its 2 pages.",
  });
});

test("a blank page in a sound file is no cause for a warning", async () => {
  expect(await readPdf(pdf(["One", ""]))).toMatchObject({ pages: ["One", ""], warning: null });
});

test("a sound file that is all blank is kept, and users are told", async () => {
  expect(await readPdf(pdf(["", ""]))).toMatchObject({ pages: ["", ""], warning: "Every page of this PDF is blank." });
});

test("a form that only a script would draw is refused", async () => {
  const form = edited(pdf(["Please wait..."]), "/Catalog", "/Catalog/NeedsRendering true/AcroForm<</XFA[]>>");
  expect(await failureOf(form)).toMatchObject({ reason: "unsupported_content", permanent: true });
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
  [
    "damaged, and left with nothing to draw",
    edited(edited(pdf(["Lost"]), /Contents \d/, "Contents 0"), "startxref", "startxxxx"),
    /damaged/,
  ],
  ["without pages", pdf([]), /damaged/],
])("a PDF that is %s is unreadable", async (_, bytes, message) => {
  expect(await failureOf(bytes)).toEqual({
    reason: "file_unreadable",
    permanent: true,
    message: expect.stringMatching(message),
  });
});
