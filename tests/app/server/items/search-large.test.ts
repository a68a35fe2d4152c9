import { sql } from "drizzle-orm";
import { beforeAll, expect, test } from "vitest";
import { inThread } from "../../../../app/server/in-thread.js";
import { listItems } from "../../../../app/server/items/read.js";
import { turnsOf } from "../../../../app/server/items/search-turns.js";
import { reindexBatch } from "../../../../db/content/reindex.js";
import { planSearch } from "../../../../db/content/search-plan.js";
import { parseQuery } from "../../../../db/content/search-query.js";
import { database } from "../../../../trigger/index.js";
import { latch } from "../../../support/site.js";
import { add, allIdsOf, idsOf, pageOf, useLibrary } from "./searchable.js";

await useLibrary();

const nextBatch = () => reindexBatch(database(), (...text) => inThread("indexText", ...text));

const dateOf = (n) => (n % 3 ? `${2000 + (n % 7)}-01-01` : null);
let titled: string, rare: string, others: string[];
beforeAll(async () => {
  // The sample is of the lowest ids, and a title in it would weigh as much as two words of a note.
  [titled, rare] = await add({ itemId: "z", ownTitle: "Moss" }, { note: "green moss on a sundial, 7,45" });
  others = await add(...Array.from({ length: 1500 }, (_, n) => ({ note: "moss, green, 45 or 7", ownDate: dateOf(n) })));
  await database().execute(sql`analyze intake.contents`);
}, 120_000);

test("the index is asked only for a query's rare words", async () => {
  const lookedUp = async (q) =>
    (await planSearch(database(), parseQuery(q).words, undefined)).lookedUp.map(({ term }) => term);
  expect([await lookedUp("moss gr"), await lookedUp("moss sundial gr")]).toEqual([[], ["sundial"]]);
  expect(await idsOf("moss sundial gr")).toEqual([rare]);
});

test("a common word gives an old title first, and then every match once", async () => {
  const seen = await allIdsOf("moss");
  expect(seen[0]).toBe(titled);
  expect(seen.toSorted()).toEqual([titled, rare, ...others].sort());
});

test("a word is found within any tag, however it is spelt and however many the item has", async () => {
  const tags = ["Straße Nord", "🌿", "F# 東京"];
  const many = Array.from({ length: 150 }, (_, n) => `${n}`.padEnd(40, "x"));
  const [wanted] = await add(
    { ownTags: [...many, ...tags], note: "fern" },
    ...Array.from({ length: 100 }, () => ({ ownTags: tags })),
  );
  for (const tag of ["STRASSE NORD", "🌿", "f# 東京"]) expect(await idsOf("fern", { tag }), tag).toEqual([wanted]);
});

test.each(["moss", "7,45"])("%s sorted by date gives every match once, in that order", async (query) => {
  const newestFirst = others.map((id, n) => ({ id, date: dateOf(n) ?? "" })).reverse();
  const inOrder = newestFirst.sort((a, b) => b.date.localeCompare(a.date)).map(({ id }) => id);
  expect((await allIdsOf(query, { sort: "date" })).filter((id) => id !== titled)).toEqual([...inOrder, rare]);
});

test("a rare phrase of common words is found, however old", async () => {
  expect(await pageOf('"green moss"')).toMatchObject({ items: [{ id: rare }], nextCursor: null });
});

test("an amount of common numbers gives its old item first, and then every other match once", async () => {
  const [first, ...rest] = await allIdsOf("7,45");
  expect([first, rest.sort()]).toEqual([rare, others.toSorted()]);
});

test.each([
  ["green sundial zeppelin", "green sundial"],
  ["green zeppelin moss", "green moss"],
])("%s keeps the old item's rare word, or else the common ones", async (query, nearQuery) => {
  expect(await pageOf(query)).toMatchObject({ nearQuery, leftOut: ["zeppelin"] });
});

test.each(["1", "9_250_0", "0_1_0", "0_250_0_1", "x"])("the cursor %s is refused", async (cursor) => {
  await expect(pageOf("moss", { cursor })).rejects.toMatchObject({ code: "bad_cursor" });
});

test("searches that wait hold no connection, and abandoned ones never reach the database", async () => {
  const [busy, gaveUp] = [latch(), new AbortController()];
  const running = [1, 2].map(() => turnsOf(undefined)(() => busy.released));
  const abandoned = Array.from({ length: 20 }, () =>
    listItems({ q: "moss", limit: 50 }, gaveUp.signal).catch(({ code }) => code),
  );
  const wanted = idsOf("sundial");
  await add({ note: "saved meanwhile" });
  gaveUp.abort();
  busy.release();
  await Promise.all(running);
  expect(new Set(await Promise.all(abandoned))).toEqual(new Set(["abandoned"]));
  expect(await wanted).toEqual([rare]);
});

test("items with an earlier version's terms stay findable, and are indexed again in batches", async () => {
  const text = "Records in C# كيلو";
  const ids = await add(...Array.from({ length: 30 }, () => ({ text })));
  await database().execute(sql`
    update intake.contents set terms_version = 0, label_terms = '', text_words = '', text_terms = 'records:1 in:1 c:1 كيلو:1'
    where item_id in ${ids}`);
  const counts = (...queries) => Promise.all(queries.map(async (q) => (await idsOf(q)).length));
  expect(await counts("records", "c#", "كيلو", '"records in"', "recorded")).toEqual([30, 30, 30, 30, 0]);

  expect(await nextBatch()).toBe(25);
  expect(await counts("records", "c#", "كيلو", '"records in"', "recorded")).toEqual([30, 30, 30, 30, 25]);
  expect([await nextBatch(), await nextBatch()]).toEqual([5, 0]);
  expect(await counts("c", "کیلو", '"in records"', "recorded")).toEqual([0, 30, 0, 30]);
});

test("a long text with an earlier version's terms is indexed again too", async () => {
  const ids = await add({ text: `${"The tide came in. ".repeat(20_000)}A cormorant dived.` });
  await database().execute(sql`
    update intake.contents set terms_version = 0, text_words = '', text_terms = '' where item_id in ${ids}`);
  expect(await nextBatch()).toBe(1);
  expect(await idsOf('"cormorant dived"')).toEqual(ids);
});

// This comes last, because its items would make the words above less common.
test("a tag lists its items newest first, page after page, within the owner and any other tag", async () => {
  const labels = (n) => ({ owner: n % 2 ? "ada" : "bo", ownTags: n % 3 ? ["Attic"] : ["attic", "letters"] });
  const tagged = await add(...Array.from({ length: 450 }, (_, n) => labels(n)));
  await add({ ownTags: ["letters"] }, { ownTags: ["cellar"] });
  const newestFirst = (isWanted) => tagged.filter((_, n) => isWanted(n)).reverse();

  expect(await allIdsOf("", { tag: " ATTIC" })).toEqual(tagged.toReversed());
  expect(await allIdsOf("tag:attic", { owner: "ada" })).toEqual(newestFirst((n) => n % 2));
  expect(await allIdsOf("tag:letters", { tag: "attic" })).toEqual(newestFirst((n) => n % 3 === 0));
  expect(await allIdsOf("-tag:letters", { tag: "attic" })).toEqual(newestFirst((n) => n % 3));
});
