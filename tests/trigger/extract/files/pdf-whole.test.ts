// What a PDF holds is read as it is meant, and what is not read is warned of.
import { describe, expect, test } from "vitest";
import { readPdf } from "../../../../trigger/extract/files/pdf.js";
import { pdf, scannedPage } from "../../../support/files.js";

test("a portfolio's PDFs follow its cover sheet, and the files that were not read are named", async () => {
  const attachments = {
    "a.pdf": pdf(["The fee", "The slipway"]),
    "b.pdf": pdf(["Secret"], { locked: true }),
    "c.pdf": pdf([await scannedPage("A scan")]),
    "d.csv": Buffer.from("a,b"),
  };
  expect(await readPdf(pdf(["A cover sheet"], { attachments }))).toMatchObject({
    pages: ["A cover sheet\n\na.pdf\n\nThe fee\n\nThe slipway"],
    warning: expect.stringContaining('not read in full: "b.pdf", "c.pdf", "d.csv".'),
  });
});

test("a scan whose picture is damaged names its page", async () => {
  const scan = await scannedPage("A scan");
  const { jpeg } = scan.picture;
  const warningOf = async (jpeg) =>
    (await readPdf(pdf([scan, { ...scan, picture: { ...scan.picture, jpeg } }]))).warning;
  const [start, end] = [jpeg.subarray(0, jpeg.length / 2), jpeg.subarray(jpeg.length * 0.8)];
  for (const damaged of [Buffer.from("not a picture"), start, Buffer.concat([start, end])])
    expect(await warningOf(damaged)).toMatch(/picture could not be read on page 2\./);
  const withStrayBytes = Buffer.concat([jpeg.subarray(0, -2), Buffer.alloc(12), jpeg.subarray(-2)]);
  for (const whole of [jpeg, withStrayBytes]) expect(await warningOf(whole)).toBeNull();
});

test("a scan in JPEG 2000 is damaged if it has lost its end", async () => {
  const scan = await scannedPage("A scan");
  async function warningOf(hex) {
    const file = pdf([{ ...scan, picture: { ...scan.picture, jpeg: Buffer.from(hex, "hex") } }]);
    return (await readPdf(Buffer.from(file.toString("latin1").replace("/DCTDecode", "/JPXDecode"), "latin1"))).warning;
  }
  expect(await warningOf("ff4fff5100000000")).toMatch(/picture could not be read on page 1\./);
  expect(await warningOf("ff4fff5100000000ffd9")).toBeNull();
});

describe("letters that are placed one by one", () => {
  const TEXT = "This is the home of my small company";
  const textOf = async (operators) =>
    (await readPdf(pdf([{ drawing: `BT /F 12 Tf 20 700 Td ${operators} ET` }]))).pages[0];
  const atPitch = (text, points) =>
    [...text].map((letter) => `${letter.trim() && `(${letter}) Tj`} ${points} 0 Td`).join(" ");

  test.each([
    ["at a fixed pitch", atPitch(TEXT, 14)],
    ["at a fixed pitch, with spaces", [...TEXT].map((letter) => `(${letter}) Tj 14 0 Td`).join(" ")],
    [
      "with a gap after each",
      `[${[...TEXT].map((letter) => (letter === " " ? "-400" : `(${letter}) -300`)).join(" ")}] TJ`,
    ],
    ["with a space after each", `(${[...TEXT].join(" ")}) Tj`],
  ])("%s make words", async (_, operators) => {
    expect(await textOf(operators)).toBe(TEXT);
  });

  test.each([
    ["an alphabet", "(a b c d e f g h) Tj", "a b c d e f g h"],
    ["a table's cells", atPitch("ABCD EFGH", 40), "A B C D E F G H"],
    ["a formula", "(if a = b  or c < d) Tj", "if a = b or c < d"],
    ["short words", "(a is b, c is d  e f g) Tj", "a is b, c is d e f g"],
    ["figures", atPitch("1234 5678", 14), "1 2 3 4 5 6 7 8"],
  ])("stay apart in %s", async (_, operators, text) => {
    expect(await textOf(operators)).toBe(text);
  });
});
