import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { firstStepOfLink } from "../../../app/items/first-step.js";
import { listItems } from "../../../app/items/read.js";
import { preparePublishing } from "../../../db/content/drafts.js";
import { addContents } from "../../../db/content/sources.js";
import { connect, database, disconnect, migrate, startItems } from "../../../trigger/index.js";
import { createTestDatabase } from "../../support/database.js";

const { url, drop } = await createTestDatabase();
beforeAll(() => {
  connect({ databaseUrl: url, engine: null });
  return migrate();
});
afterAll(() => disconnect().then(drop));

async function add(...contents) {
  const rows = contents.map((content) => ({ itemId: randomUUID(), sourceKey: randomUUID(), ownTags: [], ...content }));
  const step = firstStepOfLink("https://a.example/");
  await startItems(
    rows.map(({ itemId }) => ({ id: itemId, step })),
    {
      write: async (tx) =>
        addContents(
          tx,
          rows.map(({ text, ...row }) => row),
        ),
    },
  );
  for (const { itemId, text } of rows) {
    if (text) await database().transaction(preparePublishing(itemId, { facts: {}, text }));
  }
  return rows.map(({ itemId }) => itemId);
}

const search = async (q, rest = {}) => (await listItems({ q, limit: 50, ...rest })).items;
const idsOf = async (q, rest?) => (await search(q, rest)).map(({ id }) => id);
const marked = ({ snippet }) => snippet.map(({ text, match }) => (match ? `[${text}]` : text)).join("");

test.each([
  ["Crème brûlée", "CREME brulee"],
  ["cafe\u0301teria", "caféteria"],
  ["Die Straße nach Łódź", "strasse lodz"],
  ["ΟΔΟΣ προς το Άγιο", "οδος αγιο"],
  ["İstanbul", "istanbul"],
  ["an eﬃcient ﬂywheel", "efficient flywheel"],
  ["photosynthesis", "photosyn"],
  ["don't over-engineer v2.5", "over engineer v2.5"],
  ["灯台の管理人は毎朝天気を記録した", "天気"],
  ["東京タワーのｶﾞｲﾄﾞ", "ガイド"],
  ["我喜欢猫", "猫"],
  ["使用Kubernetes部署", "kubernetes 部署"],
  ["서울에서 만나요", "서울"],
  ["ภาษาไทยง่าย", "ไทย"],
  ["الْمَكْتَبَة", "المكتبة"],
  ["हिन्दी भाषा", "हिन्दी"],
])("%s is found by %s", async (text, query) => {
  const [id] = await add({ text });
  expect(await idsOf(query)).toEqual([id]);
});

test("an item must have every word, in its title, tags, link or text", async () => {
  const [both] = await add(
    { ownTitle: "Walrus", ownTags: ["arctic"], url: "https://user:hunter2@zoo.example/tusk%C3%A9d", text: "blubber" },
    { ownTitle: "Walrus" },
  );
  expect(await idsOf("walrus arctic tusked blubber zoo.example")).toEqual([both]);
  expect(await idsOf("https://zoo.example/tusk%C3%A9d")).toEqual([both]);
  expect(await idsOf("hunter2")).toEqual([]);
});

test("a title outranks a tag, a tag the text, many mentions one, and a word its continuations", async () => {
  const ids = await add(
    { ownTitle: "Heron" },
    { ownTags: ["heron"] },
    { text: "heron heron heron" },
    { text: "heron" },
    { text: "heronry" },
  );
  expect(await idsOf("heron")).toEqual(ids);
});

test.each(["'", "\\", "a:*&|!()", "%_", "<->", "\u0301", "\ud83d", "😀", "x".repeat(5000), "' | 'heron", "´ ﷺ ㈱ ͺ"])(
  "%j is a valid query",
  async (query) => {
    await add({ text: query.toWellFormed() });
    await expect(search(query)).resolves.toBeInstanceOf(Array);
  },
);

test("a snippet marks the matches as the text spells them, and stays text", async () => {
  await add({
    text: `${"Filler words here. ".repeat(20)}The <b>Œuvre</b> of the œuvres.${" More follows.".repeat(30)}`,
  });
  expect(marked((await search("oeuvre"))[0])).toMatch(/^…\w.* The <b>\[Œuvre\]<\/b> of the \[œuvres\]\. More.*…$/);
  await add({ text: "これは図書館の本です" });
  expect(marked((await search("図書館"))[0])).toBe("これは[図書館]の本です");
});

test("the last word of a book with a huge vocabulary is found, with its snippet", async () => {
  const words = Array.from({ length: 120_000 }, (_, n) => `w${n.toString(36)}q`);
  const [id] = await add({ text: `${words.join(" ")} finis` });
  expect((await search("finis")).map((item) => [item.id, marked(item).slice(-7)])).toEqual([[id, "[finis]"]]);
});

test("a text of nothing but different words is stored, and found by its opening", async () => {
  const [id] = await add({ text: `incipit ${Array.from({ length: 60_000 }, () => randomUUID()).join(" ")}` });
  expect(await idsOf("incipit")).toEqual([id]);
});

test("paging reaches every one of many matches, and an old title match comes first", async () => {
  const [titled] = await add({ ownTitle: "Lichen" });
  const others = await add(...Array.from({ length: 620 }, () => ({ note: "lichen" })));
  const seen = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page = await listItems({ q: "lichen", limit: 200, cursor });
    seen.push(...page.items.map(({ id }) => id));
    cursor = page.nextCursor;
  }
  expect(seen[0]).toBe(titled);
  expect(seen.toSorted()).toEqual([titled, ...others].sort());
});
