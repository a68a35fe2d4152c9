import fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { FORMATS } from "../../../../app/server/exports/formats.js";
import { tidyTags, tidyTitle } from "../../../../db/content/labels.js";
import { readFile } from "../imports/read-file.js";

const CARD = {
  url: "https://a.example/",
  fileName: null,
  title: null,
  tags: [],
  note: null,
  date: null,
  status: "completed",
  failure: null,
};

function exported(format: string, cards) {
  const { opening, item, closing } = FORMATS[format];
  const whole = cards.map((card) => ({ ...CARD, createdAt: "2020-09-17T06:06:28.123Z", ...card }));
  return opening + whole.map((card, index) => item(card, index === 0)).join("") + closing;
}

const MARKS = [
  ..."='\"+-@,;|[]<>&\\ \t\n＝é蜂\ufffd",
  "🐝",
  "&amp;",
  "</A>",
  "<DT><A ",
  "url",
  "title",
  "https://b.example",
];
const text = fc.string({ unit: fc.constantFrom(...MARKS), maxLength: 8 });
const cards = fc.array(
  fc.record({
    url: fc.constantFrom("https://a.example/", "https://a.example/a,b;=c|d'?x=1&copy=2#%22"),
    title: text.map(tidyTitle),
    tags: fc.array(text, { maxLength: 3 }).map(tidyTags),
    note: text.map((note) => note.trim() || null),
    date: fc.constantFrom(null, "1923-11-30", "2024-03-05", "2091-01-01"),
    createdAt: fc.integer({ min: 1, max: Date.now() }).map((time) => new Date(time).toISOString()),
  }),
  { minLength: 1, maxLength: 4 },
);

test.each(Object.keys(FORMATS))("%s reads back unchanged", (format) =>
  fc.assert(
    fc.asyncProperty(cards, async (some) => {
      const links = some.map(({ createdAt, date, ...labels }) => ({
        ...labels,
        date: createdAt,
        ownDate: date ?? undefined,
      }));
      expect(await readFile(exported(format, some))).toEqual({ links, rejected: [], warnings: [] });
    }),
    { numRuns: 400 },
  ),
);

test.each(Object.keys(FORMATS))("in %s, an upload is listed, and importing it says what to do", async (format) => {
  const { links, rejected } = await readFile(exported(format, [{ url: null, fileName: "scan.pdf", title: "Scan" }]));
  expect([links, rejected]).toMatchObject([[], [{ why: expect.stringContaining('"scan.pdf" is an upload') }]]);
});

test("no cell of the CSV is a formula, whether a spreadsheet splits on commas or on semicolons", () => {
  const csv = exported("csv", [{ title: "=1+1", tags: ["@a"], note: "x;+1\n-2" }]);
  expect(csv.startsWith("\ufeffurl,")).toBe(true);
  expect(Papa.parse(csv).data[1].slice(1, 4)).toEqual(["'=1+1", "'@a", "x;'+1\n'-2"]);
});

test("in the bookmark file, users' text stays text and each link keeps to its line", () => {
  const html = exported("html", [{ title: "<script>x</script>", tags: ['" onclick="x'], note: "a\n<DT>" }]);
  expect(html.split("\n").slice(5, 7)).toEqual([
    '    <DT><A HREF="https://a.example/" ADD_DATE="1600322788" TAGS="&quot; onclick=&quot;x" ' +
      'DATA-SAVED="2020-09-17T06:06:28.123Z">&lt;script&gt;x&lt;/script&gt;</A>',
    "    <DD>a&#10;&lt;DT&gt;",
  ]);
});
