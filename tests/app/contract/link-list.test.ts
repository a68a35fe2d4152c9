import { expect, test } from "vitest";
import { isListOfLinks } from "../../../app/contract/link-list.js";
import { articleHtml } from "../../support/site.js";

test.each([
  [true, "links.txt", "https://example.com/a\r\n\r\nexample.org/b\r\n"],
  [true, "links.txt", Buffer.from("\ufeffTo read:\nBees\nhttps://example.com/a", "utf16le")],
  [true, "links.md", "# Reading\n\n## Bees\n\n- [Hives](https://example.com/a) is good"],
  [true, "bookmarks.html", "<!DOCTYPE NETSCAPE-Bookmark-file-1>"],
  [true, "links.html", '<h1>Links</h1><ul><li><a href="https://example.com/a">About hives</a></ul>'],
  [true, "export.csv", "title,url"],
  [false, "notes.txt", "Order paraffin.\nThe shop is https://example.com/shop\nIt closes at five."],
  [false, "notes.md", "# Only a heading"],
  [false, "saved.html", articleHtml({ word: '<a href="https://example.com/a">hives</a>' })],
  [false, "links.docx", "https://example.com/a"],
])("it is %s that %s is a list of links (%#)", async (expected, name, content) => {
  expect(await isListOfLinks(new File([content], name))).toBe(expected);
});
