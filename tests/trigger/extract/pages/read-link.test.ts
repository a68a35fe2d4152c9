import { afterAll, expect, test, vi } from "vitest";
import { downloadFile } from "../../../../trigger/extract/fetch/download.js";
import { parseHtml } from "../../../../trigger/extract/pages/html.js";
import { nextPage } from "../../../../trigger/extract/pages/next-page.js";
import { readLink } from "../../../../trigger/extract/pages/read-link.js";
import { readOriginals } from "../../../../trigger/extract/pages/read-originals.js";
import { articleHtml, type Reply, reply, startSite } from "../../../support/site.js";
import { docx } from "../../../support/word.js";

vi.stubEnv("INTAKE_FETCH_ALLOW", "127.0.0.1/32");
const site = await startSite();
afterAll(() => site.close());

const at = (body: string | Buffer, type = "text/html") => site.address(reply.body(body, type)).url;
const latin1 = (text: string) => Buffer.from(text, "latin1");
const PNG = latin1("\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\0\0\0\0\0\0\0\0IDAT");

async function pageAt(url: string, options = {}) {
  const found = await readLink(url, options);
  if (found.type !== "page") throw new Error(`Expected a page, not ${found.type}.`);
  return found.page;
}

test("an article takes one request, and a user may call it something else", async () => {
  const { url, requests } = site.address(reply.article({ word: "quillwort" }));
  expect(await pageAt(url)).toMatchObject({ kind: "article", text: expect.stringMatching(/^quillwort Beekeepers/) });
  expect(requests).toHaveLength(1);
  expect((await pageAt(url, { as: "webpage" })).kind).toBe("webpage");
});

test.each([
  ["document", latin1("%PDF-1.7\n")],
  ["document", latin1("\r\nNotice: a warning\n%PDF-1.4\n1 0 obj")],
  ["document", docx("Minutes")],
  ["image", PNG],
  ["image", latin1("II*\0\0\0\x10\0")],
])("a %s is known by its first bytes, whatever its stated type and size", async (type, head) => {
  const endless: Reply = (response) =>
    response.writeHead(200, { "content-type": "text/html", "content-length": 9e7 }).write(Buffer.concat([head], 5000));
  const url = site.address(endless).url.replace("//", "//ada:secret@");
  expect(await readLink(url)).toEqual({ type, url });
});

test("a page is a page, whatever its stated type", async () => {
  for (const type of ["application/pdf", "image/png", "text/plain"]) {
    expect((await pageAt(at(articleHtml(), type))).title).toBe("Spring among the hives");
  }
});

test.each([
  Buffer.concat([latin1("PK\x03\x04")], 200),
  Buffer.from(Array.from({ length: 9000 }, (_, index) => index * 7)),
  '<?xml version="1.0"?><svg></svg>',
])("other files are unsupported (%#)", async (body) => {
  await expect(readLink(at(body))).rejects.toMatchObject({ name: "PermanentStepError:unsupported_content" });
});

test.each([
  ["東京", latin1('<meta charset="shift_jis"><title>\x93\x8c\x8b\x9e</title>'), "text/html"],
  [
    "北京",
    latin1('<meta http-equiv=content-type content="text/html; charset=gb2312"><title>\xb1\xb1\xbe\xa9</title>'),
    "text/html",
  ],
  ["서울", latin1("<title>\xbc\xad\xbf\xef</title>"), 'text/html; charset="EUC-KR"'],
  ["“café”", latin1("<title>\x93caf\xe9\x94</title>"), "text/html; charset=iso-8859-1"],
  ["Grüße", Buffer.from("<title>Grüße</title>"), "text/html; charset=nonsense"],
  ["Grüße", Buffer.from("\ufeff<title>Grüße</title>", "utf16le"), "text/html"],
  [
    "Ода",
    latin1(
      `<script>${"// <meta charset=utf-8>\n".repeat(200)}</script><meta charset=koi8-r><title>\xef\xc4\xc1</title>`,
    ),
    "text/html",
  ],
  ["Ода", latin1('<?xml version="1.0" encoding="koi8-r"?><html><title>\xef\xc4\xc1</title>'), "application/xhtml+xml"],
  ["Grüße", Buffer.from('<meta charset="utf-16"><title>Grüße</title>'), "text/html"],
  ["Grüße aus Köln", latin1("<title>Grüße aus Köln</title>"), "text/html"],
  ["Grüße", Buffer.from(`<style>${"a{} ".repeat(80_000)}</style><title>Grüße</title>`), "text/html"],
  [
    "東京",
    latin1(
      `<title>\x93\x8c\x8b\x9e</title>${"\x82\xb1\x82\xea\x82\xcd\x93\x8c\x8b\x9e\x82\xc5\x82\xb7\x81\x42".repeat(5)}`,
    ),
    "text/html",
  ],
  ["Grüße <meta charset=koi8-r>", Buffer.from("Grüße <meta charset=koi8-r>"), "text/plain"],
])("%s is read in the page's own encoding", async (title, body, type) => {
  expect((await pageAt(at(body, type), { keepAnyway: true })).title).toBe(title);
});

test("NUL bytes and broken Unicode are cleaned", async () => {
  const head = String.raw`<script type="application/ld+json">{"@type":"Article","author":"A\u0000da \ud83d"}</script>`;
  const page = await pageAt(at(articleHtml({ title: "Hi\0ves", word: "be\0fore", head })));
  expect(page).toMatchObject({ title: "Hives", author: "Ada \ufffd", text: expect.stringMatching(/^before/) });
});

test("plain text keeps its lines and its angle brackets", async () => {
  const page = await pageAt(at("BMW notes\r\n\r\nif a <b then\r\n  stop", "text/plain"));
  expect(page).toMatchObject({ title: "BMW notes", text: "BMW notes\n\nif a <b then\n  stop" });
});

test("Markdown loses its marks but not its code", async () => {
  const markdown =
    '---\nauthor: Ada\n---\n<p align="center"></p>\n\n# Hives\n\nA **[guide](/a)**.\n\n```sh\n# count\n```\n';
  const page = await pageAt(at(markdown, "text/markdown"));
  expect(page).toMatchObject({ title: "Hives", author: "Ada", text: "Hives\n\nA guide.\n\n# count" });
});

test("what an editor or a terminal leaves unseen makes no difference", async () => {
  const clean = "---\ntitle: Hives\n---\nPale and _mild_ honey_dew.\n";
  const saved = "\ufeff--- \r\ntitle: Hives \r\n--- \r\n\x1b[32mPale\u00a0and\x1b[0m _mild_ honey_dew. \r\n";
  for (const source of [clean, saved]) {
    expect(await pageAt(at(source, "text/markdown"))).toMatchObject({
      title: "Hives",
      text: "Pale and mild honey_dew.",
    });
  }
});

test("a refusal carries what was fetched, with no password", async () => {
  const end = site.address(reply.status(204)).url;
  const { url } = site.address(reply.status(302, { location: end }));
  await expect(readLink(url.replace("//", "//ada:secret@"))).rejects.toMatchObject({
    reason: "unsupported_content",
    original: { bytes: Buffer.alloc(0), url: end, requestedUrl: url },
  });
  expect(await pageAt(url, { keepAnyway: true })).toMatchObject({ title: null, text: "" });
});

/** An article whose pages each link to the next, up to `last`. Those from `gone` on are missing. */
function pagedArticle({ last, gone = Infinity, word = (number) => `part${number}` }) {
  return site.address((response, request) => {
    const number = Number(/page=(\d+)/.exec(request.url)?.[1] ?? 1);
    const head = number < last ? `<link rel="next" href="?page=${number + 1}">` : "";
    (number < gone ? reply.article({ word: word(number), head }) : reply.status(404))(response, request);
  }).url;
}

test("an article's further pages are fetched with it, and read again with no network", async () => {
  const url = pagedArticle({ last: 3 });
  const { page, originals, warning } = await readLink(url);
  expect([page.text.match(/part\d/g), warning]).toEqual([["part1", "part2", "part3"], null]);
  expect(originals.map((original) => original.url)).toEqual([url, `${url}?page=2`, `${url}?page=3`]);
  expect(readOriginals(originals)).toEqual(page);
});

test.each([
  [{ last: 5, gone: 3 }, 2, expect.stringMatching(/from page 3 on.*404/)],
  [{ last: 50 }, 10, expect.stringMatching(/from page 11 on.*up to 10 pages/)],
  [{ last: 5, word: () => "same" }, 1, null],
])("an article in pages %j keeps %d of them", async (pages, kept, warning) => {
  expect(await readLink(pagedArticle(pages))).toMatchObject({ originals: { length: kept }, warning });
});

test.each([
  ["/hives", '<a href="/hives/2/">2</a>', "/hives/2/"],
  ["/hives.html", '<a href="hives_2.html">下一页</a>', "/hives_2.html"],
  ["/hives", '<a href="/hives/seite-2">Weiter</a>', "/hives/seite-2"],
  ["/read?id=7&page=3", '<a href="?id=7&page=4">Next</a>', "/read?id=7&page=4"],
  ["/posts/1", '<a rel="next" href="/posts/2">Next</a>', undefined],
  ["/?p=1", '<link rel="next" href="/?p=2">', undefined],
  ["/hives", '<a href="/hives-2">Hives, a year later</a>', undefined],
  ["/hives", '<a href="/hives/comment-page-2">2</a><a href="/news?page=2">2</a>', undefined],
  ["/hives", '<a rel="next" href="https://other.example/hives?page=2">Next</a>', undefined],
])("after %s with %s, the next page is %s", (path, link, next) => {
  const url = new URL(path, "https://valley.example");
  expect(nextPage(parseHtml(link), url, url, 1)?.href.slice(url.origin.length)).toBe(next);
});

const refresh = (order: string) => `<meta http-equiv="Refresh" content="${order}">`;

test("a meta refresh is followed, and counts as a redirect", async () => {
  let url = at(articleHtml());
  for (let hop = 0; hop < 5; hop++) {
    url = site.address(reply.status(301, { location: at(refresh(`0; URL='${url}'`)) })).url;
  }
  expect((await pageAt(url)).title).toBe("Spring among the hives");
  await expect(readLink(at(refresh(`1;${url}`)))).rejects.toMatchObject({ reason: "fetch_refused" });
});

test.each([
  refresh("5"),
  refresh("0;url=#top"),
  refresh("900;url=/bye"),
  `<noscript>${refresh("0;url=/no")}</noscript>`,
])("a page with %s is read where it is", async (head) => {
  expect((await pageAt(at(articleHtml({ head })))).title).toBe("Spring among the hives");
});

const SCRIPT = '<script src="/cdn-cgi/challenge-platform/h/g/orchestrate/chl_page/v1"></script>';

test.each([
  `<title>Just a moment...</title>${SCRIPT}`,
  "<title>Подождите</title><script>window._cf_chl_opt = {}</script>",
  "<title>shop.example</title><p>Please enable JS and disable any ad blocker</p>",
  '<title>Access to this page has been denied</title><div id="px-captcha"></div>',
  "<title>Access Denied</title><p>You don't have permission to access this server.</p>",
])("a challenge is a block under any status (%#)", async (body) => {
  for (const status of [200, 403, 503]) {
    const { url } = site.address((response) => response.writeHead(status, { "content-type": "text/html" }).end(body));
    for (const fetch of [readLink, downloadFile]) {
      await expect(fetch(url)).rejects.toMatchObject({ name: "PermanentStepError:source_blocked" });
    }
  }
});

test.each([
  articleHtml({ title: "Just a moment...", word: "Verify you are human, says the captcha.", head: SCRIPT }),
  `<title>Are you a robot?</title><article>${"Sites ask you to prove you are human. ".repeat(4)}</article>`,
  '<title>App</title><p>Draw here.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
  '<title>Contact</title><textarea></textarea><p>Confirm you are human</p><div class="g-recaptcha"></div>',
  "<title>Just a moment</title><p>A short poem about waiting.</p>",
])("a page that only resembles a challenge is read (%#)", async (body) => {
  expect((await readLink(at(body))).type).toBe("page");
});

test.each([
  ["deep nesting", `${"<div><b>".repeat(50_000)}marker`],
  ["19 MB of text", `${`<p>${"word ".repeat(999)}</p>`.repeat(3800)}<p>marker</p>`],
  ["a million elements", `${"<i></i>".repeat(1_000_000)}<p>mar<script>code</script><b>ker</b></p>`],
  ["100,000 attributes", `<p ${Array.from({ length: 100_000 }, (_, index) => `a${index}`).join(" ")}>marker`],
])("a page with %s is read", async (_, body) => {
  expect((await pageAt(at(body))).text.includes("marker")).toBe(true);
});
