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

test.each([
  ["in wallabag's content", 'Title;URL;Content;"MIME Type";"Creation date"', 'a = \\"b\\"; c = ""d""', ";;"],
  ["in wallabag's CSV that a spreadsheet has saved", 'Title;URL;Content;"MIME Type";"Creation date"', 'a\\""', ";;"],
  ["in any CSV that cannot be read otherwise", "Title;URL;Note", 'a \\"b\\" c', ""],
  ["at the end of a standard CSV's cell", "Title;URL;Note", "C:\\", ""],
])("a backslash before a quotation mark %s hides no row", async (_, header, cell, rest) => {
  const { links, rejected } = await readFile(`${header}\n"C:\\";${A};"${cell}"${rest}\nBuoys;${B};${rest}\n`);
  expect([links.map(({ title }) => title), rejected]).toEqual([["C:\\", "Buoys"], []]);
});

test("Readwise Reader's CSV keeps its tags and what is archived", async () => {
  const csv = [
    "Title,URL,ID,Document tags,Saved date,Reading progress,Location,Seen",
    `Tides,${A},01a,"['exam', ""it's"", 'a, b']",2020-09-17 06:06:28+00:00,1,archive,True`,
    `,${B},01b,[],2020-09-17 06:06:28+00:00,0,new,False`,
  ].join("\n");
  expect(await readFile(csv)).toEqual({
    links: [tides({ tags: ["exam", "it's", "a, b", "archive"] }), bare],
    rejected: [],
    warnings: [],
  });
});

test("character references are decoded in a program's titles, but not in a user's", async () => {
  const name = "The keeper&#39;s Q&amp;A on ?a&copy=1 &nothing;";
  const json = JSON.stringify({ collections: [{ id: 1, links: [{ name, url: A, description: "a &lt; b" }] }] });
  expect((await readFile(json)).links).toMatchObject([
    { title: "The keeper's Q&A on ?a&copy=1 &nothing;", note: "a < b" },
  ]);
  expect((await readFile(`title,url\n${name},${A}`)).links).toMatchObject([{ title: name }]);
});

const bookmarks = (entry) => `<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><DT>${entry}\n<DT><A HREF="${B}">Buoys</A></DL>`;
const QUOTED = `<blockquote>High <b>water</b></blockquote> See <a href="${C}">this</a> on List<String>`;
const AS_TEXT = `“High water”\n\nSee this (${C}) on List<String>`;

test.each([
  ["Pinboard's JSON", JSON.stringify([{ href: A, description: "Tides", extended: QUOTED }]), AS_TEXT],
  ["Pinboard's HTML", bookmarks(`<A HREF="${A}">Tides</A><DD>${QUOTED.replaceAll("<", "&lt;")}`), AS_TEXT],
  ["Scuttle's HTML", bookmarks(`<A HREF="${A}" description="High\nwater" hash="0a">Tides</A>`), "High\nwater"],
  ["a note about a tag", bookmarks(`<A HREF="${A}">Tides</A><DD>Use &lt;blockquote>`), "Use <blockquote>"],
])("the note in %s is plain text", async (_, file, note) => {
  expect((await readFile(file)).links[0]).toMatchObject({ title: "Tides", note });
});

test("a link that Omnivore made up for a newsletter is rejected by its title", async () => {
  const letter = { ...exported.omnivore[0], title: "Weekly", url: "https://omnivore.app/no_url?q=0a" };
  expect(await readFile(JSON.stringify([letter]))).toMatchObject({
    links: [],
    rejected: [{ row: 1, why: expect.stringMatching(/^"Weekly" is a newsletter/) }],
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

  test("does not count the pages that it leaves out towards the limit", async () => {
    const page = `<p>${"a".repeat(60 * 2 ** 20)}`;
    expect((await readFile(zip({ "a.txt": A, "1.html": page, "2.html": page }))).links).toEqual([link(A)]);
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

test.each([
  ['// Exported on Monday\n[\n  {\n    "url": "https://a.example/",\n    "title": "Tides"\n  }\n]', "Tides"],
  ['# one\n# two\n{"items": [{"url": "https://a.example/", "title": "Tides"}]}', "Tides"],
  ['/* one\n * two */ [{"url": "https://a.example/", "title": "Tides"}]', "Tides"],
  ['# Links\n["Tides"](https://a.example/)', '"Tides"'],
])("comments above JSON are passed over, and a heading above a list stays a row: %j", async (content, title) => {
  expect((await readFile(content)).links).toMatchObject([{ url: "https://a.example/", title }]);
});
