import fc from "fast-check";
import { expect, test } from "vitest";
import { enrich } from "../../../../trigger/extract/text/enrich.js";
import { splitSentences } from "../../../../trigger/extract/text/sentences.js";
import { chooseTags } from "../../../../trigger/extract/text/tags.js";

/** `library` has the tags that other items have, and whether each is the user's own. */
async function run(text, more = {}, library = {}) {
  const { candidates, ...rest } = await enrich(
    { title: null, text, ...more },
    { signal: new AbortController().signal },
  );
  const known = Object.entries(library).map(([name, isOwn]) => ({ asked: name.toLowerCase(), name, isOwn }));
  return { ...rest, tags: chooseTags(candidates, known) };
}

const ARTICLE = `Share this
Beekeepers in the valley move their hives to the pear orchards in April. It is often raining then.
The pear orchards need the bees, and each hive gives pale honey in return. Nobody minds the early start.`;
const GERMAN = "Die Imker im Tal bringen ihre Bienen im April zu den Obstgärten, wenn die Birnbäume blühen.";

test("an article gets its language, its subjects as tags, and its main sentences as a summary", async () => {
  const { language, tags, summary } = await run(ARTICLE, { title: "Honey from the valley" });
  expect(language).toBe("en");
  expect(tags.slice(0, 4).sort()).toEqual(["hives", "honey", "pear orchards", "valley"]);
  expect(tags).not.toContain("orchards");
  expect(summary).toBe(
    "Beekeepers in the valley move their hives to the pear orchards in April. The pear orchards need the bees, and each hive gives pale honey in return.",
  );
});

test.each([
  ["return", "The parser must return a tree. Then return the token, and return early."],
  ["time", "This time the parser took less time, and the next time it took more time."],
  ["people", "People like the parser. Some people do not, but people are people."],
  ["tuesday", "On Tuesday the parser ran. It ran again on Tuesday, as on every Tuesday."],
  ["reportedly", "The parser reportedly ran. It reportedly stopped, and reportedly ran again."],
  ["created", "They created a parser, and created a token, and created a tree."],
  ["archive", "The archive holds a parser. The archive is old, like all archives."],
  ["favorite", "A favorite parser is a favorite for life, like other favorites."],
])("a text full of %j is not tagged so, although the library has that tag", async (word, text) => {
  const { tags } = await run(text, { declaredLanguage: "en" }, { [word]: true });
  expect(tags).toContain("parser");
  expect(tags).not.toContain(word);
});

test("a vague word can be half of a subject, and a place keeps its whole name", async () => {
  const { tags } = await run("Time travel began in New York. Nobody in New York's labs believes in time travel.");
  expect(tags).toEqual(expect.arrayContaining(["time travel", "new york"]));
});

test("the library's tags are preferred and keep their spelling, but none is given that the text lacks", async () => {
  const title = "Honey from the valley";
  const { tags } = await run(ARTICLE, { title }, { Bee: true, Hive: true, "pear-orchard": false, Sailing: true });
  expect(tags.slice(0, 1)).toEqual(["Hive"]);
  expect(tags).toEqual(expect.arrayContaining(["Bee", "pear-orchard"]));
  expect(tags.filter((tag) => /^(bees|hives|pear orchards|Sailing)$/.test(tag))).toEqual([]);
});

test.each(["pdf", "txt", "md", "html", "docx"])("a file's ending, %s, is no part of a tag", async (ending) => {
  expect((await run("", { title: `agreement.${ending}` })).tags).toEqual(["agreement"]);
});

test.each([
  ["ja", "天気", "灯台の管理人は毎朝天気を記録していました。天気の記録は今も残っています。"],
  ["zh", "人工智能", "人工智能正在改变医疗行业。医生使用人工智能分析医学影像。"],
  ["ko", "날씨", "등대지기는 매일 아침 날씨를 기록했다. 날씨가 나쁜 날에도 기록은 계속되었다."],
  ["ar", "الطقس", "كان حارس المنارة يسجل الطقس كل صباح. وكان الطقس يتغير بسرعة في الشتاء."],
  ["fr", "abeille", "L’abeille visite les vergers au printemps. Sans l'abeille, il n'y aurait pas de poires."],
  ["de", "bienen", GERMAN],
])("a text in %s is tagged %s", async (language, tag, text) => {
  expect(await run(text)).toEqual({ language, tags: expect.arrayContaining([tag]), summary: text });
});

test.each([
  ["the text outweighs a template's declaration", GERMAN, "en-US", "de"],
  ["a few words go by the declaration", "Hallo", "DE_at", "de"],
  ["a three-letter code is shortened", "", "fra", "fr"],
  ["a few words alone are not guessed at", "Hallo", null, null],
  ["a nonsensical declaration is ignored", "", "{{lang}}", null],
  ["an unassigned code is ignored", "", "xx", null],
  [
    "a declaration settles between close relatives",
    "Para peternak lebah memindahkan sarang mereka ke kebun pada bulan April.",
    "id",
    "id",
  ],
  ["an abstract in another language is outvoted", `${ARTICLE}\n${`${GERMAN} `.repeat(30)}`, null, "de"],
])("%s", async (_, text, declaredLanguage, wanted) => {
  expect((await run(text, { declaredLanguage })).language).toBe(wanted);
});

test("a title alone gives tags, and nothing gives nothing", async () => {
  expect(await run("", { title: "Brass lamp" })).toEqual({ language: null, tags: ["brass", "lamp"], summary: null });
  expect(await run("", { title: "IMG_2034.jpg" })).toEqual({ language: null, tags: [], summary: null });
});

test("a 20 MB text is judged by more than its opening", async () => {
  const { tags } = await run(ARTICLE.repeat(50) + "The lighthouse stands on the cliff. ".repeat(550_000));
  expect(tags).toContain("cliff");
});

test("sentences survive wrapped lines and abbreviations", () => {
  expect(
    splitSentences("Notes\n\nDr. Bee of the U.S. Navy kept\nhives. They thrived!\n「晴れ。」と書いた。次の日"),
  ).toEqual(["Notes", "Dr. Bee of the U.S. Navy kept hives.", "They thrived!", "「晴れ。」と書いた。", "次の日"]);
});

test("any text gives short, well-formed results", async () => {
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: "grapheme", size: "large" }), fc.string(), async (text, declaredLanguage) => {
      const { tags, summary } = await run(`${text} ${text}.`, { declaredLanguage });
      expect(tags.length).toBeLessThanOrEqual(6);
      expect(summary?.length ?? 0).toBeLessThanOrEqual(400);
      expect([...tags, summary].join().isWellFormed()).toBe(true);
    }),
  );
});

test.each([
  [
    ARTICLE,
    ["Pear-Orchard", "hive", "cars", "ear", "later", "Archive", "move their hives"],
    ["Pear-Orchard", "hive", "move their hives"],
  ],
  [`${"Nothing of note happened. ".repeat(400)} Honey, honey.`, ["honey"], []],
  ["養蜂家は四月に巣箱を果樹園へ運びます。", ["巣箱", "自動車"], ["巣箱"]],
  [ARTICLE, [], []],
])("held to the library's own tags, a text gets those that it is about: %#", async (text, ownTags, tags) => {
  const { candidates } = await enrich({ title: "Archive", text }, { signal: new AbortController().signal, ownTags });
  const known = ownTags.map((name) => ({ asked: name, name, isOwn: true }));
  expect(chooseTags(candidates, known, { ownOnly: true })).toEqual(tags);
});
