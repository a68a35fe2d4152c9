import { describe, expect, test } from "vitest";
import { link, readFile } from "./read-file.js";

const [A, B, C] = ["https://a.example/1", "https://b.example/2", "https://c.example/3"];
const SAVED = "2020-09-17T06:06:28.000Z";
const linksOf = async (content, name = "") => (await readFile(content, name)).links;

describe("bookmark files", () => {
  const BOOKMARKS = `<!DOCTYPE NETSCAPE-Bookmark-file-1>
<TITLE>Bookmarks</TITLE>
<H1>Bookmarks</H1>
<DL><p>
  <DT><H3 PERSONAL_TOOLBAR_FOLDER="true">Bookmarks bar</H3>
  <DL><p>
    <DT><H3>Food, drink</H3>
    <DD>About the folder
    <DL><p>
      <DT><H3>Empty</H3>
      <DL><p></DL><p>
      <DT><A HREF="${A}?x=1&copy=2" ADD_DATE="1600322788" TAGS="bread,rye">Fish &amp; chips</A>
      <DD>Two
lines
    </DL><p>
    <DT><A HREF="javascript:alert('<b>')">A tool</A>
  </DL><p>
  <HR><DT><A HREF="${B}" ADD_DATE="0">${B}</A>
</DL>`;

  test("of Raindrop's keep favorites, and each highlight apart", async () => {
    const file = `<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="${A}" DATA-IMPORTANT="true">One</A>
      <DD><blockquote COLOR="red">High water</blockquote><blockquote>Low water</blockquote></DL>`;
    expect(await linksOf(file)).toEqual([link(A, { title: "One", tags: ["favorite"], note: "High water\nLow water" })]);
  });

  test("keep titles, tags, folders, notes and dates, and reject by line", async () => {
    expect(await readFile(BOOKMARKS)).toEqual({
      links: [
        link(`${A}?x=1&copy=2`, {
          title: "Fish & chips",
          tags: ["bread", "rye", "Food, drink"],
          note: "Two\nlines",
          date: SAVED,
        }),
        link(B),
      ],
      rejected: [{ row: 16, why: expect.stringContaining('starts with "javascript:"') }],
      warnings: [],
    });
  });

  test("from Pocket have the read state as a heading", async () => {
    const html = `<html><body><h1>Unread</h1><ul><li><a href="${A}" time_added="1600322788" tags="bees">One</a></li></ul>
      <h1>Read Archive</h1><ul><li><a href="${B}" tags="">Two</a></li></ul>`;
    expect(await linksOf(html)).toEqual([
      link(A, { title: "One", tags: ["bees", "unread"], date: SAVED }),
      link(B, { title: "Two", tags: ["archive"] }),
    ]);
  });

  test("from linkding lose its markers, and a link in a description stays there", async () => {
    const html = `<DL><DT><A HREF="${A}" TAGS="sea,linkding:bookmarks.archived">One</A>
<DD>See <a href="${C}">the almanac</a> first.[linkding-notes]Mine[/linkding-notes]
<DT><A HREF="${B}">Two</A></DL>`;
    expect(await linksOf(html)).toEqual([
      link(A, { title: "One", tags: ["sea", "archive"], note: `See the almanac (${C}) first.\n\nMine` }),
      link(B, { title: "Two" }),
    ]);
  });

  test("that break off in a link say so", async () => {
    const { rejected } = await readFile(BOOKMARKS.slice(0, BOOKMARKS.indexOf("chips")));
    expect(rejected).toEqual([{ row: 12, why: "The file ends in the middle of this link." }]);
  });

  test("are refused if an unclosed quote hides links", async () => {
    const html = `<DL>\n<DT><A HREF="${A}>One</A>\n<DT><A HREF="${B}">Two</A>\n</DL>`;
    await expect(readFile(html)).rejects.toThrow("quotation mark on line 2");
    await expect(readFile(html.replace(`"${B}"`, B))).rejects.toThrow("quotation mark on line 2");
  });
});

describe("CSV", () => {
  test("from Pocket", async () => {
    const csv = `title,url,time_added,tags,status\n"Two\n\nlines",${A},1600322788,bees|honey,archive`;
    expect(await linksOf(csv)).toEqual([
      link(A, { title: "Two lines", tags: ["bees", "honey", "archive"], date: SAVED }),
    ]);
  });

  test("from Instapaper", async () => {
    const csv = `URL,Title,Selection,Folder,Timestamp,Tags\n${A},One,A quote,TCP/IP,1600322788,"[""a, b""]"\n${B},,,Starred,,[]`;
    expect(await linksOf(csv)).toEqual([
      link(A, { title: "One", tags: ["a, b", "TCP/IP"], note: "A quote", date: SAVED }),
      link(B, { tags: ["favorite"] }),
    ]);
  });

  test("from Raindrop", async () => {
    const csv = `id,title,note,excerpt,url,folder,tags,created,cover,highlights,favorite
      7,One,Mine,Theirs,${A},Work / Bees,"a, b",${SAVED},${B}.png,Highlight:Marked,true`;
    const tags = ["a", "b", "Work", "Bees", "favorite"];
    expect(await linksOf(csv)).toEqual([link(A, { title: "One", tags, note: "Mine\n\nMarked", date: SAVED })]);
  });

  test.each([
    ["another name for the links", `Title,Quelle\nNode.js,${A}\nTwo,${B}`],
    ["a street under Address", `Name,Address,Web\nNode.js,1 High St,${A}\nTwo,2 Low St,${B}`],
    ["no header", `1,Node.js,${A}\n2,Two,${B}`],
    ["no header, and the link first", `${A};Node.js\n${B};Two`],
  ])("with %s", async (_, csv) => {
    expect(await linksOf(csv, "links.csv")).toEqual([link(A, { title: "Node.js" }), link(B, { title: "Two" })]);
  });

  test("names each column that it leaves out, once, where it first has a value", async () => {
    const csv = `url,Priority,Empty,created,date,Tags,Tags,read,Оценка\n${A},,,2020-01-01,2020-01-01,a,b,no,\n${B},high,,2020-01-01,2021-01-01,,,half,\n${C},low,,,,,,,5`;
    expect(await readFile(csv)).toMatchObject({
      links: [{ tags: ["a", "b"] }, {}, {}],
      warnings: [
        { row: 3, why: 'The columns "Priority", "date", "read" were not understood, and are left out from here on.' },
        { row: 4, why: 'The column "Оценка" was not understood, and is left out from here on.' },
      ],
    });
    expect((await readFile(`1,One,${A}\n2,Two,${B}`)).warnings).toEqual([
      { row: 1, why: expect.stringContaining('"Column 1"') },
    ]);
  });

  test("of one column keeps the commas in its links", async () => {
    expect(await linksOf(`URL\n${A}/@1,2,3z\n"${B},x"`)).toEqual([link(`${A}/@1,2,3z`), link(`${B},x`)]);
  });

  test("undoes the escape of a formula, and loses no link above its header", async () => {
    expect(await readFile(`example.com\ntitle, url\n '=1+1, ${A}\n'Tis, ${B}`)).toMatchObject({
      links: [link(A, { title: "=1+1" }), link(B, { title: "'Tis" })],
      rejected: [{ row: 1, why: "The row stands above the header." }],
    });
  });

  test("gives every row an outcome, numbered as in a spreadsheet", async () => {
    const csv = `url,title,created\n${A},"Two\nlines",soon\n\nnot a link,x\n,Nothing\n${B},One, two,2020-01-01\n${C},${"x".repeat(2001)}`;
    const { links, rejected, warnings } = await readFile(csv);
    expect(links.map(({ url }) => url)).toEqual([A, C]);
    expect(rejected).toEqual([
      { row: 4, why: expect.stringContaining('"not a link": That is not a link') },
      { row: 5, why: '"Nothing" has no link.' },
      { row: 6, why: expect.stringContaining("more cells than the header") },
    ]);
    expect(warnings).toEqual([
      { row: 2, why: 'The date "soon" cannot be read, so it was left out.' },
      { row: 7, why: "The title was cut to the limit of 2000 characters." },
    ]);
  });

  test("reads quoted line breaks and long rows anywhere in a large file", async () => {
    const rows = Array.from(
      { length: 6000 },
      (_, n) => `${A}?${n},"🐝 ""${n}""\nmore",${n === 9 ? "x".repeat(400_000) : ""}`,
    );
    const { links, rejected } = await readFile(`url,title,page\n${rows.join("\n")}\nlast,,`);
    expect(links.map(({ title }) => title)).toEqual(rows.map((_, n) => `🐝 "${n}" more`));
    expect(rejected.map(({ row }) => row)).toEqual([6002]);
  });
});

describe("a plain list", () => {
  test("keeps separators that are part of its links", async () => {
    const urls = [`${A}/@1,2,3z`, `${B}/Paris,Texas`, `${C};v=1,x|y`];
    expect(await linksOf(urls.join("\n"), "links.txt")).toEqual(urls.map((url) => link(url)));
  });

  test("in Markdown keeps the remark after a link as its note", async () => {
    const list = `- [One [2nd ed.]](${A}_(x)) - Good, see ${C}\n- **[Two](${B} "A tip")**: short (mostly)`;
    expect(await linksOf(list, "links.md")).toEqual([
      link(`${A}_(x)`, { title: "One [2nd ed.]", note: `Good, see ${C}` }),
      link(B, { title: "Two", note: "short (mostly)" }),
    ]);
  });

  test("may have its links within sentences, whose punctuation is no part of them", async () => {
    const list = `Read ${A}.\n- ${B}, a good one\n- See [Three](${C}) for more.\n- ${A}_(x).\n${B}.`;
    expect(await linksOf(list, "links.md")).toEqual([
      link(A, { title: "Read" }),
      link(B, { title: "a good one" }),
      link(C, { title: "Three", note: "See Three for more." }),
      link(`${A}_(x)`),
      link(`${B}.`),
    ]);
  });

  test("may have bullets, titles and bare hosts", async () => {
    const list = `- [One, two](${A})\n\n${B} | Two | Blog\n3. Three: ${C}\n  example.com/x \n${A}/annual report.pdf\n${A} ${B}`;
    expect(await readFile(list)).toMatchObject({
      links: [
        link(A, { title: "One, two" }),
        link(B, { title: "Two | Blog" }),
        link(C, { title: "Three" }),
        link("https://example.com/x"),
        link(`${A}/annual%20report.pdf`),
      ],
      rejected: [{ row: 7, why: expect.stringContaining("more than a link") }],
    });
  });
});

test("JSON may be a bare array", async () => {
  expect(await readFile(JSON.stringify([A, { href: B, title: "Two", tags: ["a, b"] }, null]))).toMatchObject({
    links: [link(A), link(B, { title: "Two", tags: ["a, b"] })],
    rejected: [{ row: 3, why: "The row has no link." }],
  });
});

describe("the name of the archive or the star", () => {
  const inFolder = (url) => ({ name: "Archive", children: [{ type: "url", name: "", url, date_added: "0" }] });

  test.each([
    ["bookmarks", `<DL><DT><H3>Archive</H3><DL><DT><A HREF="${A}"></A><DT><A HREF="${B}"></A></DL></DL>`],
    ["a CSV", `url,folder\n${A},Archive\n${B},Archive`],
    ["Chrome's JSON", JSON.stringify({ roots: { other: { children: [inFolder(A), inFolder(B)] } } })],
  ])("as a folder's in %s gives another tag, and that is said once", async (_, file) => {
    expect(await readFile(file)).toMatchObject({
      links: [{ tags: ["Archive (folder)"] }, { tags: ["Archive (folder)"] }],
      warnings: [{ why: expect.stringContaining('The folder "Archive" gives the tag "Archive (folder)"') }],
    });
  });

  test("as a tag's has its effect, and that is said once", async () => {
    expect(await readFile(`url,tags\n${A},Favorite\n${B},Favorite`)).toMatchObject({
      links: [{ tags: ["Favorite"] }, { tags: ["Favorite"] }],
      warnings: [{ row: 2, why: 'The tag "Favorite" stars every item that has it.' }],
    });
  });
});
