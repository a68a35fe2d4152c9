// Within an article, everything is kept unless there is evidence against it.
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { parseHtml } from "../../../../trigger/extract/pages/html.js";
import { readPage } from "../../../../trigger/extract/pages/read-page.js";
import { picturesOf } from "../../../../trigger/extract/pages/reader.js";

const SENTENCE = "The keepers talk about honey when the pear trees flower.";
const PASSAGE = `${SENTENCE} `.repeat(8).trim();
const PROSE = `<p>${PASSAGE}</p>`.repeat(2);
const SITE = "https://valley.example";

/** What becomes of markup that stands in the middle of an article. */
function read(markup, options = {}) {
  const source = `<nav><a href="/">Home</a></nav><article>${PROSE}${markup}${PROSE}</article>`;
  const { text, html, ...page } = readPage(parseHtml(source), new URL(`${SITE}/news/hives`), options);
  return { ...page, text: text.replaceAll(PASSAGE, "").trim(), html: html.replaceAll(PROSE, "") };
}

describe("an aside in the running text", () => {
  const WARNING = "The next command erases the database.";

  test.each([
    `<aside class="admonition warning"><p>${WARNING}</p></aside>`,
    `<aside>${WARNING}</aside>`,
    `<div><aside role="note"><p>${WARNING}</p></aside></div>`,
    `<div role="complementary"><p>${WARNING}</p></div>`,
    '<aside><p>The next command erases <a href="/database">the database</a>.</p></aside>',
  ])("is kept: %s", (markup) => {
    const { text, html } = read(`${markup}<pre>reset --all</pre>`);
    expect(text).toBe(`${WARNING}\n\nreset --all`);
    expect(html).toContain("The next command erases");
  });

  test.each([
    ["a quotation from the text", `<aside>“${SENTENCE}”</aside>`],
    ["links", '<aside><p>See <a href="/wax">all about wax and combs</a></p></aside>'],
    ["a teaser", `<aside><a href="/wax"><img src="/wax.jpg"></a><p>${WARNING}</p></aside>`],
    ["a form", `<aside><p>${WARNING}</p><input type="email"></aside>`],
    ["named as an advertisement", `<aside class="promo">${WARNING}</aside>`],
    ["hidden", `<aside hidden>${WARNING}</aside>`],
  ])("is dropped if it is %s", (_, markup) => {
    expect(read(markup)).toMatchObject({ text: "", html: "" });
  });
});

test.each([
  ['<p><a href="/the-tide-table-for-next-year.pdf">The tide table</a></p>', "The tide table"],
  ['<p><a href="/manual/install">How to install it</a></p>', "How to install it"],
  ['<p><a href="https://tides.example/what-the-moon-does-to-us">The study</a></p>', "The study"],
  ['<p><a href="/news/why-the-pears-flowered-early">Why the pears flowered early</a></p>', ""],
  ['<blockquote><p>Go gently.</p><footer><b class="author">Ada</b></footer></blockquote>', "Go gently.\n\nAda"],
])("%s reads as %j", (markup, text) => {
  expect(read(markup).text).toBe(text);
});

describe("a picture", () => {
  const BASE64 = Buffer.alloc(900, 7).toString("base64");
  const DATA = `data:image/png;base64,${BASE64}`;
  const embeddedIn = ({ html, embedded }) => picturesOf(html).map((url) => embedded.get(url) ?? url);

  test.each([
    '<img src="/loading-dock.png">',
    '<img src="/blank-form.gif">',
    '<img src="/pixel-8.png">',
    '<img src="/timeline.png" width="600" height="40">',
    '<img src="/new.png" class="logo" width="800" height="600">',
  ])("is kept: %s", (markup) => {
    expect(picturesOf(read(markup).html)).toEqual([SITE + /src="(.*?)"/.exec(markup)[1]]);
  });

  test("that is named like a placeholder gives way to another address, and is no cover", () => {
    expect(read('<picture><source srcset="/bee.jpg"><img src="/blank.gif"></picture>').imageUrl).toBe(
      `${SITE}/bee.jpg`,
    );
    expect(read('<img src="/blank.gif">').imageUrl).toBeNull();
  });

  test("is shown each time that it is used, but not twice in a row", () => {
    const figure = (caption) =>
      `<figure><p><img src="${SITE}/a.jpg" alt=""></p><figcaption>${caption}</figcaption></figure>`;
    expect(read(figure("Front") + figure("Lever")).html).toBe(figure("Front") + figure("Lever"));
    expect(read('<img src="/a.jpg"> <img src="/a.jpg">').html.match(/<img/g)).toHaveLength(1);
  });

  test("that is embedded outranks a late address only in a saved copy", () => {
    const markup = `<img src="${DATA}" data-src="/bee.jpg">`;
    expect(embeddedIn(read(markup, { isSavedCopy: true }))).toEqual([BASE64]);
    expect(embeddedIn(read(markup))).toEqual([`${SITE}/bee.jpg`]);
    expect(embeddedIn(read(`<img src="${DATA}">`))).toEqual([BASE64]);
  });

  test("is found in the CSS variable where SingleFile has put it", () => {
    const image = `<img src='data:image/svg+xml,<svg/>' style="background-image:var(--sf-img-3)!important">`;
    const markup = `<style>:root{--sf-img-3: url("${DATA}")}</style>${image}`;
    expect(embeddedIn(read(markup, { isSavedCopy: true }))).toEqual([BASE64]);
  });

  test("is made of a drawing in SVG, which opens as a file of its own", async () => {
    const page =
      read(`<svg viewBox="0 0 600 300" xmlns:xlink="http://www.w3.org/1999/xlink" sketch:id=a><title>Low water</title>
      <linearGradient id="g"/><script>alert(1)</script><text>Quay&nbsp;&amp; bar</text></svg>`);
    expect(page.html).toMatch(/<img src="[^"]+" alt="Low water">/);
    const file = Buffer.from(embeddedIn(page)[0], "base64");
    expect(await sharp(file).metadata()).toMatchObject({ format: "svg", width: 600, height: 300 });
    expect(String(file)).toContain("<linearGradient");
    expect(String(file)).not.toContain("alert");
  });
});

describe("an icon", () => {
  test.each([
    ['<img src="/y.png" width="16" height="16" alt="Yes">', "Yes"],
    ['<svg width="16" viewBox="0 0 512 512"><title>No</title><path/></svg>', "No"],
    ['<span role="img" aria-label="Included"></span>', "Included"],
    ['<i class="fa fa-check" aria-hidden="true" title="Yes"></i>', "Yes"],
    ['<svg aria-hidden="true"></svg><span class="sr-only">Extra</span>', "Extra"],
    ['<input type="checkbox" disabled checked>', "☒"],
    ['<i class="fa fa-check fa-2x"></i>', "✓"],
    ['<span class="flex space-x-2"><svg class="lucide lucide-x"><path/></svg></span>', "✗"],
    ['<div><svg><use href="#icon-tick"/></svg></div>', "✓"],
    ['<i class="bi bi-x-circle-fill"></i>', "✗"],
  ])("in a table says its word: %s", (icon, word) => {
    const { text, html } = read(
      `<table><tr><th>Berth</th><th>Power</th></tr><tr><td>Inner</td><td>${icon}</td></tr></table>`,
    );
    expect(text).toBe(`Berth Power\n\nInner ${word}`);
    expect(html).toContain(`<td>${word}</td>`);
  });

  test.each(['<i class="fa fa-star fa-2x space-x-2"></i>', '<button><i class="fa fa-times"></i></button>'])(
    "that is neither a tick nor a cross says nothing: %s",
    (icon) => {
      expect(
        read(`<table><tr><th>Berth</th><th>Power</th></tr><tr><td>Inner</td><td>${icon}</td></tr></table>`).text,
      ).not.toMatch(/[✓✗]/);
    },
  );

  test.each([
    ['Press <img src="/g.png" width="16" alt="Settings"> twice.', "Press Settings twice."],
    ['<img src="/f.png" width="16" alt="France"> France won.', "France won."],
    ['Tell all. <a href="/f"><img src="/f.png" width="16" alt="Facebook"></a>', "Tell all."],
  ])("in %s gives %j", (markup, text) => {
    expect(read(`<p>${markup}</p>`).text).toBe(text);
  });
});

describe("a formula", () => {
  const THREE_QUARTERS = "<mfrac><mn>3</mn><mn>4</mn></mfrac>";
  const MATH = `<math>${THREE_QUARTERS}</math>`;
  const drawn = (kind, content) => `<g data-mml-node="${kind}">${content}</g>`;

  test.each([
    [MATH, "3/4"],
    [`<math><mn>2</mn>${THREE_QUARTERS}</math>`, "2 3/4"],
    ["<math><msup><mn>10</mn><mn>5</mn></msup><mi>m</mi></math>", "10^5 m"],
    [
      "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mrow><mn>2</mn><mi>c</mi></mrow></mfrac></math>",
      "(a+b)/(2c)",
    ],
    ["<math><mi>d</mi><mo>=</mo><msqrt><mn>2</mn><msub><mi>h</mi><mn>0</mn></msub></msqrt></math>", "d = √(2h_0)"],
    [`<math><semantics>${THREE_QUARTERS}<annotation>\\frac34</annotation></semantics></math>`, "3/4"],
    [`<span><span style="display: none">${MATH}</span><img src="/f.svg" aria-hidden="true"></span>`, "3/4"],
    [`<span class="katex"><span>${MATH}</span><span aria-hidden="true">43</span></span>`, "3/4"],
    [
      `<mjx-container><svg aria-hidden="true"></svg><mjx-assistive-mml>${MATH}</mjx-assistive-mml></mjx-container>`,
      "3/4",
    ],
    [
      `<mjx-container><svg>${drawn("msup", drawn("mi", '<use data-c="1D465"/>') + drawn("mn", '<use data-c="32"/>'))}</svg></mjx-container>`,
      "x^2",
    ],
    ['<span class="MathJax_Preview">x^2</span><script type="math/tex">x^2</script>', "x^2"],
    ['1<span class="sr-only">+</span><span>3</span>⁄<span>4</span>', "1+3⁄4"],
    ["101<sub>2</sub>", "101_2"],
  ])("%s reads as %s", (markup, text) => {
    expect(read(`<p>Take ${markup} of it.</p>`).text).toBe(`Take ${text} of it.`);
  });
});
