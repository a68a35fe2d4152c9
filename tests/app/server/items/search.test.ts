import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { add, allIdsOf, idsOf, marked, matchesIn, search, useLibrary } from "./searchable.js";

await useLibrary();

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
  ["Die Hafen\u00admeisterei", "Hafenmeisterei"],
  ["Leuchtturmwärter", "leucht\u00adturm\u2060wärter"],
  ["\u200fwater\u200bproof\ufeffing", "waterproofing"],
  ["north\u200bwesterly", "westerly"],
  ["葛\u{e0100}飾\u200b区", "葛飾区"],
  ["يك كيلو", "یک کیلو"],
  ["زندگی کوچک", "زندگي كوچك"],
  ["سال ۱۴۰۲", "1402"],
  ["عام 1987", "١٩٨٧"],
  ["خانۀ", "خانه"],
])("%s is found by %s, and marked", async (text, query) => {
  const [id] = await add({ text });
  expect(await idsOf(query)).toEqual([id]);
  expect(matchesIn(text, query)).not.toEqual([]);
});

test.each([
  ["می", "نویسم"],
  ["درخت", "ها"],
])("Persian %s and %s are found with a non-joiner, a space or nothing between them", async (...parts) => {
  const spellings = ["\u200c", " ", ""].map((joint) => parts.join(joint));
  const ids = await add(...spellings.map((text) => ({ text, language: "fa" })));
  for (const query of spellings) expect((await idsOf(query)).sort()).toEqual(ids.toSorted());
});

test.each([
  ["en", "barometer", "barometers"],
  ["en", "ferries", "ferry"],
  ["en", "skipped", "skipping"],
  ["en", "geese", "goose"],
  ["en", "swim", "swam"],
  ["en", "quiz", "quizzes"],
  ["en", "DVD", "DVDs"],
  ["de", "Foto", "Fotos"],
  ["de", "Lehrerin", "Lehrerinnen"],
  ["pt", "viagem", "viagens"],
  ["de", "Baum", "Bäume"],
  ["fr", "chevaux", "cheval"],
  ["es", "canción", "canciones"],
  ["nb", "båten", "båter"],
  ["ru", "красная", "красный"],
  ["tr", "kitap", "kitaplar"],
  ["fa", "پرنده", "پرنده\u200cها"],
])("in %s, %s is found by %s, and marked", async (language, word, query) => {
  const [id] = await add({ text: `1 ${word} 2`, language });
  expect((await search(query)).map((item) => [item.id, marked(item)])).toEqual([[id, `1 [${word}] 2`]]);
  expect(await idsOf(`"${query}"`)).toEqual([]);
});

test("an item follows the rules of its own language only", async () => {
  const [, french] = await add({ text: "jam", language: "en" }, { text: "jamer", language: "fr" });
  expect(await idsOf("jamez")).toEqual([french]);
  await add({ text: "new category", language: "en" });
  expect([await idsOf("news"), await idsOf("cats")]).toEqual([[], []]);
});

test("a title outranks a text for another form of its word too", async () => {
  const ids = await add({ ownTitle: "Otter" }, { text: "otters" });
  expect(await idsOf("otters")).toEqual(ids);
});

test("C, C#, C++ and .NET are different words", async () => {
  const titles = [
    "Vitamin C",
    "C# 12",
    "C++20 (and g++)",
    "F♯",
    "On .NET",
    "ASP.NET Core",
    "A net",
    "example.net",
    "Notepad++",
  ];
  await add(...titles.map((ownTitle) => ({ ownTitle, ownTags: ["code"] })));
  const found = async (q) => (await search(q, { tag: "code" })).map(({ title }) => title).sort();
  expect(await Promise.all(["c", "c#", "C++", "f#", ".net", "asp.net", "notepad"].map(found))).toEqual([
    ["Vitamin C"],
    ["C# 12"],
    ["C++20 (and g++)"],
    ["F♯"],
    ["ASP.NET Core", "On .NET"],
    ["ASP.NET Core"],
    ["Notepad++"],
  ]);
  expect(await found("net")).toHaveLength(4);
});

test("a host with accents is found however it is written", async () => {
  const host = new URL("https://mühlenweg.example").hostname;
  const ids = await add({ url: `https://${host}/`, host });
  for (const query of ["mühlenweg", "muhlenweg.example", host, "site:MÜHLENWEG.example"])
    expect(await idsOf(query)).toEqual(ids);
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
  const seen = await allIdsOf("lichen");
  expect(seen[0]).toBe(titled);
  expect(seen.toSorted()).toEqual([titled, ...others].sort());
});
