// Files as people, Windows and spreadsheets save them.
import { gzipSync } from "node:zlib";
import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { describe, expect, test } from "vitest";
import { MAX_ROWS, readText } from "../../../../app/server/imports/files/read-text.js";
import { link, readFile } from "./read-file.js";

const table = (separator: string) =>
  [
    ["title", "url", "tags", "note"],
    ['"Crème, ""brûlée""; 蜂"', "https://a.example/1", '"food,sweet"', '"Two\nlines"'],
    ["Plain", "https://a.example/2", "", ""],
  ]
    .map((cells) => `${cells.join(separator)}\n`)
    .join("");
const CLEAN = table(",");
const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");

test.each([
  ["nothing odd", CLEAN],
  ["semicolons", table(";")],
  ["pipes", table("|")],
  ["spaces after the commas", table(", ")],
  ["tabs in UTF-16", utf16(table("\t"))],
  ["big-endian UTF-16", utf16(CLEAN).swap16()],
  ["UTF-16 without its mark", Buffer.from(CLEAN, "utf16le")],
  ["a byte order mark", `\ufeff${CLEAN}`],
  ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
  ["CR", CLEAN.replaceAll("\n", "\r")],
  ["mixed line ends", CLEAN.replace("\n", "\r\n")],
  ["no last line end", CLEAN.trimEnd()],
  ["a header in capitals", CLEAN.replace("title,url", " TITLE , URL ")],
  ["a title above the header", `Link\nExported from https://x.example, in May\n\n${CLEAN}`],
  ["empty rows", `,,,\n${CLEAN.replace("Plain", "\n,,,\n \nPlain")}\n\n`],
  ["a repeated header", CLEAN.replace("Plain", "title,url,tags,note\nPlain")],
  ["a Markdown fence", `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ["Excel's sep= line", `sep=;\r\n${table(";")}`],
])("a CSV with %s reads as the clean one", async (_, content) => {
  expect(await readFile(content)).toEqual({
    links: [
      link("https://a.example/1", { title: 'Crème, "brûlée"; 蜂', tags: ["food", "sweet"], note: "Two\nlines" }),
      link("https://a.example/2", { title: "Plain" }),
    ],
    rejected: [],
    warnings: [],
  });
});

test("a column is named as its header has it, also if no name in the header is known", async () => {
  const { warnings } = await readFile("Название;Ссылка;Теги\nМаяк на берегу;https://a.example/1;море", "a.csv");
  expect(warnings).toEqual([{ row: 1, why: expect.stringContaining('The column "Теги"') }]);
});

describe("legacy encodings", () => {
  const csv = (title: string) => `Title,URL\r\n${title},https://a.example/1\r\n`;

  test.each([
    ["windows-1252", "The keeper’s café – a history"],
    ["windows-1250", "Zażółć gęślą jaźń"],
    ["windows-1251", "История маяка на северном берегу"],
    ["shift_jis", "灯台の歴史について調べる"],
  ])("%s is detected", async (encoding, title) => {
    const encode = encoding === "shift_jis" ? createMultibyteEncoder(encoding) : createSinglebyteEncoder(encoding);
    expect((await readFile(encode(csv(title)))).links).toMatchObject([{ title }]);
  });

  test("one that is named is used, unless the file cannot be in it", async () => {
    const file = Buffer.from(csv("Caf\x8e"), "latin1");
    expect((await readFile(file, "", { encoding: "macintosh" })).links).toMatchObject([{ title: "Café" }]);
    await expect(readFile(file, "", { encoding: "utf-8" })).rejects.toThrow(
      "Line 2 of the file is not in the encoding",
    );
  });

  test("a letter far into a file counts", async () => {
    const file = `url,title\n${"https://a.example/1,Plain\n".repeat(12_000)}https://a.example/2,The keeper\x92s caf\xe9`;
    expect((await readFile(Buffer.from(file, "latin1"))).links.at(-1).title).toBe("The keeper’s café");
  });
});

describe("dates", () => {
  const dated = (...dates: string[]) => `url,date\n${dates.map((date) => `a.example,"${date}"`).join("\n")}`;
  const datesOf = async (csv: string, order?: string) =>
    (await readFile(csv, "", { dates: order })).links.map(({ date }) => date);

  test.each([
    ...["1600349160", "1600349160000", "1600349160000000", "13244822760000000", "1,600,349,160", "1600349160.0"],
    ...["2020-09-17T15:26:00+02:00", "2020-09-17 13:26", "2020/9/17 13:26:00 UTC", "17.09.2020 13:26"],
    ...["9/17/20 1:26 PM", "17/09/2020 13:26", "17-Sep-20 13:26", "September 17, 2020 at 1:26 pm"],
    ...["Thu, 17 Sep 2020 13:26:00 GMT", "44091.55972"],
  ])("%s is read", async (date) => {
    expect(await datesOf(dated(date))).toEqual(["2020-09-17T13:26:00.000Z"]);
  });

  test.each(["2024-01-01", "1/1/2024", "1 Jan 2024", "20240101", "45292"])("the day %s is its noon", async (date) => {
    expect(await datesOf(dated(date))).toEqual(["2024-01-01T12:00:00.000Z"]);
  });

  test.each([
    ...["3. März 2024", "03. Mrz 24", "dimanche 3 mars 2024", "3 de marzo de 2024", "3 maart 2024", "3 марта 2024 г."],
    ...["2024年3月3日", "2024. 3. 3.", "3 maaliskuuta 2024"],
  ])("%s is read in its language", async (date) => {
    expect(await datesOf(dated(date))).toEqual(["2024-03-03T12:00:00.000Z"]);
  });

  test("a month is not taken for the English one that begins like it", async () => {
    expect(await datesOf(dated("3. marraskuuta 2024"))).toEqual(["2024-11-03T12:00:00.000Z"]);
  });

  test.each(["Saved on", "Datum", "Creation date"])("may be headed %s", async (name) => {
    expect(await datesOf(`url,${name}\na.example,2020-09-17 13:26`)).toEqual(["2020-09-17T13:26:00.000Z"]);
  });

  test.each(["1.6E+09", "2020-02-31", "12", "2999-01-01"])("%s is left out, with a warning", async (date) => {
    expect(await readFile(dated(date))).toMatchObject({ links: [{ date: null }], warnings: [{ row: 2 }] });
  });

  test("the order of day and month comes from the other rows or from the user, and is never guessed", async () => {
    expect((await datesOf(dated("1/2/2024", "13/2/2024")))[0]).toBe("2024-02-01T12:00:00.000Z");
    expect((await datesOf(dated("1/2/2024", "2/13/2024")))[0]).toBe("2024-01-02T12:00:00.000Z");
    expect(await datesOf(dated("1/2/2024"), "month-first")).toEqual(["2024-01-02T12:00:00.000Z"]);
    await expect(readFile(dated("3/3/2024", "1/2/2024"))).rejects.toThrow('In row 3, the date "1/2/2024"');
  });
});

/** The start of a zip archive, up to its first file. */
function zipOf(name: string, content: string) {
  const header = Buffer.alloc(30);
  header.write("PK\x03\x04");
  for (const at of [18, 22]) header.writeUInt32LE(content.length, at);
  header.writeUInt16LE(name.length, 26);
  return Buffer.concat([header, Buffer.from(name + content)]);
}

test.each([
  ["nothing but blanks", "\ufeff \r\n", "is empty"],
  ["a zip", zipOf("part.csv", "url"), "zip is damaged or cut short"],
  ["a gzip", gzipSync(CLEAN), "gz archive"],
  ["a spreadsheet", zipOf("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), "is a spreadsheet"],
  ["rich text", "{\\rtf1\\ansi https://a.example/1}", "type RTF"],
  ["a feed", '<?xml version="1.0"?><rss></rss>', "is XML"],
  ["a compressed backup of Firefox's", "mozLz40\0\x10\0\0\0", "choose Backup"],
  ["a header alone", "title,url\n", "has no links"],
  ["a page with no links", "<html><p>Hello</p></html>", "has no links"],
  ["an empty array", "[]", "has no links"],
  ["a quote that is never closed", 'url,title\na.example,One\nb.example,"Two\nc.example,Three', "in row 3"],
  ["a quote that a later row closes", 'url,title\nb.example,"Two\nc.example,"Three"\n', "in row 2"],
  ["JSON that is cut short", '{"items":[\n{"url":"a.example"},{"url":"b', "cut short after its first 1"],
  ["JSON that is broken", '{"items":[{"url":"a.example"},,]}', "not valid JSON"],
  ["another program's JSON", '{"theme":"dark"}', "has no links"],
])("%s is refused, with the cause", async (_, content, cause) => {
  await expect(readFile(content)).rejects.toMatchObject({ status: 400, message: expect.stringContaining(cause) });
});

test("the limit on rows counts neither the header nor empty rows", async () => {
  const full = `url,title\n\n${"a.example,x\n".repeat(MAX_ROWS)}`;
  expect(await readText(full, "")).toHaveLength(200_000);
  await expect(readText(`${full}b.example,x`, "")).rejects.toThrow("limit of 200,000 rows");
});
