// Text, Markdown, HTML and Word files, through the real server.
import { afterAll, beforeAll, expect, test } from "vitest";
import { imageWithText, pdf, photo, scannedPage } from "../../support/files.js";
import { form, Product } from "../../support/product.js";
import { reply, startSite } from "../../support/site.js";
import { docx, drawing, paragraph } from "../../support/word.js";

const product = new Product({ INTAKE_FETCH_ALLOW: "127.0.0.1" });
const site = await startSite();
beforeAll(() => product.start());
afterAll(() => {
  site.close();
  return product.remove();
});

const readerOf = async (id) => (await product.get(`/api/items/${id}/reader`)).html;
const after = (id, action) => product.act(id, action).then(() => product.idle(id));

test.each([
  ["stores.txt", "Stores\n\nOrder paraffin."],
  ["stores.md", "# Stores\n\nOrder *paraffin*.\n\n<script>alert(1)</script>"],
  ["stores.html", "<h1>Stores</h1><p onclick=alert(1)>Order paraffin.</p><script>alert(1)</script>"],
  ["stores.docx", docx(paragraph("Stores", "Title") + paragraph("Order paraffin."))],
])("%s is read, found, read again, and downloads as a file that cannot run", async (name, content) => {
  const read = { status: "completed", kind: "document", title: "Stores", text: "Stores\n\nOrder paraffin." };
  const { id, originalUrl, ...item } = await product.idle(await product.upload(name, content));
  expect(item).toMatchObject({ ...read, fileName: name });
  expect(await product.list({ q: "paraffin" })).toContainEqual(expect.objectContaining({ id }));
  expect(await readerOf(id)).not.toContain("alert");
  expect(await after(id, "read-again")).toMatchObject({ ...read, version: 1 });

  const response = await fetch(product.url + originalUrl);
  expect(Buffer.from(await response.arrayBuffer())).toEqual(Buffer.from(content));
  expect(response.headers.get("content-disposition")).toMatch(/^attachment/);
  expect(response.headers.get("content-security-policy")).toMatch(/^sandbox;/);
});

test("a scan whose name and title say nothing is called by its heading, and is still found by its name", async () => {
  const scan = pdf([await scannedPage("Mooring Permit")], { title: "Adobe Photoshop PDF" });
  const { id, ...item } = await product.settled(await product.upload("scan0042.pdf", scan));
  expect(item).toMatchObject({ title: "Mooring Permit", ownTitle: null, fileName: "scan0042.pdf" });
  expect(await product.list({ q: "scan0042" })).toMatchObject([{ id }]);
});

test("a Word file keeps its picture through a replacement of another type, and a bad one changes nothing", async () => {
  const word = docx(paragraph("The first draft") + drawing("embed"), { picture: await photo() });
  const { id } = await product.idle(await product.upload("draft.docx", word));
  const replace = (...file) => product.ok("PUT", `/api/items/${id}/file`, form(...file)).then(() => product.idle(id));
  expect(await replace("draft.md", "The *second* draft")).toMatchObject({ text: "The second draft", version: 2 });
  expect(await replace("cut.docx", word.subarray(0, 900))).toMatchObject({ status: "completed", fileName: "draft.md" });

  expect(await after(id, "versions/1/restore")).toMatchObject({ text: "The first draft", fileName: "draft.docx" });
  const [, picture] = /<img src="([^"]+)"/.exec(await readerOf(id));
  expect((await product.call("GET", picture)).headers.get("content-type")).toBe("image/webp");
});

test("a match in a PDF names its page, past blank ones and in each version, and the file is sent only once", async () => {
  const { id, text, originalUrl } = await product.idle(
    await product.upload("a.pdf", pdf(["", "An eider", "", "Eider"])),
  );
  const matches = async () => (await product.get(`/api/items/${id}/matches?q=eider`)).matches;
  const found = [
    { start: 3, end: 8, page: 2 },
    { start: 10, end: 15, page: 4 },
  ];
  expect([text, await matches()]).toEqual(["An eider\n\nEider", found]);
  const known = { "if-none-match": (await product.call("GET", originalUrl)).headers.get("etag") };
  expect((await product.call("GET", originalUrl, undefined, known)).status).toBe(304);

  await product.ok("PUT", `/api/items/${id}/file`, form("b.txt", "Eider")).then(() => product.idle(id));
  expect(await matches()).toEqual([{ start: 0, end: 5, page: null }]);
  expect((await product.call("GET", originalUrl, undefined, known)).body).toBe("Eider");
  await after(id, "versions/1/restore");
  expect(await matches()).toEqual(found);
});

test("the reader marks matches in its text and nowhere else, up to a limit", async () => {
  const source = "[t**er**n](https://example.invalid/tern) & `<tern>`\n\nte\n\nrn\n\n";
  const { id } = await product.idle(
    await product.upload("a.md", source + `gull ${"sea ".repeat(50)}\n\n`.repeat(1001)),
  );
  const { html, marked } = await product.get(`/api/items/${id}/reader?q=tern`);
  expect(html.match(/<mark.*?<\/mark>/g).map((mark) => mark.replace(/\D*(\d)">(.*)<.*/, "$1$2"))).toEqual([
    "0t",
    "0er",
    "0n",
    "1tern",
  ]);
  expect(html).toContain('href="https://example.invalid/tern"');
  expect(marked).toEqual({ count: 2, hasMore: false, best: 0 });
  expect(await product.get(`/api/items/${id}/matches?q=gull`)).toMatchObject({
    matches: { length: 1000 },
    hasMore: true,
  });
});

test("links to Word and Markdown files are read as uploads are, whatever their stated type", async () => {
  const linked = async (body) => product.idle(await product.save(site.address(reply.body(body, "text/plain")).url));
  expect(await linked(docx("Trim the wicks."))).toMatchObject({ kind: "document", text: "Trim the wicks." });
  expect(await readerOf((await linked("# Chores\n\n- wicks")).id)).toBe("<h2>Chores</h2><ul><li>wicks</li></ul>");
  const old = await linked(Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex")], 600));
  expect(old.failure.message).toMatch(/old Office format/);
});

const FRENCH = "Nous vous remercions pour votre lettre et nous\nvous attendons dans le port avec votre bateau.";

test.each([
  ["lettre.png", () => imageWithText(FRENCH), /French.*tesseract.js-data\/fra/],
  ["lettre.pdf", async () => pdf(["A typed page in English.\n".repeat(20), await scannedPage(FRENCH)]), /French/],
  [
    "photo.pdf",
    async () => pdf([{ picture: { jpeg: await photo(), width: 640, height: 480 }, size: [160, 120] }]),
    /No text/,
  ],
  ["chart.docx", () => docx("Words", { parts: { "word/charts/chart1.xml": "<chart/>" } }), /holds charts/],
])("%s completes with a warning, on the item and in its history", async (name, make, warning) => {
  const item = await product.idle(await product.upload(name, await make()));
  expect(item).toMatchObject({ status: "completed", warning: expect.stringMatching(warning) });
  expect(JSON.stringify(await product.get(`/api/items/${item.id}/events`))).toMatch(warning);
});

test("a fetched page's drawing is stored for the reader", async () => {
  const prose = `<p>${"The keepers talk about honey when the pear trees flower. ".repeat(8)}</p>`;
  const figure = '<figure><svg width="600" height="300"><rect width="500" height="200"/></svg></figure>';
  const page = site.address(
    reply.body(`<title>Hives</title><article>${prose}${figure}${prose}</article>`, "text/html"),
  );
  const { id } = await product.idle(await product.save(page.url));
  const [, picture] = /<img src="([^"]+)"/.exec(await readerOf(id));
  expect((await product.call("GET", picture)).headers.get("content-type")).toBe("image/svg+xml");
});
