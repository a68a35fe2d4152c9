import fc from "fast-check";
import { expect, test } from "vitest";
import { LANGUAGES } from "../../../../db/content/stems.js";
import { add, allIdsOf, idsOf, marked, matchesIn, pageOf, search, useLibrary } from "./searchable.js";

await useLibrary();

test("a phrase matches its words in a row, in a text or in one label", async () => {
  const [text, title] = await add(
    { text: "The Spring, Équinox came" },
    { ownTitle: "Spring equinox" },
    { text: "equinox spring" },
    { text: "spring equinoxes and an equinox" },
    { text: "offspring equinox in spring" },
    { ownTitle: "Spring", ownTags: ["equinox"] },
    { ownTags: ["spring", "equinox"] },
  );
  for (const query of ['"spring equinox"', "“spring equinox”", "„spring equinox“"])
    expect(await idsOf(query)).toEqual([title, text]);
  expect(await idsOf('equinox -"spring equinox"')).toHaveLength(5);
  expect(await idsOf('"spring equinox')).toHaveLength(7);
});

test("an operator or an exclusion counts after any number of words", async () => {
  const text = Array.from({ length: 40 }, (_, index) => `pasted${index}`).join(" ");
  const [plain] = await add({ text }, { text, ownTags: ["keep"] }, { text: `${text} heirloom` });
  expect(await idsOf(`${text} -tag:keep -heirloom`)).toEqual([plain]);
});

test("the end of the longest note is found", async () => {
  const words = Array.from({ length: 2200 }, (_, index) => `mark${index}`).join(" ");
  const [id] = await add({ note: `${words.slice(0, 19_980)} final highlight` });
  expect(await idsOf('"final highlight"')).toEqual([id]);
});

test("a phrase of frequent words is found at the end of a book, with its snippet", async () => {
  const filler = "be to not or ".repeat(20_000);
  const [id] = await add({ text: `${filler}Said: To bé, or not to be.` }, { text: filler });
  const found = await search('"to be or not to be"');
  expect(found.map((item) => [item.id, marked(item).slice(-28)])).toEqual([[id, "Said: [To bé, or not to be]."]]);
});

test("a phrase in Japanese matches within a sentence or a title", async () => {
  const ids = await add(
    { ownTitle: "あの東京タワーへ" },
    { text: "あの東京タワーへ" },
    { text: "東京と京タとタワーと" },
  );
  expect(await idsOf('"東京タワー"')).toEqual(ids.slice(0, 2));
  expect(matchesIn("あの東京タワーへ", '"東京タワー"')).toEqual([{ start: 2, end: 7 }]);
});

test("only what the query asks for is marked", () => {
  const text = "Tides and a tide table; a table of brass, site example";
  const ranges = matchesIn(text, '"tide table" -brass site:example tag:of', "en");
  expect(ranges.map(({ start, end }) => text.slice(start, end))).toEqual(["tide table"]);
});

test("a minus leaves out a word in all its forms, but not longer words", async () => {
  const [, longer, other] = await add(
    { text: "sextant cases" },
    { text: "sextant casement" },
    { text: "sextant well-made" },
  );
  expect(await idsOf("sextant -case")).toEqual([other, longer]);
  expect(await idsOf("sextant well-made")).toEqual([other]);
  expect(await idsOf("sextant --made - ")).toEqual([other]);
  expect(await idsOf("-case -well-made", { ids: [longer, other] })).toEqual([longer]);
});

test("site: takes a host with all under it, and any of several", async () => {
  const hosts = ["ships.example", "www.ships.example", "airships.example", "boats.example", undefined];
  const [bare, www, air, boats, none] = await add(...hosts.map((host) => ({ host, note: "keel" })));
  expect(await idsOf("site:ships.example")).toEqual([www, bare]);
  expect(await idsOf("keel site:https://www.ships.example/a site:boats.example")).toEqual([boats, www, bare]);
  expect(await idsOf("keel -site:ships.example")).toEqual([none, boats, air]);
  expect(await idsOf("site:%.example")).toEqual([]);
});

test("tag: narrows as the filter does, and beside it", async () => {
  const [both, one, none] = await add(
    ...[["deep sea", "fish"], ["fish"], []].map((ownTags) => ({ ownTags, note: "gill" })),
  );
  expect(await idsOf("tag:fish")).toEqual([one, both]);
  expect(await idsOf('gill tag:"deep sea"', { tag: "fish" })).toEqual([both]);
  expect(await idsOf("gill -tag:fish")).toEqual([none]);
});

test("after: includes its day and before: does not", async () => {
  const times = ["2019-12-31T23:59:59Z", "2020-01-01T00:00:00Z", "2020-03-05T12:00:00Z"];
  const [old, first, march] = await add(...times.map((time) => ({ createdAt: new Date(time), note: "almanac" })));
  expect(await idsOf("almanac before:2020-01-01")).toEqual([old]);
  expect(await idsOf("almanac after:2020")).toEqual([march, first]);
  expect(await idsOf("after:2020-03 before:2020/3/6")).toEqual([march]);
});

test("what is no operator is searched for as words", async () => {
  const ids = await add({ text: "before: 2021-02-30 and after:dinner" });
  for (const query of ["before:2021-02-30", "after:dinner", "before: dinner"]) expect(await idsOf(query)).toEqual(ids);
});

test.each([
  ["chronometre", "chronometers"],
  ["tall CHRONOMETRS", "tall chronometers"],
  ["belfrry tag:tower -bat", "belfry tag:tower -bat"],
  ["bekfry chornometers", "belfry chronometers"],
  ["маякк", "маяк"],
])("%s has near matches, marked with %s", async (query, nearQuery) => {
  const ids = await add({ text: "The chronometers of a tall belfry, маяк", ownTags: ["tower"] });
  expect(await pageOf(query, { ids })).toMatchObject({ nearQuery, items: [{ id: ids[0] }] });
});

test.each([
  ["wifi", { text: "The Wi-Fi password" }, '"wi fi"'],
  ["vuejs", { ownTitle: "Learning Vue.js" }, '"vue js"'],
  ["fresh sourdough", { text: "Fresh sour dough" }, 'fresh "sour dough"'],
])("%s has a near match where it is written apart", async (query, item, nearQuery) => {
  const apart = Array.from({ length: 30 }, () => ({ text: "fresh dough is sour, fi and wi, js and vue" }));
  const ids = await add(...apart, item, ...apart);
  expect(await pageOf(query, { ids })).toMatchObject({ nearQuery, items: [{ id: ids[30] }] });
  expect((await pageOf(query, { ids: ids.slice(0, 30) })).nearQuery).not.toBe(nearQuery);
});

test("there are no near matches beside exact ones, nor for quoted words, short words or numbers", async () => {
  const [, exact] = await add({ text: "gannet cod 12345" }, { text: "garnet" });
  expect(await pageOf("garnet")).toMatchObject({ nearQuery: null, items: [{ id: exact }] });
  for (const query of ['"gannit"', "cud", "12346", "gannit -cod"])
    expect(await pageOf(query)).toMatchObject({ nearQuery: null, items: [] });
});

test("near matches page to their end, and draw on no other owner's words", async () => {
  const hers = await add(...Array.from({ length: 230 }, () => ({ owner: "ada", note: "marlinspike" })));
  await add(...Array.from({ length: 110 }, () => ({ owner: "bo", note: "rope" })), {
    owner: "cy",
    note: "marlinspice",
  });
  expect((await allIdsOf("marlinspize", { owner: "ada" })).sort()).toEqual(hers.toSorted());
  expect(await pageOf("marlinspize", { owner: "bo" })).toMatchObject({ items: [], nextCursor: null, nearQuery: null });
  expect((await pageOf("marlinspize", { owner: "cy" })).nearQuery).toBe("marlinspice");
});

const PIECES = [
  ...`' " “ \\ - -- : :* & | ! ( ) <-> % _ { } , . + ++ # [ ] ^ $ site: tag: before: after: 2020 0000-00 xn--a https:// %ff`.split(
    " ",
  ),
  ...[
    "\0",
    " ",
    " ",
    "\u0301",
    "\ud83d",
    "\u00ad",
    "\u200c",
    "😀",
    "´",
    "ﷺ",
    "㈱",
    "ͺ",
    "ﾞ",
    "می ",
    "東",
    "𠮷",
    "c",
    "NULL",
    "words",
  ],
];
const anyText = fc
  .array(fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...PIECES) }, fc.string({ unit: "binary", maxLength: 4 })), {
    maxLength: 14,
  })
  .map((pieces) => pieces.join(""));

test("any text is a valid query, and can be indexed in any language", { timeout: 180_000 }, async () => {
  const long = [
    "x".repeat(5000),
    `"${"a b ".repeat(900)}"`,
    Array.from({ length: 99 }, (_, n) => `word${n}s`).join(" "),
  ];
  await fc.assert(
    fc.asyncProperty(anyText, fc.constantFrom(...LANGUAGES), async (typed, language) => {
      const text = typed.replaceAll("\0", "").toWellFormed();
      const ids = await add({ text: `${"- ".repeat(10_001)}${text}`, ownTitle: text, language });
      await expect(search(typed, { ids })).resolves.toBeInstanceOf(Array);
      const edges = matchesIn(text, typed, language).flatMap(({ start, end }) => [start, end]);
      expect(edges).toEqual(edges.toSorted((a, b) => a - b));
    }),
    { numRuns: 150, examples: [...long, "abcdefghijklmnopqrstuvwx ".repeat(2)].map((text) => [text, "en"]) },
  );
});
