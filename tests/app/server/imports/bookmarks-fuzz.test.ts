// Seeded property tests of the bookmarks' parser. FUZZ_SEED chooses other cases.
import fc from "fast-check";
import { expect, test } from "vitest";
import { readBookmarks } from "../../../../app/server/imports/files/bookmarks.js";
import { Refusal } from "../../../../app/server/refusal.js";
import { escapeHtml } from "../../../../trigger/extract/pages/html.js";
import { damage, FUZZ } from "../../../support/fuzz.js";

const words = fc
  .array(fc.constantFrom("tide", "é", "港", "🐝", " ", "<", ">", "&", "&amp;", '"', "'", "<DT>", "<A ", "="), {
    minLength: 1,
  })
  .map((pieces) => `x${pieces.join("")}x`);
const link = fc.record({ title: words, note: fc.option(words, { nil: undefined }), isInAttribute: fc.boolean() });
const { entries } = fc.letrec((tie) => ({
  entries: fc.array(fc.oneof({ maxDepth: 3 }, link, fc.record({ name: words, entries: tie("entries") })), {
    maxLength: 4,
  }),
}));
const styles = fc.record({
  isLowerCase: fc.boolean(),
  closesAll: fc.boolean(),
  gap: fc.constantFrom("", "\n", "\n    "),
});

/** A file in one of the styles that programs write, with the rows that it stands for. */
const files = fc.tuple(entries, styles).map(([all, { isLowerCase, closesAll, gap }]) => {
  const meant = [];
  const tag = (name, attributes = "") => `<${isLowerCase ? name.toLowerCase() : name}${attributes}>`;
  const close = (name) => (closesAll ? tag(`/${name}`) : "") + gap;
  function write({ name, entries, title, note, isInAttribute }, folders) {
    if (entries)
      return `${tag("DT")}${tag("H3")}${escapeHtml(name)}${tag("/H3")}${gap}${list(entries, [...folders, name])}`;
    const url = `https://a.example/${meant.length}?a&b`;
    meant.push({ url, title, note, tags: folders });
    const described = note && isInAttribute ? ` DESCRIPTION="${escapeHtml(note)}"` : "";
    const anchor = `${tag("A", ` HREF="${escapeHtml(url)}"${described}`)}${escapeHtml(title)}${tag("/A")}`;
    return (
      tag("DT") + anchor + close("DT") + (note && !isInAttribute ? tag("DD") + escapeHtml(note) + close("DD") : "")
    );
  }
  const list = (some, folders) =>
    `${tag("DL")}<p>${gap}${some.map((one) => write(one, folders)).join("")}${tag("/DL")}<p>${gap}`;
  return { text: `<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<H1>Bookmarks</H1>\n${list(all, [])}`, meant };
});

const rowsOf = (text) => [...readBookmarks(text)].flat();
const essence = ({ url, title, note, tags }) => ({ url, title, note: note?.trim(), tags: tags.filter(Boolean) });

/** No rows, if the file is refused with a cause. Any other error is thrown. */
function rowsUnlessRefused(text) {
  try {
    return rowsOf(text);
  } catch (error) {
    if (error instanceof Refusal) return [];
    throw error;
  }
}

test("every link arrives with its title, note and folders", () => {
  fc.assert(
    fc.property(files, ({ text, meant }) => {
      expect(rowsOf(text).map(essence)).toEqual(meant);
    }),
    FUZZ,
  );
});

test("a file that is cut off gives no link or title but those that it had", () => {
  fc.assert(
    fc.property(files, fc.nat(), ({ text, meant }, length) => {
      const taken = rowsUnlessRefused(text.slice(0, length % text.length)).filter(({ why }) => !why);
      expect(meant.slice(0, taken.length)).toMatchObject(taken.map(({ url, title }) => ({ url, title })));
    }),
    FUZZ,
  );
});

test("a damaged file is refused with a cause, or gives rows in the order of its lines", () => {
  const damaged = files.chain(({ text }) =>
    damage(text, ['"', "<", ">", "</DL>", "<DL>", "<A ", "</A>", "<DD>", "<!--", "\n"]),
  );
  fc.assert(
    fc.property(damaged, (text) => {
      const lines = [1, ...rowsUnlessRefused(text).map(({ row }) => row), text.split("\n").length];
      expect(lines).toEqual(lines.toSorted((a, b) => a - b));
    }),
    FUZZ,
  );
});
