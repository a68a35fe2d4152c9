import { readFileSync } from "node:fs";
import sharp from "sharp";
import { expect, test, vi } from "vitest";
import { readTextInImage, readTextInPages, unreadPagesWarning } from "../../../../trigger/extract/files/ocr.js";
import { ocrLanguageWarning, readOcrLanguages } from "../../../../trigger/extract/files/ocr-languages.js";
import { readPdf } from "../../../../trigger/extract/files/pdf.js";
import { recognize } from "../../../../trigger/extract/files/tesseract.js";
import { imageWithText, pdf, photo, scannedPage, scannedPdf } from "../../../support/files.js";

vi.mock("../../../../trigger/extract/files/tesseract.js", { spy: true });

const options = { signal: new AbortController().signal };
const NOTE =
  "The keeper climbed the tower every morning\nand wrote the weather in his notebook.\nStorms came mostly from the west.";

test.each([0, 90, 180, 270, 7, -20, 97])("text turned by %i degrees is read", async (angle) => {
  const image = await sharp(await imageWithText(NOTE))
    .rotate(angle, { background: "white" })
    .toBuffer();
  expect(await readTextInImage(image, options)).toBe(NOTE);
});

test.each([
  ["a soft shadow", (x) => 0.4 + 0.6 / (1 + Math.exp((x - 500) / 40))],
  ["a hard shadow across a corner", (x, y) => 0.3 + 0.7 / (1 + Math.exp((x + y - 600) / 5))],
])("print under %s is read", async (_, light) => {
  const { data, info } = await sharp(await imageWithText(NOTE))
    .toColourspace("b-w")
    .raw()
    .toBuffer({ resolveWithObject: true });
  const shaded = data.map((value, at) => (50 + value * 0.7) * light(at % info.width, at / info.width));
  const image = await sharp(shaded, { raw: info }).png().toBuffer();
  expect(await readTextInImage(image, options)).toBe(NOTE);
});

test("pale print on a dark ground is read where it lies in shadow", async () => {
  const { data, info } = await sharp(await imageWithText(NOTE))
    .toColourspace("b-w")
    .raw()
    .toBuffer({ resolveWithObject: true });
  const shaded = data.map(
    (value, at) => (255 - value * 0.7) * (0.3 + 0.7 / (1 + Math.exp(((at % info.width) - 500) / 40))),
  );
  expect(await readTextInImage(await sharp(shaded, { raw: info }).png().toBuffer(), options)).toBe(NOTE);
});

test("level text is read beside lines that slant", async () => {
  const drawing = Array.from({ length: 30 }, (_, line) => `30 ${line * 12} m 400 ${200 + line * 12} l S`).join(" ");
  // The layer has no letters, so the words can only come from OCR.
  const glyphs = Object.fromEntries([..."TidesnMarch"].map((letter) => [letter, "\ue000"]));
  const [page] = await readTextInPages(
    pdf([{ text: "Tides in March", drawing, size: [430, 640] }], { glyphs }),
    [1],
    options,
  );
  expect(page.text).toContain("Tides in March");
});

test("black text on a transparent ground is read", async () => {
  const image = await sharp(await imageWithText(NOTE))
    .unflatten()
    .linear([0, 0, 0, 1], [0, 0, 0, 0])
    .png()
    .toBuffer();
  expect(await readTextInImage(image, options)).toContain("notebook");
});

test("a photo without text yields none", async () => {
  for (const seed of [1, 2, 3]) expect(await readTextInImage(await photo({ seed }), options)).toBe("");
  expect(await readTextInImage(await photo({ width: 1, height: 1 }), options)).toBe("");
});

/** The text, and the megapixels of each picture that Tesseract was given for it. */
async function readCounting(image) {
  vi.mocked(recognize).mockClear();
  const text = await readTextInImage(await image.png({ compressionLevel: 0 }).toBuffer(), options);
  return { text, passes: vi.mocked(recognize).mock.calls.map(([{ data }]) => data.length / 1e6) };
}

test("a large photo without text gets only a glance", async () => {
  const { text, passes } = await readCounting(sharp(await photo({ width: 4000, height: 3000 })));
  expect(text).toBe("");
  expect(Math.max(...passes)).toBeLessThan(2);
});

test("small print in a large photo is read", async () => {
  const input = await sharp(await imageWithText(NOTE))
    .resize(560)
    .toBuffer();
  const image = sharp(await photo({ width: 3400, height: 2600 })).composite([{ input, left: 2700, top: 300 }]);
  expect((await readCounting(image)).text).toContain("wrote the weather in his notebook");
});

test("a page in a shadow that hides none of its print is read once", async () => {
  const { data, info } = await sharp(await imageWithText(NOTE))
    .toColourspace("b-w")
    .raw()
    .toBuffer({ resolveWithObject: true });
  const shaded = data.map((value, at) => value * (0.65 + (0.35 * (at % info.width)) / info.width));
  expect(await readCounting(sharp(shaded, { raw: info }))).toEqual({ text: NOTE, passes: [expect.any(Number)] });
});

test("every page of a TIFF is read", async () => {
  const pages = await Promise.all(["The first sheet", "The second sheet"].map(imageWithText));
  const tiff = await sharp(pages, { join: { animated: true } })
    .tiff()
    .toBuffer();
  expect(await readTextInImage(tiff, options)).toBe("The first sheet\n\nThe second sheet");
});

test("the scanned pages of a mixed PDF are read by number", async () => {
  const bytes = await scannedPdf(["harbour", "lantern", "meadow"], { textPages: [2] });
  expect((await readPdf(bytes)).pages).toEqual([null, "The word on this page is lantern", null]);
  expect(await readTextInPages(bytes, [1, 3], options)).toEqual([
    { number: 1, text: "The word on this page is harbour" },
    { number: 3, text: "The word on this page is meadow" },
  ]);
  await expect(readTextInPages(bytes, [4], options)).rejects.toThrow("no page 4");
});

test("words that a pictured page has as text are kept, though OCR cannot read them", async () => {
  const [page] = await readTextInPages(pdf([{ ...(await scannedPage(NOTE)), text: "灯台" }]), [1], options);
  expect(page.text).toMatch(/notebook.*灯台/s);
});

test("a scan gives its print, and once each its typed notice and its comment", async () => {
  const notice = "This copy is from the Harbour Library, for private study only. ".repeat(4).trim();
  const drawing = `BT /F 3 Tf 10 10 Td (${notice}) Tj ET`;
  const bytes = pdf([{ ...(await scannedPage(NOTE)), drawing, annotations: ["/Subtype/Text/Contents(Ask Ada)"] }]);
  expect((await readPdf(bytes)).pages).toEqual([null]);
  expect(await readTextInPages(bytes, [1], options)).toEqual([{ number: 1, text: `${NOTE}\n${notice}\nAsk Ada` }]);
});

test("a watermark does not garble the scan under it, and a note that is part of a word is kept", async () => {
  const drawing = "BT /F 50 Tf .97 .2 -.2 .97 30 30 Tm (CONFIDENTIAL) Tj ET";
  const bytes = pdf([{ ...(await scannedPage(NOTE)), drawing, annotations: ["/Subtype/Text/Contents(Tow)"] }]);
  expect(await readTextInPages(bytes, [1], options)).toEqual([{ number: 1, text: `${NOTE}\nCONFIDENTIAL\nTow` }]);
});

test.each([
  ["wrong letters", (code) => code + 1],
  ["no letters", (code) => 0xe000 + code],
])("one font with %s is read by OCR, and the text in the other is kept", async (_, misname) => {
  const sound = "Please tell the harbour office if your boat has changed its name or its length this year.";
  const drawing = `BT /G 10 Tf 30 50 Td (${sound}) Tj 0 -20 Td /G 0.5 Tf (${"Too small for OCR. ".repeat(60).trim()}) Tj ET`;
  const glyphs = Object.fromEntries([...NOTE].map((one) => [one, String.fromCharCode(misname(one.charCodeAt(0)))]));
  const file = pdf([{ text: NOTE, drawing, size: [420, 180] }], { glyphs }).toString("latin1");
  const bytes = Buffer.from(file.replace("/Font<<", "/Font<</G<</Subtype/Type1/BaseFont/Times-Roman>>"), "latin1");
  expect((await readPdf(bytes)).pages).toEqual([null]);
  const [{ text }] = await readTextInPages(bytes, [1], options);
  expect(text).toBe(`${NOTE}\n\n${sound}\n${"Too small for OCR. ".repeat(60).trim()}`);
});

test("a layer of wrong letters gives way to what the page shows", async () => {
  const glyphs = Object.fromEntries([...NOTE].map((one) => [one, String.fromCharCode(one.charCodeAt(0) + 1)]));
  const bytes = pdf([{ text: NOTE, size: [420, 120] }], { glyphs });
  expect(await readTextInPages(bytes, [1], options)).toEqual([{ number: 1, text: NOTE }]);
});

test("an abort ends the reading, and the next one works", async () => {
  const controller = new AbortController();
  const image = await imageWithText(NOTE);
  await readTextInImage(image, options);
  // Tesseract is at work once it listens to the signal.
  const { signal } = controller;
  const listen = signal.addEventListener.bind(signal);
  signal.addEventListener = (...args) => {
    listen(...args);
    setImmediate(() => controller.abort(new Error("Cancelled")));
  };
  await expect(readTextInImage(image, { signal })).rejects.toThrow("Cancelled");
  expect(await readTextInImage(image, options)).toBe(NOTE);
});

test.each([undefined, "", " ENG, eng+eng "])("INTAKE_OCR_LANGUAGES=%j means English", (INTAKE_OCR_LANGUAGES) => {
  const languages = readOcrLanguages({ INTAKE_OCR_LANGUAGES });
  expect(languages).toMatchObject([{ code: "eng", packageName: "@tesseract.js-data/eng" }]);
  expect(readFileSync(languages[0].dataFile).length).toBeGreaterThan(0);
});

test.each([
  ["eng,chi_tra_vert", "npm install @tesseract.js-data/chi_tra_vert"],
  ["de", "not a Tesseract language code"],
  ["../eng", "not a Tesseract language code"],
])("INTAKE_OCR_LANGUAGES=%s is refused", (INTAKE_OCR_LANGUAGES, message) => {
  expect(() => readOcrLanguages({ INTAKE_OCR_LANGUAGES })).toThrow(message);
});

test("a TIFF with more pages than are read says so", () => {
  expect([50, 51].map(unreadPagesWarning)).toEqual([null, expect.stringContaining("first 50 of this TIFF's 51 pages")]);
});

test.each([
  ["fra", "Nous vous remercions d'avoir renouvele votre place dans le port pour toute la saison prochaine."],
  ["deu", "Wir danken Ihnen, dass Sie Ihren Liegeplatz im Hafen auch fur das kommende Jahr behalten wollen."],
  ["nld", "Wij danken u dat u uw ligplaats in de haven ook voor het komende jaar heeft willen verlengen."],
  [undefined, "Thank you for renewing your mooring in the outer harbour for the whole of the coming year."],
  [undefined, "Boulangerie de la gare, pains et viennoiseries"],
])("the language to install is %s for %j", async (code, text) => {
  expect((await ocrLanguageWarning(text, {}))?.match(/=eng,(\w+), and choose "Read again"/)[1]).toBe(code);
});
