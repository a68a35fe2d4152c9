import { describe, expect, test } from "vitest";
import { parseHtml } from "../../../../trigger/extract/pages/html.js";
import { readPage } from "../../../../trigger/extract/pages/read-page.js";

const read = (markup) => readPage(parseHtml(markup), new URL("https://valley.example/news/hives"));
const linked = (data) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;
const prose = (count) =>
  Array.from(
    { length: count },
    (_, n) =>
      `<p>In year ${n}, ${"the keepers talked about honey when the pear trees flowered, ".repeat(3)}and so on.</p>`,
  ).join("");
const HEAD = '<title>Hives</title><meta property="og:type" content="article">';
const article = (body) => `${HEAD}<article><h1>Hives</h1>${body}</article>`;
const replies = (count) =>
  Array.from(
    { length: count },
    (_, n) =>
      `<div class="entry"><p>Reader ${n} remarks that ${"nobody listens to those who remember, ".repeat(5)}alas.</p></div>`,
  ).join("");
const NOTE = "A quillwort grew by the gate.";
const LONG_NOTE = `${NOTE} ${"It had been there for as long as anyone could recall. ".repeat(2)}`;

test.each([
  ["a section with the id of a banner", article(`${prose(8)}<div id="cookies"><h2>Cookies</h2><p>${NOTE}</p></div>`)],
  [
    "a section with the id of a button",
    article(`${prose(8)}<div id="sharing-a-hive"><h2>2.1 Sharing a hive</h2><p>${NOTE}</p></div>`),
  ],
  [
    "one of a series of sections",
    article(
      ["tools", "comments"]
        .map((id, n) => `<section id="${id}"><h2>Part ${n}</h2>${n ? `<p>${NOTE}</p>` : prose(8)}</section>`)
        .join(""),
    ),
  ],
  ["a section that is called Share", article(`${prose(8)}<section><h2>Share</h2><p>${NOTE}</p></section>`)],
  [
    "a body under a count of its replies",
    article(`<div><h4>3 comments</h4><p>${NOTE}</p>${prose(8)}</div>`) + replies(2),
  ],
  ["a term with such an id", article(`${prose(8)}<dl><dt id="http.cookies">${NOTE}</dt></dl>`)],
  [
    "a chapter before a longer one",
    article(`<section><h2>One</h2><p>${NOTE}</p></section><section><h2>Two</h2>${prose(30)}</section>`),
  ],
  [
    "a chapter after a longer one",
    article(`<div><h2>One</h2><div>${prose(30)}</div></div><div><h2>Two</h2><p>${NOTE}</p></div>`),
  ],
  ["a chapter of another level", article(`<div><h2>One</h2>${prose(30)}</div><h2>Two</h2><p>${NOTE}</p>`)],
  [
    "a part of a body that is cut in two",
    article(`<div class="text">${prose(30)}</div><div class="ad"></div><div class="text"><p>${LONG_NOTE}</p></div>`),
  ],
  ["a standfirst", article(`<div class="lead"><p>${LONG_NOTE}</p></div><div>${prose(12)}</div>`)],
  [
    "an article before unmarked replies",
    `${HEAD}<h1>Hives</h1><div><p>${NOTE}</p>${prose(4)}</div><div>${replies(60)}</div>`,
  ],
  [
    "a short post before many replies",
    `<h1>Hives</h1><div><p>${NOTE}</p></div><div id="comments">${replies(60)}</div>`,
  ],
  [
    "a forum's question",
    `<h1>Hives</h1><div class="question"><p>which quillwort is this</p></div><div class="answers">${replies(20)}</div>`,
  ],
  [
    "a first post before a long one",
    `<div class="post odd"><p>${NOTE}</p></div><div class="post even">${prose(20)}</div>`,
  ],
  [
    "a question that is only in JSON-LD",
    `${linked({ "@type": "QAPage", mainEntity: { "@type": "Question", text: NOTE } })}${replies(5)}`,
  ],
  [
    "footnotes after the body",
    article(`<div>${prose(12)}</div><footer class="footnotes"><ol><li>${NOTE}</li></ol></footer>`),
  ],
  [
    "footnotes in an article's footer",
    article(`<div>${prose(12)}</div><footer><ol class="footnotes"><li>${NOTE}</li></ol></footer>`),
  ],
  [
    "a footnote that is a link",
    article(`${prose(12)}<aside role="doc-footnote"><a href="/source">${NOTE}</a></aside>`),
  ],
  [
    "a table of links",
    article(
      `${prose(8)}<table><tr><td><a href="/a">quillwort</a><td><a href="/b">Bog</a><tr><td><a href="/c">Fern</a><td><a href="/d">Wood</a></table>`,
    ),
  ],
  [
    "a table beside the body",
    article(
      `<div>${prose(8)}</div><div><table><tr><th>Plant<th>Place<tr><td><a href="/a">quillwort</a><td><a href="/b">Bog</a></table></div>`,
    ),
  ],
  [
    "a list of links that the text announces",
    article(
      `${prose(8)}<p>We found these:</p><ul><li><a href="/a">quillwort</a><li><a href="/b">fern</a></ul>${prose(1)}`,
    ),
  ],
  [
    "text that is only in JSON-LD",
    `${linked({ "@type": "NewsArticle", articleBody: `<p>Ferns &amp; moss.</p><p>${NOTE}</p>` })}<div id="app"></div>`,
  ],
  [
    "the rest of a teaser, from JSON-LD",
    linked({ "@type": "NewsArticle", articleBody: `${"Ferns and moss. ".repeat(40)}\n${NOTE}` }) +
      article("<p>Ferns and moss.</p>"),
  ],
  [
    "a recipe that is only in JSON-LD",
    `${linked({ "@type": "Recipe", recipeIngredient: ["1 egg"], recipeInstructions: [{ "@type": "HowToStep", text: NOTE }] })}<div id="app"></div>`,
  ],
])("%s is read", (_, markup) => {
  const { text, html } = read(markup);
  expect(text).toContain("quillwort");
  expect(html).toContain("quillwort");
});

test.each([
  [
    "replies under a heading that counts them",
    `${article(prose(4))}<div><h2>61 Kommentare</h2><p>${NOTE}</p>${replies(60)}</div>`,
  ],
  [
    "the replies to a post with no metadata",
    `<h1>Hives</h1><div class="entry-content">${prose(4)}</div><div id="comments"><p>${NOTE}</p>${replies(30)}</div>`,
  ],
  ["a blog's comments", article(`${prose(8)}<section id="comments"><h2>Comments</h2><p>${NOTE}</p></section>`)],
  [
    "a box of other stories",
    article(`${prose(8)}<div><h3>Das könnte Sie auch interessieren</h3><p>${LONG_NOTE}</p></div>`),
  ],
  ["a pointer to another story", article(`${prose(4)}<p>Lire aussi : <a href="/a">quillwort</a></p>${prose(4)}`)],
  ["the stories that follow", `${article(prose(4))}${`<article><p>${NOTE}</p>${prose(6)}</article>`.repeat(3)}`],
])("an article is read without %s", (_, markup) => {
  const { text, html } = read(markup);
  expect(text).toContain("In year 3");
  expect(text + html).not.toContain("quillwort");
});

test.each([
  ['40<sup><a href="#n2">2</a></sup> hives', "40[2] hives"],
  ['40<a href="#n2"><sup>2</sup></a> hives', "40[2] hives"],
  ['40<a href="#n2" role="doc-noteref">2</a> hives', "40[2] hives"],
  ['40<sup><a href="#n2">[2]</a></sup> hives', "40[2] hives"],
  ["hives<sup>2</sup> of 10<sup>4</sup> bees on the 4<sup>th</sup>", "hives[2] of 10^4 bees on the 4th"],
  ['A note. <a href="#mark">↩</a>', "A note."],
])("the marks in %s are set apart", (markup, text) => {
  expect(read(`<p>${markup}</p>`).text).toBe(text);
});

test("a footnote's mark leads to the note", () => {
  const mark = '<p>So they say.<sup><a href="#n1">1</a></sup></p>';
  const { html } = read(article(`<div>${prose(8)}${mark}</div><ol class="footnotes"><li id="n1">${NOTE}</li></ol>`));
  expect(html).toContain(`${mark}<ol><li id="n1">${NOTE}</li></ol>`);
});

test("a gloss is not taken for the title", () => {
  const gloss = linked({ "@type": "Article", name: "Skep", headline: "type of beehive" });
  expect(read(`<title>Skep - Beepedia</title>${gloss}`).title).toBe("Skep");
  const siteName = linked({ "@type": "Article", name: "Beepedia", headline: "Skeps are back" });
  expect(read(`<title>The return of the skep - Beepedia</title>${siteName}`).title).toBe("Skeps are back");
});

test.each([
  ['<p class="byline">By <span class="author">Ada Example</span>, 2 April 2024</p>', "Ada Example"],
  ["<p>By Ada Example and Bo Example | 2 April</p>", "Ada Example and Bo Example"],
  ["<div>Von Ada Example am 2. April</div>", "Ada Example"],
  ['<span>Posted on 2 April by <a href="/author/ada">ada</a></span>', "ada"],
  ["<p>作者：山田</p>", "山田"],
  ["<p>By the way, it rained.</p>", null],
  ["<h2>By Train</h2>", null],
  ['<div class="comments"><b class="author">Bo Example</b></div>', null],
])("the byline %s names %s", (byline, author) => {
  expect(read(article(byline + prose(8))).author).toBe(author);
});

describe("the article's own picture", () => {
  const small = '<img src="/logo.png"><img src="/thumb.jpg" width="80">';

  test("is the cover where the metadata has none", () => {
    const page = `<header><img src="/banner.jpg"></header>${article(`${small}<img data-src="/bee.jpg">${prose(8)}`)}`;
    expect(read(page).imageUrl).toBe("https://valley.example/bee.jpg");
    expect(read(`<meta property="og:image" content="/a.jpg">${page}`).imageUrl).toBe("https://valley.example/a.jpg");
  });

  test("may stand above the body, and keeps its caption for the reader", () => {
    const { text, html } = read(
      article(`<figure><img src="/bee.jpg"><figcaption>A drone</figcaption></figure><div>${prose(8)}</div>`),
    );
    expect(html).toMatch(/^<figure>.*bee\.jpg.*<figcaption>A drone<\/figcaption><\/figure><p>In year 0/);
    expect(text).toMatch(/^In year 0/);
  });
});
