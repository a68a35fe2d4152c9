import { describe, expect, test } from "vitest";
import { parseHtml } from "../../../../trigger/extract/pages/html.js";
import { readPage } from "../../../../trigger/extract/pages/read-page.js";
import { amount, isoDate } from "../../../../trigger/extract/pages/values.js";

const read = (markup: string) => readPage(parseHtml(markup), new URL("https://www.valley.example/news/hives"));
const meta = (name: string, content: string) => `<meta property="${name}" content="${content}">`;
const linked = (data: object) => `<script type="application/ld+json">${JSON.stringify(data)}</script>`;
const passage = (word: string) =>
  `${word} ${"is what the keepers talk about when the pear trees flower. ".repeat(4)}`.trim();
const prose = (...words: string[]) => words.map((word) => `<p>${passage(word)}</p>`).join("");
const passages = (...words: string[]) => words.map(passage).join("\n\n");
const ARTICLE = meta("og:type", "article");

describe("the main text", () => {
  test("of an article leaves out all that surrounds it", () => {
    const { text } = read(`${ARTICLE}<title>Hives</title><nav><a href="/">Home</a></nav>
      <div id="cookie-notice">${prose("a", "b", "c", "d", "e")}</div>
      <div class="sidebar-layout"><article><h1>Hives</h1>${prose("Honey")}<div class="shareBar">Share</div>
      <p><a href="/news/why-the-pears-flowered-early">Read another story</a></p><p hidden>Sent!</p>${prose("Wax", "Pollen")}<h2>More</h2></article>
      <aside>${prose("Offer")}</aside></div><div id="comments">${prose("f", "g", "h", "i", "j")}</div>`);
    expect(text).toBe(passages("Honey", "Wax", "Pollen"));
  });

  test("of a discussion includes the replies", () => {
    const thread = `<div>${prose("Question")}</div><div class="comment">${prose("Answer")}</div>`;
    expect(read(linked({ "@type": "DiscussionForumPosting" }) + thread).text).toBe(passages("Question", "Answer"));
  });

  test("of a listing is its links", () => {
    const list = '<ul><li><a href="/a">Brass lamp</a><li><a href="/b">Oak stool</a></ul>';
    expect(read(`<nav><a href="/">Home</a></nav>${list}`)).toMatchObject({
      kind: "webpage",
      text: "Brass lamp\n\nOak stool",
    });
  });

  test.each([
    "<header>Free shipping</header>",
    "<form>Your address</form>",
    '<a class="btn">Buy now</a>',
    '<p aria-hidden="true">Star</p>',
    '<p class="hidden">Thank you</p>',
  ])("leaves out %s", (clutter) => {
    expect(read(clutter + prose("Honey", "Wax")).text).toBe(passages("Honey", "Wax"));
  });

  test.each([
    `<div role="tabpanel" hidden>${prose("Wax")}</div>`,
    `<div class="hidden md:block">${prose("Wax")}</div>`,
    `<section><header>${prose("Wax")}</header></section>`,
  ])("keeps what only looks like clutter (%#)", (content) => {
    expect(read(prose("Honey", "Pollen") + content).text).toBe(passages("Honey", "Pollen", "Wax"));
  });

  test("of a thread may stand in forms", () => {
    const posts = ["Honey", "Wax", "Pollen"].map((word) => `<form>${prose(word)}</form>`).join("");
    expect(read(prose("Question") + posts).text).toBe(passages("Question", "Honey", "Wax", "Pollen"));
  });

  test("of a product includes its description, once", () => {
    const lamp = `${linked({ "@type": "Product", description: "Made of brass." })}<h1>Lamp</h1><p>In stock</p>`;
    for (const markup of [lamp, `${lamp}<p>Made of brass.</p>`]) {
      expect(read(markup).text).toBe("Lamp\n\nIn stock\n\nMade of brass.");
    }
  });

  test("sets labels apart, but not the parts of a word", () => {
    expect(read("<p><b>Oak stool</b><i>In stock</i><i>$12</i> <b>H</b><i>oney</i>").text).toBe(
      "Oak stool In stock $12 Honey",
    );
  });

  test("keeps code, line breaks and table rows", () => {
    const code = '<pre>if (a) {\n  <span class="comment">// why</span>\n}</pre>';
    const { text } = read(`${code}<p>one<br>t<b>w</b>o &amp;\n three<table><tr><td>Size<td>12</table>`);
    expect(text).toBe("if (a) {\n  // why\n}\n\none\ntwo & three\n\nSize 12");
  });

  test("may be what the page offers to readers without scripts", () => {
    expect(read(`<div id="app"></div><noscript>${prose("Honey", "Wax")}</noscript>`).text).toBe(
      passages("Honey", "Wax"),
    );
  });
});

describe("metadata", () => {
  test("is gathered from JSON-LD, Open Graph and plain tags", () => {
    const story = {
      "@type": "NewsArticle",
      headline: "Bees &amp; pears",
      author: { "@id": "#ada" },
      datePublished: "2024-04-02T08:00:00+02:00",
    };
    const graph = linked({ "@graph": [story, { "@id": "#ada", name: "Ada Example" }] });
    const tags =
      meta("og:site_name", "Valley Post") + meta("og:image", "../cover.jpg") + meta("og:description", "In April.");
    expect(
      read(`<html lang="en-GB"><script type="application/ld+json">{broken</script>${graph}${tags}<p>Text`),
    ).toEqual({
      kind: "article",
      embedded: new Map(),
      title: "Bees & pears",
      text: "Text",
      html: "<p>Text</p>",
      author: "Ada Example",
      publishedAt: "2024-04-02T06:00:00.000Z",
      site: "Valley Post",
      description: "In April.",
      imageUrl: "https://www.valley.example/cover.jpg",
      declaredLanguage: "en",
      price: null,
    });
  });

  test.each([
    ["<title>Hives | Valley</title>", "Hives"],
    ["<title>Hives - a history</title>", "Hives - a history"],
    ["<svg><title>Icon</title></svg><h1>Hives</h1>", "Hives"],
  ])("%s is titled %s", (markup, title) => {
    expect(read(markup).title).toBe(title);
  });

  test.each([
    linked({ "@type": ["Product"], offers: [{ price: "49.50", priceCurrency: "eur" }] }),
    meta("og:type", "product") + meta("product:price:amount", "49,50") + meta("product:price:currency", "EUR"),
    '<div itemtype="https://schema.org/Product"><b itemprop="price">€49.50</b><meta itemprop="priceCurrency" content="EUR">',
  ])("a product has its price (%#)", (markup) => {
    expect(read(markup)).toMatchObject({ kind: "product", price: { amount: "49.50", currency: "EUR" } });
  });

  test("a book has all its authors", () => {
    const book = linked({
      "@type": ["Product", "Book"],
      name: "Hives",
      author: [{ name: "Ada Example" }, "Bo Example"],
    });
    expect(read(book)).toMatchObject({ kind: "book", title: "Hives", author: "Ada Example, Bo Example" });
  });

  test.each([
    ["video", meta("og:type", "video.other")],
    ["video", linked({ "@type": "VideoObject" })],
    ["article", linked([{ "@type": "VideoObject" }, { "@type": "Product" }, { "@type": "BlogPosting" }])],
    ["article", prose("Honey", "Wax", "Pollen")],
    ["webpage", linked(Array(5).fill({ "@type": "Product" }))],
  ])("the kind is %s (%#)", (kind, markup) => {
    expect(read(markup).kind).toBe(kind);
  });

  test.each([
    "undefined",
    "no image here",
    "{{ image }}",
    "javascript:a/b",
    "data:image/png;base64,AA",
    "http://",
    "/",
  ])("%s is no image", (rubbish) => {
    expect(read(meta("og:image", rubbish)).imageUrl).toBeNull();
    expect(read(meta("og:image", rubbish) + meta("twitter:image", "//cdn.example/a")).imageUrl).toBe(
      "https://cdn.example/a",
    );
  });

  test("prices are read as they are written around the world", () => {
    const written = ["$1,299.00", "1.299,00 €", "1 299,00", "1,299", 1299, "free"];
    expect(written.map(amount)).toEqual(["1299.00", "1299.00", "1299.00", "1299", "1299", null]);
  });

  test("a date with no zone is in UTC, and a doubtful one is left out", () => {
    for (const written of [
      "2024-04-02",
      "20240402",
      "2024/04/02",
      "April 2, 2024",
      "2024-04-02T00:00",
      "2024-04-02 00:00:00",
    ]) {
      expect(isoDate(written)).toBe("2024-04-02T00:00:00.000Z");
    }
    for (const written of ["01/02/2024", "0001-01-01", "1970-01-01", "2024-13-45", "page 2"])
      expect(isoDate(written)).toBeNull();
  });
});
