import { toHtml } from "hast-util-to-html";
import { describe, expect, test } from "vitest";
import { parseHtml } from "../../../../trigger/extract/pages/html.js";
import { textAsHtml } from "../../../../trigger/extract/pages/plain-text.js";
import { readPage } from "../../../../trigger/extract/pages/read-page.js";
import { picturesOf, safeTree } from "../../../../trigger/extract/pages/reader.js";

const safeHtml = (html, pathOf) => toHtml(safeTree(html, pathOf));
const PROSE = `<p>${"The keepers talk about honey when the pear trees flower. ".repeat(8).trim()}</p>`.repeat(2);
const SITE = "https://valley.example";

/** What the reader gets for markup that stands in the middle of an article. */
function htmlOf(markup) {
  const source = `<nav><a href="/">Home</a></nav><article>${PROSE}${markup}${PROSE}</article>`;
  return readPage(parseHtml(source), new URL(`${SITE}/news/hives`)).html.replaceAll(PROSE, "");
}

describe("an article's HTML", () => {
  test.each([
    "<h2>Tools</h2>",
    "<ul><li>Smoker<ol><li>Fill</li></ol></li></ul>",
    '<ol start="3"><li>Wait</li></ol>',
    "<dl><dt>Drone</dt><dd>A male</dd></dl>",
    "<blockquote><p>Go <em>gently</em>, &lt;always&gt;.</p></blockquote>",
    "<pre><code>if (a &lt; b)\n  stop();</code></pre>",
    '<table><tr><th colspan="2">Yield</th></tr><tr><td></td><td>14</td></tr></table>',
  ])("keeps %s", (markup) => {
    expect(htmlOf(markup)).toBe(markup);
  });

  test.each([
    [
      '<div class="a" style="b">Loose <b>text</b><div>More</div></div>',
      "<p>Loose <strong>text</strong></p><p>More</p>",
    ],
    ["<table><tr><td>One cell lays out a page.</td></tr></table>", "<p>One cell lays out a page.</p>"],
    ['<p>Read it in <a href="../log">the log</a>.</p>', `<p>Read it in <a href="${SITE}/log">the log</a>.</p>`],
    ['<p>Read it in <a href="javascript:go()">the log</a>.</p>', "<p>Read it in the log.</p>"],
    ['<div class="post">Yes</div><div class="post">No</div>', "<hr><p>Yes</p><hr><p>No</p>"],
    ["<figure><img><figcaption>A drone</figcaption></figure>", "<figure><figcaption>A drone</figcaption></figure>"],
    ['<div class="share">Share</div><p><a href="/why-the-pears-flowered-early">Another story</a></p>', ""],
  ])("turns %s into %s", (markup, html) => {
    expect(htmlOf(markup)).toBe(html);
  });

  test.each([
    '<img src="/bee.jpg">',
    '<img src="data:image/gif;base64,R0lG" data-src="/bee.jpg">',
    '<img src="/grey.gif" data-lazy-src="/bee.jpg">',
    '<img src="/small.jpg" srcset="/w_1,h_1/small.jpg 300w,/bee.jpg 1400w, /huge.jpg 4000w">',
    '<picture><source srcset="/bee.jpg"><img></picture>',
    '<img src="/count.gif" width="1" height="1"><img src="/bee.jpg"><img src="/bee.jpg">',
  ])("finds the picture in %s", (markup) => {
    expect(picturesOf(htmlOf(markup))).toEqual([`${SITE}/bee.jpg`]);
  });
});

test("the reader says so when a page is too long for it, and the text stays whole", () => {
  const { text, html } = readPage(parseHtml(`<p>${"word ".repeat(900_000)}end</p>`), new URL(SITE));
  expect([text.slice(-8), html.slice(-70)]).toEqual(["word end", expect.stringContaining("too long to show")]);
});

describe("safe HTML", () => {
  const stored = (url) => (url === `${SITE}/a.jpg?b&c` ? "/pictures/1" : undefined);

  test("shows stored pictures, and no others", () => {
    const html = htmlOf('<img src="/a.jpg?b&amp;c" alt="A &quot;bee&quot;"><img src="/other.jpg">');
    expect(safeHtml(html, stored)).toBe('<p><img src="/pictures/1" alt="A &#x22;bee&#x22;"></p>');
  });

  test("opens links elsewhere, except those within the article", () => {
    expect(safeHtml(`<a href="${SITE}/">a</a><a href="#note">1</a><p id="note">b</p>`, stored)).toBe(
      `<a href="${SITE}/" target="_blank" rel="noopener noreferrer">a</a><a href="#reader-note">1</a><p id="reader-note">b</p>`,
    );
  });

  test.each([
    "<script>alert(1)</script>",
    '<p onclick="alert(1)" style="background:url(//alert.example)">a</p>',
    '<a href=" java\nscript:alert(1)">a</a>',
    '<a href="/api/alert">a</a>',
    '<svg><a xlink:href="javascript:alert(1)">a</a></svg>',
    '<iframe src="//alert.example"></iframe><form action="//alert.example"></form>',
    `<img src="${SITE}/a.jpg?b&amp;c" srcset="//alert.example/a.jpg" onerror="alert(1)">`,
  ])("disarms %s", (markup) => {
    expect(safeHtml(markup, stored)).not.toContain("alert");
  });

  test("of plain text keeps its lines, and its angle brackets as text", () => {
    expect(safeHtml(textAsHtml("a <b>\nc\n\nd"), stored)).toBe("<p>a &#x3C;b><br>c</p><p>d</p>");
  });
});

describe("a forum's thread", () => {
  const post = (name, words, around = "") =>
    `<div class="post"><h4>${name}</h4>${around}<div class="content">${words}</div></div>`;
  const trappings = `<div class="userTitle">Veteran</div><dl><dd>Posts: 1,109</dd></dl><div>#2</div>
    <div class="signature">Bees forever</div><span class="likes">3 Likes</span>`;
  const read = (posts) => readPage(parseHtml(`<h1>Hives</h1><div>${posts.join("")}</div>`), new URL(SITE));

  test("keeps who said what, without ranks, counts and signatures", () => {
    const { html, text } = read(
      ["drone", "queen", "scout"].map((name) => post(name, `${PROSE}<p>Offline</p>`, trappings)),
    );
    expect(html).toMatch(/drone.*Offline.*queen.*Offline.*scout.*Offline/);
    expect(html + text).not.toMatch(/Veteran|Posts|#2|forever|Likes/);
  });

  test("is not taken for a post among teasers, whose rating is content", () => {
    const review = post("Smokers", `${PROSE}<div class="rating">Four stars of five.</div>`);
    expect(read([review, post("Veils", ""), post("Gloves", "")]).text).toContain("Four stars");
  });
});
