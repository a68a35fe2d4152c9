import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { zipSync } from "fflate";
import { describe, expect, onTestFinished, test } from "vitest";
import { readDocument } from "../../../../trigger/extract/files/document.js";
import { picturesOf } from "../../../../trigger/extract/pages/reader.js";
import { photo } from "../../../support/files.js";
import { articleHtml } from "../../../support/site.js";
import { bullet, docx, drawing, paragraph, table } from "../../../support/word.js";

const read = async (name, content, encoding?) => (await readDocument(Buffer.from(content, encoding), name)).page;
const failureOf = (name, content) => read(name, content).catch(({ reason, message }) => `${reason}: ${message}`);

describe("text", () => {
  test.each([
    ["Stores\n\nOrder paraffin.", "Stores"],
    ["Dear keeper,\n\nOrder paraffin.", "notes.txt"],
    ["Order paraffin before the\ngales set in.", "notes.txt"],
    ["From: Ada\nSubject: Oil\n\nOrder paraffin.", "notes.txt"],
    ["GIFTS\n\nA lamp.", "GIFTS"],
    ["<b> is bold\n  and this is indented", "notes.txt"],
  ])("%j keeps its lines, and is called %s", async (text, title) => {
    expect(await read("notes.txt", text)).toMatchObject({ title, text, site: null });
  });

  test.each([
    ["latin1", ""],
    ["utf16le", "\ufeff"],
    ["utf8", "\ufeff"],
  ])("in %s is read", async (encoding, mark) => {
    const text = "Grüße aus Köln, schöne Äpfel für die Bäckerei.";
    expect((await read("notes", mark + text, encoding)).text).toBe(text);
  });
});

describe("Markdown", () => {
  test("keeps its headings, lists, code and tables", async () => {
    const source = "Stores\n===\n\n- **oil**\n- wicks\n\n```\nif a < b\n```\n\n| What | Tins |\n|-|-|\n| oil | 4 |\n";
    expect(await read("stores.md", source)).toMatchObject({
      title: "Stores",
      text: "Stores\n\noil\n\nwicks\n\nif a < b\n\nWhat Tins\n\noil 4",
      html:
        "<h2>Stores</h2><ul><li><strong>oil</strong></li><li>wicks</li></ul><pre><code>if a &lt; b</code></pre>" +
        "<table><thead><tr><th>What</th><th>Tins</th></tr></thead><tbody><tr><td>oil</td><td>4</td></tr></tbody></table>",
    });
  });

  test("with too many lines to convert is kept as it is", async () => {
    const source = `# List${"\n- a".repeat(100_001)}`;
    expect((await read("a.md", source)).text).toBe(source);
  });

  test("keeps what only looks like a tag or a link", async () => {
    const text = "A List<String> in the <title> of notes.md, and the rest.";
    const page = await read("a.md", `<!-- a remark -->\n${text}`);
    expect(page.text).toBe(text);
    expect(page.html).not.toContain("<a");
  });
});

describe("HTML", () => {
  test("that was saved from a site loses the site's menus", async () => {
    const page = await read("saved.html", articleHtml().replace("<body>", "<body><nav><a href=/>Shop</a></nav>"));
    expect(page.title).toBe("Spring among the hives");
    expect(page.text).not.toContain("Shop");
  });

  test("that somebody wrote is kept whole, and is never taken for a wall", async () => {
    const page = await read("a.html", "<h1>Page not found</h1><p>What to do then.</p><h2>Comments</h2><p>None.</p>");
    expect(page).toMatchObject({
      title: "Page not found",
      text: "Page not found\n\nWhat to do then.\n\nComments\n\nNone.",
    });
  });
});

/** In a zip's central directory, a part's unpacked size stands 22 bytes before its name. */
function declaring(zip, name, size) {
  zip.writeUInt32LE(size, zip.lastIndexOf(name) - 22);
  return zip;
}

describe("a Word file", () => {
  test("keeps its headings, lists, code, tables and pictures", async () => {
    const picture = await photo();
    const body = [
      paragraph("Stores", "Title"),
      paragraph("Lamps", "heading 1"),
      paragraph("Oil", "heading 2"),
      bullet("wicks"),
      paragraph("if a", "HTML Preformatted") + paragraph("then b", "HTML Preformatted"),
      table(["What", "Tins"], ["oil ".repeat(200), "4"]),
      drawing("embed"),
    ];
    const { page } = await readDocument(docx(body.join(""), { title: "Old", author: "Keeper", picture }), null);
    expect(page).toMatchObject({ title: "Stores", author: "Keeper" });
    expect(page.html).toMatch(
      /^<h2>Stores<\/h2><h2>Lamps<\/h2><h3>Oil<\/h3><ul><li>wicks<\/li><\/ul><pre><code>if a\nthen b<\/code><\/pre><table>.*<td><p>4<.*<img /,
    );
    expect(picturesOf(page.html).map((url) => page.embedded.get(url))).toEqual([picture.toString("base64")]);
  });

  test.each([
    ["Oil &amp; wicks", "Oil & wicks"],
    ["Untitled", "letter.docx"],
  ])("with no heading and the title %s is called %s", async (title, expected) => {
    expect((await read("letter.docx", docx("Order paraffin.", { title }))).title).toBe(expected);
  });

  test.each([
    ["200 MB", () => declaring(docx("A"), "word/media/1.jpg", 201 << 20)],
    ["20 MB of text", () => docx("a".repeat(21 << 20))],
    ["300,000 elements", () => docx("<w:p/>".repeat(300_001))],
  ])("that unpacks to over %s is refused", async (limit, make) => {
    expect(await failureOf("a.docx", make())).toMatch(new RegExp(`^too_large: .*${limit}`));
  });

  test("that is larger than it declares is not unpacked", async () => {
    const bytes = declaring(docx("a".repeat(21 << 20)), "word/document.xml", 1000);
    expect(await failureOf("a.docx", bytes)).toMatch(/^file_unreadable: .*damaged/);
  });
});

test("nothing that a file names is read from the disk", async () => {
  const folder = mkdtempSync(join(tmpdir(), "intake-document-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "own.jpg");
  writeFileSync(path, await photo());

  for (const place of [path, pathToFileURL(path).href]) {
    const files = {
      "a.docx": docx(paragraph("Words") + drawing("link"), { picture: place }),
      "a.md": `[Words](${place}) ![](${place})`,
      "a.html": `<base href="${pathToFileURL(folder)}/"><a href="${place}">Words</a><img src="${place}"><img src=own.jpg>`,
    };
    for (const [name, content] of Object.entries(files)) {
      const { page } = await readDocument(Buffer.from(content), name);
      expect([page.html.match(/<a |<img src="(?!https:\/\/embedded\.invalid)/g), page.embedded.size], name).toEqual([
        null,
        0,
      ]);
      expect(page.text).toContain("Words");
    }
  }
});

const compound = (stream) =>
  Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.alloc(600), Buffer.from(stream, "utf16le")]);
const openDocument = zipSync({ mimetype: [Buffer.from("application/vnd.oasis.opendocument.text"), { level: 0 }] });

test.each([
  ["old.doc", compound("WordDocument"), /^unsupported_content: .*old Office format.*\.docx/],
  ["locked.docx", compound("EncryptedPackage"), /^file_unreadable: .*locked with a password/],
  ["cut.docx", docx("Words").subarray(0, 700), /^file_unreadable: .*damaged/],
  ["broken.docx", docx("<w:p>"), /^file_unreadable: .*damaged/],
  ["letter.odt", openDocument, /^unsupported_content: This ODT file/],
  ["letter.doc", "{\\rtf1\\ansi Words}", /^unsupported_content: This RTF file/],
  ["mail.eml", "From: a@b.example\r\nTo: c,\r\n d\r\nMIME-Version: 1.0\r\n\r\nHi", /^unsupported_content: .*an e-mail/],
  ["saved", "Received: from a.example\nSubject: Hi\n\nHi", /^unsupported_content: .*an e-mail/],
  ["logo.svg", '<?xml version="1.0"?><svg></svg>', /^unsupported_content: This SVG file/],
  ["photo.jpg", "<html>Sign in to download</html>", /^unsupported_content: This file/],
  ["noise.txt", Buffer.from(Array.from({ length: 999 }, (_, index) => index * 7)), /^unsupported_content/],
  ["log.txt", "a line\n".repeat(3 << 20), /^too_large: .*20 MB/],
])("%s fails with its reason", async (name, content, reason) => {
  expect(await failureOf(name, content)).toMatch(reason);
});
