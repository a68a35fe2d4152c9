import { beforeAll, describe, expect, test } from "vitest";
import { readMatches, readReader } from "../../../../app/server/items/reading.js";
import { putInTrash } from "../../../../db/content/trash.js";
import { database } from "../../../../trigger/index.js";
import { add, idsOf, marked, matchesIn, pageOf, search, useLibrary } from "./searchable.js";

await useLibrary();

describe("when no item has all the words", () => {
  let ids: string[];
  beforeAll(async () => {
    const texts = [
      "The foghorn at Skerryvore was driven by compressed air until 1963, for 7,45 a day.",
      "A steam launch in the harbour",
      "The foghorn of the harbour",
      ...Array.from({ length: 8 }, () => "Boats in the harbour"),
    ];
    ids = await add(...texts.map((text) => ({ text })));
  });

  test.each([
    ["skerryvore foghorn zeppelin", "skerryvore foghorn", ["zeppelin"]],
    ["steam skerryvore foghorn", "skerryvore foghorn", ["steam"]],
    ["harbour boats Skerryvore", "Skerryvore", ["harbour", "boats"]],
    ["in a of skerryvore", "a skerryvore", ["in", "of"]],
    ["skeryvore foghorn zeppelin", "skerryvore foghorn", ["zeppelin"]],
    ["skerryvore 7,99", "skerryvore", ["7,99"]],
    ['"compressed air" steam', '"compressed air"', ["steam"]],
    ["foghorn steam -harbour after:2001", "foghorn -harbour after:2001", ["steam"]],
  ])("%s is answered as %s", async (query, nearQuery, leftOut) => {
    expect(await pageOf(query, { ids })).toMatchObject({ nearQuery, leftOut, items: [{ id: ids[0] }] });
  });

  test.each(["the zeppelin", "zeppelin gondola", '"steam foghorn" skerryvore', "skerryvore steam tag:none"])(
    "%s finds nothing",
    async (query) => {
      expect(await pageOf(query, { ids })).toMatchObject({ items: [], nearQuery: null, leftOut: [] });
    },
  );

  test("every page says what was left out, and no other owner's words count", async () => {
    await add({ owner: "ada", note: "capstan" }, { owner: "ada", note: "capstan" }, { owner: "bo", note: "pawl rust" });
    const asked = { owner: "ada", limit: 1 };
    const first = await pageOf("capstan pawl rust", asked);
    const guess = { nearQuery: "capstan", leftOut: ["pawl", "rust"], items: { length: 1 } };
    expect([first, await pageOf("capstan pawl rust", { ...asked, cursor: first.nextCursor })]).toMatchObject([
      guess,
      guess,
    ]);
  });
});

test.each([
  ["en", "receipt", "reciepts", "receipts"],
  ["en", "battery", "batteires", "batteries"],
  ["en", "child", "chidlren", "children"],
  ["en", "boat", "baots", "boats"],
  ["en", "chairs", "chiar", "chair"],
  ["de", "Rechnung", "rechnugnen", "rechnungen"],
])("in %s, %s is a near match for %s", async (language, text, query, nearQuery) => {
  const ids = await add({ text, language });
  expect(await pageOf(query, { ids })).toMatchObject({ nearQuery, items: [{ id: ids[0] }] });
});

test.each([
  ["7,45", "Total 7,45 EUR", "Leaves at 7:45", "7 tins, 7 lids, 82,45 EUR or 45 USD"],
  ["€1.250,00", "Rent 1.250,00", "Rent 1,250.00", "1 room, 250 sq ft, 00 250"],
  ["03/04/2024", "Due 03/04/2024", "Due 03.04.2024", "Due 04/03/2024 or 04/03/2024"],
  ["due 3 May 2024", "Due on 3 May 2024", "Due on 3. May 2024", "Due 3 June 2024, due 3 July, or 9 May 2024"],
  ["3. März 2024", "Am 3. März 2024", "Am 3 März 2024", "3 Tage im März 2024, 3 im März"],
  ["3 de mayo", "El 3 de mayo", "El 3, de mayo", "3 días de mayo, 3 de junio, mayo"],
])("%s ranks %s first", async (query, asWritten, inRow, apart) => {
  const ids = await add({ text: asWritten }, { text: inRow }, { ownTitle: apart });
  expect(await idsOf(query, { ids })).toEqual(ids);
});

test("an operator may have a space after its colon", async () => {
  const [wanted] = await add(
    { host: "yard.example", ownTags: ["dry dock", "hull"], note: "rivet", createdAt: new Date("2011-05-05") },
    { note: "rivet" },
  );
  const operators = ["site: yard.example", "Tag:  hull", 'tag: "dry dock"', "before: 2012", "-after: 2012-01"];
  for (const operator of operators) expect(await idsOf(`rivet ${operator}`), operator).toEqual([wanted]);
  expect(await idsOf("site: yard.example")).toEqual([wanted]);
});

test("a title that only looks as if it had an operator is found", async () => {
  const [id] = await add({ ownTitle: "Building site: helmets" });
  expect(await pageOf("Building site: helmets")).toMatchObject({ nearQuery: "Building site helmets", items: [{ id }] });
});

test("a match that is only in the trash is mentioned, to its owner alone", async () => {
  const [trashed] = await add({ note: "brass astrolabe", host: "attic.example" }, { note: "brass bell" });
  await putInTrash(database(), [trashed]);
  const mentions = async (q, rest?) => (await pageOf(q, rest)).matchesTrash;
  for (const query of ["astrolabe", "astrolabbe", "brass astrolabe", "site:attic.example"])
    expect([await mentions(query), await mentions(query, { owner: "bo" })], query).toEqual([true, false]);
  expect([await mentions("brass"), await mentions("orrery"), await mentions("astrolabe", { trash: true })]).toEqual([
    false,
    false,
    false,
  ]);
});

describe.each([
  ["a short text", 10],
  ["a book", 1500],
])("in %s", (_, times) => {
  const filler = "Boats in the inner basin pay a fee to Moorings Inc. in advance.\n\n".repeat(times);
  const text = ["A ferry.", "Salvage is rare indeed.", "A ferry's salvage in a storm lapses.", ""].join(filler);

  test.each([
    ["salvage in a storm", "lapses"],
    ["storms ferries salvage", "lapses"],
    ["boats basin rare", "indeed"],
  ])("%s shows and opens at the best passage", async (query, shown) => {
    const ids = await add({ text });
    expect(marked((await search(query, { ids }))[0])).toContain(shown);
    const { matches, best } = await readMatches(ids[0], query);
    expect(text.slice(matches[best].start, matches[best].start + 180)).toContain(shown);
    const { html, marked: inReader } = await readReader(ids[0], query);
    const fromMark = html.slice(html.indexOf(`<mark data-match="${inReader.best}">`));
    expect(fromMark.replace(/<.*?>/g, "").slice(0, 180)).toContain(shown);
  });
});

test("a passage beyond the first thousand matches is among those given", async () => {
  const text = `${"Gulls over the sea. ".repeat(3000)}A skua among gulls.${" Gulls again.".repeat(3000)}`;
  const { matches, best, hasMore } = await readMatches((await add({ text }))[0], "gulls skua");
  expect([matches.length, hasMore]).toEqual([1000, true]);
  expect(text.slice(matches[best].start, matches[best + 1].end)).toContain("skua");
});

test("a whole word is shown before the beginning of another", async () => {
  const ids = await add({ text: `A category. ${"Filler. ".repeat(50)}Two cats.` });
  expect(marked((await search("cat", { ids }))[0])).toMatch(/^….*Two \[cats\]\.$/);
});

test("stop words are marked only where they stand as typed, unless there are no other words", () => {
  const text = "Let us open in the US, as the US Open is in Inc";
  const marks = (q) => matchesIn(text, q).map(({ start, end }) => text.slice(start, end));
  expect([marks("the us open"), marks("in")]).toEqual([
    ["open", "the US Open"],
    ["in", "in", "Inc"],
  ]);
});
