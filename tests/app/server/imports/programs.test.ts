// Moving in from other programs.
import { strToU8, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import * as exported from "./exported-by.js";
import { link, readFile } from "./read-file.js";

const { A, B, C, SAVED, ...exportOf } = exported;
const tides = (labels) => link(A, { title: "Tides", date: SAVED, ...labels });
const bare = link(B, { date: SAVED });
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, content]) => [name, strToU8(content)])));

describe.each([
  ["karakeep", { tags: ["sea", "Hobby", "Boats", "archive"], note: "Mine" }],
  ["linkwarden", { tags: ["sea", "Hobby", "Boats", "favorite"], note: "Mine" }],
  ["pinboard", { tags: ["sea", "a,b", "unread"], note: "Mine" }],
  ["wallabag", { tags: ["sea", "archive", "favorite"], note: "“High water”\nMine" }],
  ["omnivore", { tags: ["sea", "archive"] }],
  ["firefox", { tags: ["sea", "Hobby", "Boats"], note: "Mine" }],
  ["chrome", { tags: ["Hobby", "Boats"] }],
])("the JSON of %s", (program, labels) => {
  const json = JSON.stringify(exportOf[program], null, 2);

  test.each([
    ["by itself", json],
    ["in a zip", zip({ "export/": "", "export/all.json": json, "__MACOSX/export/._all.json": "\0\0\0" })],
  ])("arrives whole %s", async (_, file) => {
    const { links, ...remarks } = await readFile(file);
    expect(links.sort((a, b) => a.url.localeCompare(b.url))).toEqual([tides(labels), bare]);
    expect(remarks).toEqual({ rejected: [], warnings: [] });
  });
});

test("wallabag's CSV has the day first", async () => {
  const csv = `Title;URL;Content;Tags;"MIME Type";Language;"Creation date"\nTides;${A};<p>x</p>;"a, b";text/html;en;"05/06/2021 08:55:20"`;
  expect(await readFile(csv)).toEqual({
    links: [tides({ tags: ["a", "b"], date: "2021-06-05T08:55:20.000Z" })],
    rejected: [],
    warnings: [],
  });
});

test("what Karakeep keeps besides links is rejected by its title", async () => {
  const bookmarks = [{ title: "Shopping", content: { type: "text", text: "Milk" } }, { content: null }];
  expect((await readFile(JSON.stringify({ bookmarks }))).rejected).toEqual([
    { row: 1, why: '"Shopping" has no link.' },
    { row: 2, why: "The row has no link." },
  ]);
});

test("in any other JSON, tags may be objects, and a key that is not understood is named", async () => {
  const links = [
    { url: A, tags: [{ id: 1, name: "sea" }, { label: "boats" }], status: "done", title: { en: "Tides" } },
    { url: B, tags: { moon: { tag: "moon" } }, status: "archived" },
  ];
  expect(await readFile(JSON.stringify({ links }))).toMatchObject({
    links: [link(A, { tags: ["sea", "boats"] }), link(B, { tags: ["moon", "archive"] })],
    warnings: [{ row: 1, why: expect.stringContaining('"status", "title"') }],
  });
});

describe("a zip", () => {
  test("from Pocket has its highlights and collections joined to its links", async () => {
    expect(await readFile(zip(exported.pocketFiles))).toEqual({
      links: [
        tides({ tags: ["sea", "archive", "Boats"], note: "“High water”\n\nMine" }),
        { ...bare, tags: ["unread"] },
        link(C, { title: "Buoys", tags: ["Boats"] }),
      ],
      rejected: [],
      warnings: [],
    });
  });

  test("from Omnivore gives highlights, and no links from its saved pages", async () => {
    const note = "“High water\nat noon”\n\nMine\n\n“Low water”";
    expect(await readFile(zip(exported.omnivoreFiles))).toEqual({
      links: [tides({ tags: ["sea", "archive", "to check", "moon"], note }), bare],
      rejected: [],
      warnings: [],
    });
  });

  test("names the file of a rejected row, and the files that it leaves out", async () => {
    const files = {
      "a.txt": `${A}\nftp://x`,
      "page.html": `<p><a href="${B}">x</a>`,
      "read me.txt": "Hello",
      "b.png": "",
    };
    expect(await readFile(zip(files))).toMatchObject({
      links: [link(A)],
      rejected: [{ row: 2, file: "a.txt" }],
      warnings: [{ row: 0, why: expect.stringContaining('"b.png", "page.html", "read me.txt"') }],
    });
  });

  /** The zip, with the size that its directory declares for its one file changed. */
  function declaring(size: number) {
    const bytes = Buffer.from(zip({ "a.txt": `${A}\n`.repeat(100) }));
    bytes.writeUInt32LE(size, bytes.indexOf("PK\x01\x02") + 24);
    return bytes;
  }

  test.each([
    ["with a broken file", zip({ "a.txt": A, "b.json": '[{"url":' }), 'In "b.json": The JSON is cut short'],
    ["with no links", zip({ "a.png": "" }), "has no links"],
    ["that unpacks past the limit", declaring(101 * 2 ** 20), "more than 100 MB"],
    ["that is larger than it says", declaring(10), "damaged"],
  ])("%s is refused", async (_, file, cause) => {
    await expect(readFile(file)).rejects.toThrow(cause);
  });
});
