// The item tasks, from a save to a searchable item, through the real server.
import { randomBytes } from "node:crypto";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../../db/connection/connect.js";
import { deleteAbandonedFiles } from "../../../db/content/files.js";
import { findEmbeddedDatabase } from "../../../db/embedded/start.js";
import { imageWithText, pdf, photo, scannedPdf } from "../../support/files.js";
import { form, Product } from "../../support/product.js";
import { latch, reply, startSite } from "../../support/site.js";

const product = new Product();
const site = await startSite();
beforeAll(() => product.start());
afterEach(async () => {
  for (const scope of ["ocr-pages", "enrich-item", "analyze-media-cover"]) await product.set(scope, {});
});
afterAll(() => {
  site.close();
  return product.remove();
});

const saved = async (...replies) => product.idle(await product.save(site.address(...replies).url));
const uploaded = async (name, bytes) => product.idle(await product.upload(name, bytes));
const outline = ({ steps }) => steps.map(({ task, state }) => `${task} ${state}`);
const found = async (q) => (await product.list({ q })).map(({ id }) => id);
const download = async (path) => Buffer.from(await (await fetch(product.url + path)).arrayBuffer());
const picture = async (seed) => reply.body(await photo({ seed }), "image/jpeg");
const withImage = (url, type = "article") =>
  `<meta property="og:type" content="${type}"><meta property="og:image" content="${url}">`;

describe("a link", () => {
  test("to an article is read, tagged, summarised and found", async () => {
    const item = await saved(reply.article({ word: "propolis" }));
    expect(item).toMatchObject({
      status: "completed",
      title: "Spring among the hives",
      language: "en",
      coverUrl: null,
    });
    expect(item.tags).not.toHaveLength(0);
    expect(item.text).toContain(item.summary.slice(0, 30));
    expect(outline(item)).toEqual(["classify-url succeeded", "enrich-item succeeded"]);
    expect(await found("propolis")).toEqual([item.id]);
  });

  test("gets its cover in the background, and completes without one that is gone", async () => {
    const good = await saved(reply.article({ head: withImage(site.address(await picture(1)).url) }));
    expect((await download(good.coverUrl)).toString("latin1", 8, 12)).toBe("WEBP");

    const bad = await saved(reply.article({ head: withImage(site.address(reply.status(404)).url) }));
    expect(bad).toMatchObject({ status: "completed", coverUrl: null });
    expect(outline(bad)).toContain("analyze-media-cover failed");
    expect((await product.get("/api/failures")).background).toContainEqual(
      expect.objectContaining({ itemId: bad.id, task: "analyze-media-cover", reason: "source_not_found" }),
    );
  });

  test("that fails on the host that it was sent to is listed under that host and its reason", async () => {
    const other = await startSite("127.0.0.2");
    onTestFinished(other.close);
    const { url } = other.address(reply.body(pdf(["Moved"]), "application/pdf"), reply.status(410));
    const item = await saved(reply.status(302, { location: url }));
    const [{ reason, host }] = (await product.get("/api/failures")).groups.filter(({ task }) => task === "import-pdf");
    expect(await product.list({ reason, host })).toMatchObject([{ id: item.id }]);
  });

  test("to a product uses its picture, or reports it and goes on from the text", async () => {
    const whole = await saved(reply.article({ head: withImage(site.address(await picture(2)).url, "product") }));
    expect(whole).toMatchObject({
      kind: "product",
      coverUrl: expect.any(String),
      text: expect.stringContaining("Beekeepers"),
    });

    const bare = await saved(reply.article({ head: withImage(site.address(reply.status(410)).url, "product") }));
    expect(bare).toMatchObject({ status: "completed", kind: "product", coverUrl: null });
    expect(outline(bare)).toEqual(["classify-url succeeded", "analyze-image failed", "enrich-item succeeded"]);
    expect(await product.events(bare.id, "failed")).toMatchObject([{ reason: "source_not_found" }]);
  });

  test("to a PDF is imported, whatever type the site declares, and keeps its original", async () => {
    const bytes = pdf(["A treatise on tidal mills and their sluices.", "The second page of the treatise."], {
      title: "Tidal mills",
    });
    const item = await saved(reply.body(bytes, "text/html"));
    expect(item).toMatchObject({ kind: "document", title: "Tidal mills", pageCount: 2, coverUrl: expect.any(String) });
    expect(item.steps.map(({ task }) => task)).toEqual([
      "classify-url",
      "import-pdf",
      "analyze-document",
      "enrich-item",
    ]);
    expect(await download(item.originalUrl)).toEqual(bytes);
  });

  test("to a PDF that cannot be downloaded is one failed event, not one an attempt", async () => {
    await product.set("import-pdf", { backoff: "fixed", backoffMs: 1 });
    const item = await saved(reply.body(pdf(["Gone."]), "application/pdf"), reply.status(502));
    expect(await product.events(item.id, "failed")).toMatchObject([
      { task: "import-pdf", attempt: 3, host: "127.0.0.1" },
    ]);
  });

  test("that redirects to an address good only once is downloaded from its start", async () => {
    const file = reply.body(pdf(["Behind a signed address."]), "application/pdf");
    const toFreshAddress = (response) =>
      reply.status(302, { location: site.address(file, reply.status(403)).url })(response);
    expect(await saved(toFreshAddress)).toMatchObject({ status: "completed", pageCount: 1 });
  });

  test("whose picture is on an impossible host completes as bulk work", async () => {
    const head = withImage(`http://${randomBytes(3000).toString("hex")}.example/cover.jpg`);
    const id = await product.save(site.address(reply.article({ head })).url, { bulk: true });
    expect((await product.settled(id)).status).toBe("completed");
  });

  test("saved again with the right password is fetched with it", async () => {
    const wanted = `Basic ${btoa("me:right")}`;
    const { url } = site.address((response, request) =>
      (request.headers.authorization === wanted ? reply.article() : reply.status(401))(response, request),
    );
    const { id, status } = await product.settled(await product.save(url.replace("//", "//me:wrong@")));
    expect([status, await product.save(url.replace("//", "//me:right@"))]).toEqual(["failed", id]);
    expect((await product.settled(id)).status).toBe("completed");
  });

  test("to an image is measured and kept", async () => {
    const item = await saved(await picture(3));
    expect(item).toMatchObject({ kind: "image", width: 640, height: 480, text: null, originalUrl: expect.any(String) });
  });

  test("says what it waits for between attempts, and offers no Retry", async () => {
    const id = await product.save(site.address(reply.status(429, { "retry-after": "600" })).url);
    const item = await product.when(id, ({ activity }) => activity.state === "retry_wait");
    expect(item).toMatchObject({
      status: "processing",
      activity: { attempts: 1, maxAttempts: 3, waitWasRequested: true, lastFailure: { reason: "source_blocked" } },
    });
    expect((await product.call("POST", `/api/items/${id}/retry`)).status).toBe(409);
    await product.sql("delete from intake.breakers");
  });
});

describe("a file", () => {
  test("that is an image has its text read", async () => {
    const item = await uploaded("receipt.png", await imageWithText("Received with thanks for one wheelbarrow"));
    expect(item).toMatchObject({ kind: "image", title: "receipt.png" });
    expect(await found("wheelbarrow")).toEqual([item.id]);
  });

  test("is read as what its bytes are", async () => {
    const item = await uploaded("photo.jpg", pdf(["A document under the wrong name."]));
    expect(item).toMatchObject({ status: "completed", kind: "document", pageCount: 1 });
  });

  test.each([
    ["locked.pdf", pdf(["Secret"], { locked: true }), "file_unreadable", /password/],
    ["long.pdf", pdf(Array(2001).fill("A page.")), "document_too_long", /2,000/],
    ["letter.docx", Buffer.from("PK\x03\x04 and so on"), "file_unreadable", /damaged/],
    ["letters.zip", Buffer.from("PK\x03\x04 and others"), "unsupported_content", /PDF/],
  ])("such as %s fails once with a plain reason, and is kept", async (name, bytes, reason, message) => {
    const item = await uploaded(name, bytes);
    expect(item.failure).toEqual({ reason, message: expect.stringMatching(message) });
    expect(item.steps).toMatchObject([{ attempts: 1 }]);
    expect(await download(item.originalUrl)).toEqual(bytes);
  });
});

describe("a scan", () => {
  const WORDS = ["apple", "bridge", "candle", "dragon", "engine", "forest"];
  const wordsOf = ({ text }) => [...text.matchAll(/page is (\w+)/g)].map(([, word]) => word);

  test("is read by children, reports its progress, and comes out in page order", async () => {
    await product.set("ocr-pages", { paused: true });
    const id = await product.upload("mixed.pdf", await scannedPdf(WORDS, { textPages: [3] }));
    const waiting = await product.when(id, ({ activity }) => activity.state === "waiting_children");
    expect(waiting.progress).toEqual({ pagesRead: 1, pages: 6 });

    const children = `/api/items/${id}/steps/${waiting.steps[0].id}/children?group=unprocessed&limit=1`;
    const first = await product.get(children);
    const second = await product.get(`${children}&cursor=${first.nextCursor}`);
    expect(first.counts).toEqual({ unprocessed: 2, processed: 0, ignored: 0, unsuccessful: 0 });
    expect([...first.children, ...second.children].map(({ input }) => input.pages)).toEqual([[1, 2, 4, 5], [6]]);
    expect(second.nextCursor).toBeNull();

    await product.set("ocr-pages", {});
    expect(wordsOf(await product.settled(id))).toEqual(WORDS);
    expect(await product.sql("select from intake.file_pages")).toEqual([]);
  });

  test("gives each child only its own pages, and a child that has none reads the whole file", async () => {
    await product.set("ocr-pages", { paused: true });
    const id = await product.upload("six.pdf", await scannedPdf(WORDS));
    await product.when(id, ({ activity }) => activity.state === "waiting_children");
    const excerpts = () =>
      product.sql("select id from intake.files where item_id = $1 and role is null order by name", [id]);
    await product.sql("update intake.files set created_at = now() - interval '2 days' where item_id = $1", [id]);
    const db = openDatabase(product.env.DATABASE_URL || (await findEmbeddedDatabase(product.env.INTAKE_DATA_DIR)), 1);
    await deleteAbandonedFiles(db).finally(() => db.$client.end());
    const [, second] = await excerpts();

    // With its first pages wiped, the original can give them to no child.
    const blanked = await scannedPdf(["wiped", "wiped", "wiped", "wiped", ...WORDS.slice(4)]);
    await product.sql(
      `with original as (update intake.files set size = $2 where item_id = $1 and role = 'original' returning id)
       update intake.file_chunks set bytes = $3 where file_id = (select id from original)`,
      [id, blanked.length, blanked],
    );
    await product.sql("delete from intake.files where id = $1", [second.id]);

    await product.set("ocr-pages", {});
    expect(wordsOf(await product.settled(id))).toEqual(WORDS);
    expect(await excerpts()).toEqual([]);
  });

  test("whose file is replaced leaves no trace", async () => {
    await product.set("ocr-pages", { paused: true });
    const id = await product.upload("old.pdf", await scannedPdf(["garnet", "harbour"], { textPages: [1] }));
    await product.when(id, ({ progress }) => progress);
    await product.ok("PUT", `/api/items/${id}/file`, form("new.pdf", pdf(["The replacement is about ladders."])));
    await product.set("ocr-pages", {});

    const item = await product.idle(id);
    expect(item).toMatchObject({ title: "new.pdf", pageCount: 1, text: "The replacement is about ladders." });
    expect(outline(item).slice(0, 2)).toEqual(["analyze-document dropped", "ocr-pages dropped"]);
    expect(await product.sql("select role from intake.files where item_id = $1 order by role", [id])).toEqual([
      { role: "cover" },
      { role: "original" },
    ]);
    expect(await product.sql("select from intake.file_pages")).toEqual([]);
  });
});

describe("reprocessing", () => {
  test("replaces the content only when its last step succeeds, and never the user's labels", async () => {
    const [first, second] = [pdf(["The first edition."]), pdf(["The second edition.", "It has a new page."])];
    // Each run asks twice: to classify the link, and to import it.
    const { url } = site.address(...[first, first, second].map((bytes) => reply.body(bytes, "application/pdf")));
    const before = await product.idle(await product.save(url, { title: "Mine", tags: ["kept"] }));

    await product.set("enrich-item", { paused: true });
    await product.act(before.id, "reprocess");
    const during = await product.when(before.id, ({ activity }) => activity.task === "enrich-item");
    const content = ({ status, text, pageCount, coverUrl }) => ({ status, text, pageCount, coverUrl });
    expect(content(during)).toEqual(content(before));
    expect(await download(during.originalUrl)).toEqual(first);
    expect((await product.call("POST", `/api/items/${before.id}/reprocess`)).status).toBe(409);

    await product.set("enrich-item", {});
    const after = await product.idle(before.id);
    expect(after).toMatchObject({ title: "Mine", pageCount: 2, tags: expect.arrayContaining(["kept"]) });
    expect(after.coverUrl).not.toBe(before.coverUrl);
    expect(await download(after.originalUrl)).toEqual(second);
  });

  test("that fails leaves the item as it was, and can be requeued", async () => {
    const before = await saved(reply.article({ word: "earlier" }), reply.status(404), reply.article({ word: "later" }));
    await product.act(before.id, "reprocess");
    expect(await product.idle(before.id)).toMatchObject({ status: "completed", text: before.text, tags: before.tags });

    expect(await product.ok("POST", "/api/requeue", { itemIds: [before.id] })).toEqual({
      requeued: [before.id],
      skipped: [],
    });
    expect((await product.idle(before.id)).text).toContain("later");
  });

  test("in bulk takes completed items by filter, after a dry run that takes none", async () => {
    const { id } = await saved(reply.article(), reply.article({ word: "refreshed" }));
    const selection = { itemIds: [id, "missing"], task: "classify-url", since: "2020-01-01" };
    const wanted = { reprocessed: [id], skipped: [{ id: "missing", why: "There is no such item." }] };
    expect(await product.ok("POST", "/api/reprocess", { ...selection, dryRun: true })).toEqual(wanted);
    expect((await product.item(id)).activity).toBeNull();
    expect(await product.ok("POST", "/api/reprocess", selection)).toEqual(wanted);
    expect((await product.idle(id)).text).toContain("refreshed");
  });
});

describe("a user's action", () => {
  test("reassigns an item in flight, and the kind outlasts Retry and reprocessing", async () => {
    const late = latch();
    const address = site.address(
      reply.after(late.released, reply.article({ word: "stale" })),
      reply.status(404),
      reply.article({ word: "fresh" }),
    );
    const id = await product.save(address.url);
    await expect.poll(() => address.requests).toHaveLength(1);
    await product.act(id, "reassign", { kind: "book" });
    late.release();
    expect(outline(await product.settled(id))).toEqual(["classify-url dropped", "classify-url failed"]);

    await product.act(id, "retry");
    expect(await product.idle(id)).toMatchObject({ kind: "book", text: expect.stringContaining("fresh") });
    await product.act(id, "reprocess");
    expect((await product.idle(id)).kind).toBe("book");
  });

  test("swaps the cover for good, and drops the step that was fetching the old one", async () => {
    const slow = site.address(reply.never(), await picture(4));
    const id = await product.save(site.address(reply.article({ head: withImage(slow.url) })).url);
    await expect.poll(() => slow.requests).toHaveLength(1);
    await product.ok("PUT", `/api/items/${id}/cover`, form("mine.jpg", await photo({ seed: 5 })));
    const swapped = await product.idle(id);
    expect(outline(swapped).filter((step) => step.includes("cover"))).toEqual([
      "analyze-media-cover dropped",
      "analyze-media-cover succeeded",
    ]);

    await product.act(id, "reprocess");
    expect((await product.idle(id)).coverUrl).toBe(swapped.coverUrl);
    await product.ok("PUT", `/api/items/${id}/cover`, form("broken.jpg", "not a picture"));
    expect(await product.idle(id)).toMatchObject({ status: "completed", coverUrl: swapped.coverUrl });
  });

  test("that reassigns a link whose file has gone bad stays completed, with the good original", async () => {
    const [good, bad] = [pdf(["The good copy."]), pdf(["Locked"], { locked: true })];
    const { id } = await saved(...[good, good, bad].map((bytes) => reply.body(bytes, "application/pdf")));
    await product.act(id, "reassign", { kind: "book" });
    const item = await product.idle(id);
    expect([item.status, item.kind, await download(item.originalUrl)]).toEqual(["completed", "book", good]);
  });

  test("that cancels and retries an item still gets it its cover", async () => {
    for (const task of ["enrich-item", "analyze-media-cover"]) await product.set(task, { paused: true });
    const id = await product.save(
      site.address(reply.article({ head: withImage(site.address(await picture(6)).url) })).url,
    );
    await product.when(id, ({ activity }) => activity.task === "enrich-item");
    await product.act(id, "cancel");
    for (const task of ["enrich-item", "analyze-media-cover"]) await product.set(task, {});
    await product.act(id, "retry");
    expect(await product.idle(id)).toMatchObject({ status: "completed", coverUrl: expect.any(String) });
  });

  test("deletes an item with everything that it had", async () => {
    const { id } = await uploaded("gone.pdf", pdf(["Soon to be deleted."]));
    const [{ chunks }] = await product.sql("select count(*)::int as chunks from intake.file_chunks");
    await product.ok("DELETE", `/api/items/${id}`);
    for (const table of ["steps", "events", "contents", "readings", "files"]) {
      expect(await product.sql(`select from intake.${table} where item_id = $1`, [id])).toEqual([]);
    }
    expect(await product.sql("select from intake.file_chunks")).toHaveLength(chunks - 2);
  });
});
