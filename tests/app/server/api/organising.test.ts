import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { form, Product, until } from "../../../support/product.js";
import { latch, reply, startSite } from "../../../support/site.js";
import { holderOf, OPERATOR_TOKEN } from "../../../support/tokens.js";

const product = new Product({ INTAKE_TOKEN: OPERATOR_TOKEN, INTAKE_WORKERS: "2" });
const site = await startSite();
beforeAll(() => product.start());
afterAll(async () => {
  site.close();
  await product.remove();
});

let libraries = 0;
/** An owner with no items yet. */
const newLibrary = () => holderOf(product, { owner: `owner-${++libraries}` });

const ORCHARD = `<html lang="en"><title>Quinces</title><article>${`<p>The orchard grows quinces, and a quince likes the orchard.
  Pruning keeps the orchard open, and pruning is done with secateurs. The harvest fills the barn.</p>`.repeat(
  6,
)}</article>`;
const orchard = () => reply.body(ORCHARD, "text/html");
const read = async (library, labels = {}) => library.settled(await library.save(site.address(orchard()).url, labels));

let links = 0;
const save = (library, tags) => library.save(`${site.origin}/missing/${++links}`, { tags });
const tagsOf = (library, ...ids) => Promise.all(ids.map(async (id) => (await library.item(id)).tags));
const found = async (library, query) => (await library.list(query)).map(({ id }) => id).sort();
const edit = (library, id, change) => library.ok("PATCH", `/api/items/${id}`, change);
const numbered = (word, count) => Array.from({ length: count }, (_, n) => `${word}${n}`);

async function importFile(library, content) {
  const { id } = await library.ok("POST", "/api/imports", form("links", content));
  return until("the import", async () => {
    const outcome = await library.get(`/api/imports/${id}`);
    return outcome.added + outcome.duplicates > 0 && outcome;
  });
}

describe("letter case", () => {
  test.each([
    ["Glacier", "gLACIER"],
    ["Ärzte", "äRZTE"],
    ["Straße", "STRASSE"],
    ["Οδός", "ΟΔΌΣ"],
    ["İzmir", "izmir"],
    ["Кухня", "кухня"],
    ["Café", "CAFE\u0301"],
  ])("%s is also %s, and keeps its spelling", async (stored, other) => {
    const library = await newLibrary();
    const ids = [await save(library, [stored, other]), await save(library, [other]), await save(library, [])];
    await edit(library, ids[2], { tags: [other] });
    expect(await tagsOf(library, ...ids)).toEqual([[stored], [stored], [stored]]);
    expect(await found(library, { tag: other })).toEqual(ids.sort());
    expect((await library.get(`/api/tags?q=${other}`)).tags).toEqual([{ tag: stored, items: 3, own: true }]);
  });

  test("an import takes the library's spelling, or else the file's first", async () => {
    const library = await newLibrary();
    await save(library, ["NASA"]);
    await importFile(library, `url,tags\n${site.origin}/a,"nasa,Moon"\n${site.origin}/b,MOON`);
    expect((await library.list()).map(({ tags }) => tags.join()).sort()).toEqual(["Moon", "NASA", "NASA,Moon"]);
  });

  test("another owner's spelling and tags count for nothing", async () => {
    await save(await newLibrary(), ["GLACIER", "ORCHARD"]);
    const library = await newLibrary();
    const { tags } = await read(library, { tags: ["glacier"] });
    expect(tags).toEqual(expect.arrayContaining(["glacier", "orchard"]));
  });
});

test("every own tag is listed before the automatic ones, and the trash is not counted", async () => {
  const library = await newLibrary();
  await Promise.all([read(library), read(library)]);
  await save(library, numbered("a", 150));
  await save(library, [...numbered("b", 150), "a7"]);
  await library.act(await save(library, ["a7", "thrown away"]), "trash");

  const { tags } = await library.get("/api/tags");
  expect(tags.findIndex(({ own }) => !own)).toBe(300);
  expect(tags[0]).toEqual({ tag: "a7", items: 2, own: true });
  expect(tags.slice(300)).toContainEqual({ tag: "orchard", items: 2, own: false });
  expect((await library.get("/api/tags?limit=301")).tags).toEqual(tags.slice(0, 301));
  expect((await library.get("/api/tags?q=RCHAR")).tags).toEqual([{ tag: "orchard", items: 2, own: false }]);
  expect((await library.get("/api/tags?q=%25")).tags).toEqual([]);
});

describe("automatic tags", () => {
  test("reuse the library's, in its spelling and number", async () => {
    const library = await newLibrary();
    await save(library, ["Orchards", "Sailing"]);
    const { tags, ownTags } = await read(library);
    expect([tags[0], ownTags]).toEqual(["Orchards", []]);
    expect(tags.filter((tag) => /^(orchard|Sailing)$/.test(tag))).toEqual([]);
  });

  test("follow a tag that was given before the item was read", async () => {
    const library = await newLibrary();
    const { released, release } = latch();
    const id = await library.save(site.address(reply.after(released, orchard())).url);
    await edit(library, id, { tags: ["early"] });
    release();
    expect((await library.settled(id)).tags).toEqual(expect.arrayContaining(["early", "orchard"]));
  });

  test("stay automatic when an item is starred, archived or loses one of them", async () => {
    const library = await newLibrary();
    const { id, tags } = await read(library);
    await library.ok("POST", "/api/tag", { itemIds: [id], addTags: ["favorite", "archive"] });
    expect(await library.get("/api/export?format=json")).toMatchObject({ items: [{ tagsAreEdited: false }] });
    const after = await edit(library, id, { removeTags: ["archive", tags[0].toUpperCase()] });
    expect([after.ownTags, after.tags]).toEqual([["favorite"], ["favorite", ...tags.slice(1)]]);
  });

  test.each(["json", "csv", "html"])(
    "stay automatic when the library's %s export is imported again",
    async (format) => {
      const library = await newLibrary();
      const { id, tags } = await read(library);
      const { body } = await library.call("GET", `/api/export?format=${format}`);
      await importFile(library, format === "json" ? JSON.stringify(body) : body);
      expect(await library.item(id)).toMatchObject({ tags, ownTags: [] });
    },
  );

  test.each(["json", "csv", "html"])(
    "that were removed come back through no re-run and no %s export",
    async (format) => {
      const [library, other] = [await newLibrary(), await newLibrary()];
      const exported = async () => {
        const { body } = await library.call("GET", `/api/export?format=${format}`);
        return format === "json" ? JSON.stringify(body) : body;
      };
      const { id, tags } = await read(library);
      const older = await exported();
      await edit(library, id, { removeTags: [tags[0]] });
      await importFile(other, await exported());
      expect((await other.settled((await other.list())[0].id)).tags).toEqual(tags.slice(1));

      await library.act(id, "reprocess");
      await library.idle(id);
      await importFile(library, older);
      expect((await library.item(id)).tags).toEqual(tags.slice(1));
    },
  );
});

test("starred and archived items can be asked for or left out, and are listed by default", async () => {
  const library = await newLibrary();
  const [starred, archived] = [await save(library, ["Favorite"]), await save(library, ["archive"])];
  expect(await found(library, {})).toHaveLength(2);
  expect(await found(library, { starred: "true" })).toEqual([starred]);
  expect(await found(library, { archived: "true" })).toEqual([archived]);
  expect(await found(library, { archived: "false" })).toEqual([starred]);
});

describe("renaming", () => {
  const rename = (library, tags, to) => library.ok("POST", "/api/tags/rename", { tags, to });

  test("keeps a tag's place, reaches the trash, and is seen by search", async () => {
    const library = await newLibrary();
    const ids = [await save(library, ["a", "Boats", "z"]), await save(library, ["boats"]), await save(library, ["a"])];
    await library.act(ids[1], "trash");
    expect(await rename(library, ["BOATS"], " tall  ships ")).toEqual({ items: 2 });
    expect(await tagsOf(library, ...ids)).toEqual([["a", "tall ships", "z"], ["tall ships"], ["a"]]);
    expect([await found(library, { q: "tall" }), await found(library, { tag: "boats" })]).toEqual([[ids[0]], []]);
  });

  test("to another tag merges them in that one's spelling, and to itself changes the spelling", async () => {
    const library = await newLibrary();
    const ids = [await save(library, ["js", "JavaScript"]), await save(library, ["ecmascript"])];
    await rename(library, ["js", "ecmascript"], "javascript");
    expect(await tagsOf(library, ...ids)).toEqual([["JavaScript"], ["JavaScript"]]);
    await rename(library, ["JavaScript"], "javascript");
    expect(await tagsOf(library, ...ids)).toEqual([["javascript"], ["javascript"]]);
  });

  test("an automatic tag makes it the user's own, and removing one takes it off every item", async () => {
    const library = await newLibrary();
    const { id, tags } = await read(library);
    await rename(library, [tags[0]], "Mine");
    expect(await library.ok("POST", "/api/tags/remove", { tags: [tags[1]] })).toEqual({ items: 1 });
    expect(await library.item(id)).toMatchObject({ ownTags: ["Mine"], tags: ["Mine", ...tags.slice(2)] });
  });

  test("to nothing is refused", async () => {
    const { status, body } = await product.call("POST", "/api/tags/rename", { tags: ["a"], to: " " });
    expect([status, body.error.message]).toEqual([400, "to: The new name is empty."]);
  });
});

describe("many items", () => {
  test("are tagged at once, and the reply says what each gained and lost", async () => {
    const library = await newLibrary();
    const ids = [await save(library, ["Kept", "old"]), await save(library, []), await save(library, ["kept", "new"])];
    const change = { itemIds: [...ids, "nobody"], addTags: ["kept", "new"], removeTags: ["OLD"] };
    const { changed, skipped } = await library.ok("POST", "/api/tag", change);
    expect(new Set(changed)).toEqual(
      new Set([
        { id: ids[0], added: ["new"], removed: ["old"] },
        { id: ids[1], added: ["Kept", "new"], removed: [] },
      ]),
    );
    expect(skipped).toEqual([{ id: "nobody", why: expect.stringMatching(/no such item/) }]);
  });

  test("lose none of the tags that are added at the same moment", async () => {
    const library = await newLibrary();
    const itemIds = [await save(library, []), await save(library, [])];
    await Promise.all([
      ...numbered("a", 5).map((tag) => library.ok("POST", "/api/tag", { itemIds, addTags: [tag] })),
      ...numbered("b", 5).map((tag) => edit(library, itemIds[0], { addTags: [tag] })),
    ]);
    expect((await tagsOf(library, ...itemIds)).map(({ length }) => length)).toEqual([10, 5]);
    expect((await library.get("/api/tags")).tags.map(({ items }) => items).join("")).toBe("2222211111");
  });

  test("get back the automatic tags that were removed or made their own", async () => {
    const library = await newLibrary();
    const { id, tags } = await read(library);
    const change = (body) => library.ok("POST", "/api/tag", { itemIds: [id], ...body });
    const { changed } = await change({ removeTags: [tags[0]], addTags: [tags[1]] });
    expect(changed).toEqual([{ id, added: [], removed: [tags[0]], wereAutomatic: tags.slice(0, 2) }]);
    await change({ restoreTags: changed[0].wereAutomatic });
    expect(await library.item(id)).toMatchObject({ tags, ownTags: [] });
  });

  test("that an import takes out of the trash are named", async () => {
    const library = await newLibrary();
    const { url } = await library.act(await save(library, []), "trash");
    expect((await importFile(library, url)).merged).toMatchObject([
      { why: expect.stringMatching(/back from the trash/) },
    ]);
  });

  test("go to the trash and back", async () => {
    const library = await newLibrary();
    const [one, other] = [await save(library, []), await save(library, [])];
    await library.act(other, "trash");
    const { trashed, skipped } = await library.ok("POST", "/api/trash", { itemIds: [one, other] });
    expect([trashed, skipped.map(({ id }) => id), await library.list()]).toEqual([[one], [other], []]);
    expect(await library.ok("POST", "/api/untrash", { itemIds: trashed })).toEqual({ untrashed: [one], skipped: [] });
    expect(await found(library, {})).toEqual([one]);
  });
});

test("nothing gives an item more than 200 tags", async () => {
  const library = await newLibrary();
  const { id, url, tags } = await read(library, { tags: numbered("a", 198) });
  expect(tags).toHaveLength(200);
  await library.save(url, { tags: ["b"] });
  const { merged } = await importFile(library, `url,tags\n${url},"c,d,e"`);
  expect(merged[0].why).toMatch(/at most 200 tags. It has no room for 2 /);
  await library.save(url, { tags: ["f"] });

  const why = "An item can have at most 200 tags.";
  expect((await library.call("PATCH", `/api/items/${id}`, { addTags: ["g"] })).body.error.message).toBe(why);
  expect((await library.ok("POST", "/api/tag", { itemIds: [id], addTags: ["g"] })).skipped).toEqual([{ id, why }]);
  expect((await library.item(id)).tags).toEqual([...numbered("a", 198), "b", "c"]);
});

test.each([
  ["PATCH", "/api/items/any", { tags: ["x".repeat(201)] }, "tags.0: A tag can have at most 200 characters."],
  ["POST", "/api/items/any/retry", { password: "" }, "password: The password cannot be empty."],
  [
    "POST",
    "/api/tags/rename",
    { tags: ["a"], to: " Favorite" },
    "to: The tag “Favorite” stars an item. Choose another name.",
  ],
  ["POST", "/api/trash", { itemIds: numbered("a", 1001) }, "itemIds: The item ids can have at most 1,000 entries."],
  ["GET", "/api/items?limit=201", undefined, "limit: The limit must be at most 200."],
])("%s %s refuses a value in a sentence", async (method, path, body, message) => {
  expect((await product.call(method, path, body)).body.error.message).toBe(message);
});
