// Nothing that a user has is lost: originals, versions, refused pages, pictures and the trash, through the real server.
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { pdf, photo } from "../../support/files.js";
import { lockPdf } from "../../support/locked-pdf.js";
import { form, Product, until } from "../../support/product.js";
import { shownOf } from "../../support/shown.js";
import { articleHtml, reply, startSite } from "../../support/site.js";

const product = new Product({ INTAKE_FETCH_ALLOW: "127.0.0.1" });
const site = await startSite();
beforeAll(() => product.start());
afterEach(() => product.set("all", {}));
afterAll(() => {
  site.close();
  return product.remove();
});

const path = (id, rest = "") => `/api/items/${id}/${rest}`;
const saved = async (...replies) => product.idle(await product.save(site.address(...replies).url));
const after = async (id, action, body?) => product.act(id, action, body).then(() => product.idle(id));
const replaced = (id, name, bytes) =>
  product.ok("PUT", path(id, "file"), form(name, bytes)).then(() => product.idle(id));
const download = async (path) => Buffer.from(await (await fetch(product.url + path)).arrayBuffer());
const versionsOf = async (id) => (await product.get(path(id, "versions"))).versions;
const found = async (query) => (await product.list(query)).map(({ id }) => id);
const picture = async (seed) => site.address(reply.body(await photo({ seed }), "image/jpeg"));
const withPictures = (...urls) => ({ word: `</p>${urls.map((url) => `<img src="${url}">`).join("")}<p>` });
const CHALLENGE = reply.body(
  '<title>Just a moment...</title><div id="challenge-form">Checking your browser</div><script>_cf_chl_opt={}</script>',
  "text/html",
);

describe("a page", () => {
  test("is stored compressed, downloads as it came, and is read again with no request", async () => {
    const image = await picture(1);
    const head = `<meta property="og:image" content="${image.url}">`;
    const bytes = Buffer.from(articleHtml({ title: "Crème", head, ...withPictures(image.url) }), "latin1");
    const address = site.address(reply.body(bytes, "text/html; charset=windows-1252"), reply.status(404));
    const { id, originalUrl, text } = await product.idle(await product.save(address.url));
    expect(await download(originalUrl)).toEqual(bytes);
    expect((await fetch(product.url + originalUrl)).headers.get("content-disposition")).toMatch(/^attachment/);
    const [{ size }] = await product.sql("select size from intake.files where item_id = $1 and role = 'original'", [
      id,
    ]);
    expect(size).toBeLessThan(bytes.length / 2);

    await product.sql("update intake.readings set text = 'As older rules read it.' where item_id = $1", [id]);
    expect(await after(id, "read-again")).toMatchObject({ status: "completed", title: "Crème", text });
    expect(await after(id, "reassign", { kind: "product" })).toMatchObject({ status: "completed", kind: "product" });
    expect([address.requests.length, image.requests.length, (await versionsOf(id)).length]).toEqual([1, 2, 1]);
  });

  test("is stored with its further pages, and warns of one that could not be fetched", async () => {
    const part = (number) =>
      reply.article({ word: `chapter${number}`, head: `<link rel="next" href="?page=${number + 1}">` });
    const { id, text, warning, originalUrl } = await saved(part(1), part(2), reply.status(404));
    expect([text.match(/chapter\d/g), warning]).toEqual([["chapter1", "chapter2"], expect.any(String)]);
    expect(await product.events(id, "warning")).toMatchObject([{ message: warning }]);
    expect(await after(id, "read-again")).toMatchObject({ text, warning });
    expect(String(await download(originalUrl))).not.toContain("chapter2");
  });

  test("that was saved before pages were stored keeps its text as its first version", async () => {
    const address = site.address(reply.article({ word: "ancient" }), reply.article({ word: "modern" }));
    const { id, text } = await product.idle(await product.save(address.url));
    await product.sql("delete from intake.files where item_id = $1", [id]);
    await product.sql("update intake.readings set layout = null where item_id = $1", [id]);
    expect((await product.call("POST", path(id, "read-again"))).status).toBe(409);
    expect(await after(id, "reassign", { kind: "book" })).toMatchObject({ kind: "book", text });
    expect(address.requests).toHaveLength(1);

    await after(id, "reprocess");
    expect(await versionsOf(id)).toMatchObject([{ hasOriginal: true }, { id: 1, hasOriginal: false }]);
    expect(await after(id, "versions/1/restore")).toMatchObject({ text, originalUrl: null });
    expect((await product.get(path(id, "reader"))).html).toContain("<p>ancient");
  });

  test("that is refused can be kept anyway, as it was then", async () => {
    const address = site.address(CHALLENGE);
    const { id, failure, canKeepAnyway } = await product.idle(await product.save(address.url));
    expect([failure.reason, canKeepAnyway]).toEqual(["source_blocked", true]);
    expect(await after(id, "keep")).toMatchObject({
      status: "completed",
      title: "Just a moment...",
      canKeepAnyway: false,
    });
    expect((await after(id, "read-again")).steps.at(-1).state).toBe("succeeded");
    expect((await product.call("POST", path(id, "keep"))).status).toBe(409);
    expect(address.requests).toHaveLength(1);
  });

  test("whose refetch is refused stays as it was, and keeping the refetch makes a version", async () => {
    const { id, text, originalUrl } = await saved(reply.article(), CHALLENGE);
    const item = await after(id, "reprocess");
    expect(item).toMatchObject({ status: "completed", text, canKeepAnyway: true });
    expect(item.steps.at(-1).failure.reason).toBe("source_blocked");
    await after(id, "read-again");
    expect(String(await download(originalUrl))).toBe(articleHtml());

    await after(id, "reprocess");
    await after(id, "keep");
    expect((await versionsOf(id)).map(({ title }) => title)).toEqual(["Just a moment...", "Spring among the hives"]);
  });
});

describe("a refetch that has lost the text", () => {
  const NOTICE = reply.body(
    "<title>Tervetuloa</title><p>Tämä verkkotunnus on varattu asiakkaallemme.</p>",
    "text/html; charset=utf-8",
  );

  test("is refused and says so, is fetched anew by a requeue, and can be kept anyway", async () => {
    const { id, text } = await saved(reply.article(), NOTICE, reply.article({ word: "back" }), NOTICE);
    const item = await after(id, "reprocess");
    expect(item).toMatchObject({ status: "completed", text, version: 1, canKeepAnyway: true });
    expect(item.steps.at(-1).failure.message).toMatch(/a different text, \d% as long/);
    await product.ok("POST", "/api/requeue", { itemIds: [id] });
    expect(await product.idle(id)).toMatchObject({ version: 2, canKeepAnyway: false });

    await after(id, "reprocess");
    expect(await after(id, "keep")).toMatchObject({ title: "Tervetuloa", version: 3, canKeepAnyway: false });
  });

  test("is refused if it is a file too, unless the user gave it", async () => {
    const notice = pdf(["This paper has been withdrawn."]);
    const { id, text } = await saved(reply.article(), reply.body(notice, "application/pdf"));
    expect(await after(id, "reprocess")).toMatchObject({ text, coverUrl: null, canKeepAnyway: true });
    expect(await after(id, "keep")).toMatchObject({ version: 2, text: "This paper has been withdrawn." });
    await after(id, "versions/1/restore");
    expect(await replaced(id, "short.txt", "A short note.")).toMatchObject({ version: 3, text: "A short note." });
  });
});

describe("versions", () => {
  test("that were current last outlive the others", async () => {
    const { id } = await product.idle(await product.upload("1.txt", "Hive number 1."));
    for (let number = 2; number <= 10; number++) await replaced(id, "next.txt", `Hive number ${number}.`);
    await after(id, "versions/2/restore");
    for (const number of [11, 12]) await replaced(id, "next.txt", `Hive number ${number}.`);
    expect((await versionsOf(id)).map((version) => version.id)).toEqual([12, 11, 10, 9, 8, 7, 6, 5, 2, 1]);
  });

  test("each have their own picture at one address", async () => {
    const { url } = site.address(
      ...(await Promise.all([8, 9].map(async (seed) => reply.body(await photo({ seed }), "image/jpeg")))),
    );
    const head = `<meta property="og:image" content="${(await picture(7)).url}">`;
    const { id } = await saved(
      ...["January", "June"].map((title) => reply.article({ title, head, ...withPictures(url) })),
    );
    const { pictures: january } = await shownOf(product, id);
    await after(id, "reprocess");
    const { pictures: june } = await shownOf(product, id);
    expect(new Set([...january, ...june]).size).toBe(2);
    await after(id, "versions/1/restore");
    expect((await shownOf(product, id)).pictures).toEqual(january);
  });

  test("get the pictures that were never stored once they are restored, but not a later version's", async () => {
    await product.set("store-pictures", { paused: true });
    const embedded = `data:image/jpeg;base64,${(await photo()).toString("base64")}`;
    const [own, reused] = [await picture(10), await picture(11)];
    const id = await product.save(site.address(reply.article(withPictures(embedded, own.url, reused.url))).url);
    await product.settled(id);
    await product.ok("PUT", path(id, "file"), form("page.html", articleHtml(withPictures(reused.url))));
    await product.when(id, ({ version }) => version === 2);
    await product.set("store-pictures", {});
    await product.idle(id);
    await after(id, "versions/1/restore");
    expect(await shownOf(product, id)).toMatchObject({ pictures: { length: 2 }, missingPictures: 1 });
  });

  test.each([
    ["gets it once it is restored", 13, expect.any(String)],
    ["does not get a later version's", 12, null],
  ])("whose cover was never made: one %s", async (_name, laterSeed, coverUrl) => {
    await product.set("analyze-media-cover", { paused: true });
    const pictures = { 12: await picture(12), 13: await picture(13) };
    const withCover = (word, seed) => ({ word, head: `<meta property="og:image" content="${pictures[seed].url}">` });
    const id = await product.save(site.address(reply.article(withCover("gorse", 12))).url);
    await product.settled(id);
    await product.ok("PUT", path(id, "file"), form("page.html", articleHtml(withCover("broom", laterSeed))));
    await product.when(id, ({ version }) => version === 2);
    await product.set("analyze-media-cover", {});
    await product.idle(id);
    expect(await after(id, "versions/1/restore")).toMatchObject({ version: 1, coverUrl });
  });

  test("come back with their text, original, cover and search terms", async () => {
    const pages = await Promise.all(
      ["heather", "clover"].map(async (word, seed) => ({
        word,
        head: `<meta property="og:image" content="${(await picture(seed)).url}">`,
      })),
    );
    const first = await saved(...pages.map(reply.article));
    const second = await after(first.id, "reprocess");
    expect(second.coverUrl).not.toBe(first.coverUrl);

    for (const [index, { id, text, coverUrl }] of [first, second].entries()) {
      expect(await after(id, `versions/${index + 1}/restore`)).toMatchObject({ text, coverUrl, version: index + 1 });
      expect(String(await download(path(id, "file")))).toBe(articleHtml(pages[index]));
      expect([await found({ q: pages[index].word }), await found({ q: pages[1 - index].word })]).toEqual([[id], []]);
    }
    expect((await product.call("POST", path(first.id, "versions/3/restore"))).status).toBe(404);
  });

  test("keep their covers when that of another version comes late", async () => {
    const late = site.address(reply.status(404), reply.body(await photo({ seed: 7 }), "image/jpeg"));
    const covered = ({ url }) => reply.article({ head: `<meta property="og:image" content="${url}">` });
    const { id, coverUrl } = await saved(covered(await picture(6)), covered(late));
    await after(id, "reprocess");
    await after(id, "versions/1/restore");
    expect((await product.ok("POST", "/api/requeue", { itemIds: [id] })).requeued).toEqual([id]);
    expect((await product.idle(id)).coverUrl).toBe(coverUrl);
  });

  test("are ten at most: the first stays, and those that repeat the latest text go before older ones", async () => {
    const unchanged = Array.from({ length: 10 }, (_, turn) =>
      reply.article({ word: "parked", head: `<!-- ${turn} -->` }),
    );
    const { id } = await saved(reply.article({ word: "first" }), reply.article({ word: "second" }), ...unchanged);
    // The last of these fetches the same bytes again, which is no new version.
    for (let turn = 0; turn < 12; turn++) await after(id, "reprocess");
    expect((await versionsOf(id)).map((version) => version.id)).toEqual([12, 11, 10, 9, 8, 7, 6, 5, 2, 1]);
    expect(await product.sql("select from intake.files where item_id = $1", [id])).toHaveLength(10);
  });

  test("are not restored under a re-run, which a replacement drops", async () => {
    const { id } = await saved(reply.article(), reply.article({ word: "newer" }), reply.never());
    await after(id, "reprocess");
    await product.act(id, "reprocess");
    expect((await product.call("POST", path(id, "versions/1/restore"))).status).toBe(409);
    const { text, steps } = await replaced(id, "page.html", articleHtml({ word: "handed" }));
    expect([text.includes("handed"), steps.at(-3).state]).toEqual([true, "dropped"]);
  });

  test("of an upload carry its name, and the file by which a second save finds it", async () => {
    const [first, second] = [pdf(["The first draft of the will."]), pdf(["The second draft of the will."])];
    const { id } = await product.idle(await product.upload("first.pdf", first));
    expect(await replaced(id, "second.pdf", second)).toMatchObject({ fileName: "second.pdf", version: 2 });
    expect(await product.upload("again.pdf", second)).toBe(id);
    expect(await after(id, "versions/1/restore")).toMatchObject({ fileName: "first.pdf", title: "first.pdf" });
    expect(await product.upload("again.pdf", first)).toBe(id);
    expect((await after(id, "reprocess")).text).toContain("first draft");
  });
});

describe("a replacement that cannot be read", () => {
  const locked = pdf(["Secret"], { locked: true });

  test("changes nothing, says so, and is not published by a later reading", async () => {
    const good = pdf(["The deed to the orchard."]);
    const { id, text, coverUrl } = await product.idle(await product.upload("deed.pdf", good));
    const item = await replaced(id, "locked.pdf", locked);
    expect(item).toMatchObject({ status: "completed", fileName: "deed.pdf", text, coverUrl });
    expect(item.steps.at(-1)).toMatchObject({ background: true, failure: { reason: "file_unreadable" } });
    await after(id, "read-again");
    expect([await download(item.originalUrl), (await versionsOf(id)).length]).toEqual([good, 1]);
  });

  test("is what a requeue reads, also with no input kept", async () => {
    await product.set("all", { keepInput: false });
    const { id } = await product.idle(await product.upload("lease.pdf", pdf(["The lease of the orchard."])));
    await replaced(id, "locked.pdf", locked);
    await product.ok("POST", "/api/requeue", { itemIds: [id] });
    expect((await product.idle(id)).steps.at(-1).failure?.message).toMatch(/password/);
    expect((await after(id, "reprocess")).steps.at(-1).state).toBe("succeeded");
  });

  test("waits for its password through every other re-run, and bulk reprocessing leaves it alone", async () => {
    const { id } = await saved(reply.article(), reply.article({ word: "newer" }), reply.never());
    await replaced(id, "sealed.pdf", await lockPdf(pdf(["The sealed deed."]), "open up"));
    expect(await product.ok("POST", "/api/reprocess", { itemIds: [id] })).toEqual({
      reprocessed: [],
      skipped: [{ id, why: "Its replacement has not been read yet." }],
    });
    for (const action of ["read-again", "reprocess", "versions/1/restore"]) await after(id, action);
    await product.act(id, "reprocess");
    expect(await after(id, "cancel")).toMatchObject({ waitingFile: { name: "sealed.pdf" } });
    expect(await after(id, "retry", { password: "open up" })).toMatchObject({
      text: "The sealed deed.",
      version: 3,
      waitingFile: null,
    });
  });

  test("can be discarded, with its failure", async () => {
    const { id } = await product.idle(await product.upload("gate.txt", "The key to the gate."));
    await replaced(id, "locked.pdf", locked);
    const { waitingFile, steps } = await after(id, "discard");
    expect([waitingFile, steps.at(-1).dismissed]).toEqual([null, true]);
    expect((await product.call("POST", path(id, "retry"), { password: "any" })).status).toBe(409);
  });

  test("leaves the file of an item that had not been read yet", async () => {
    const good = pdf(["The map of the orchard."]);
    await product.set("all", { paused: true });
    const id = await product.upload("map.pdf", good);
    await product.ok("PUT", path(id, "file"), form("locked.pdf", locked));
    await product.set("all", {});
    expect((await product.idle(id)).failure.reason).toBe("file_unreadable");
    expect(await after(id, "read-again")).toMatchObject({ status: "completed", text: "The map of the orchard." });
  });
});

describe("a cover that was accepted", () => {
  const withCoverPending = async (name) => {
    await product.set("all", { paused: true });
    const id = await product.upload(name, `The notes called ${name}.`);
    await product.ok("PUT", path(id, "cover"), form("mine.jpg", await photo()));
    return id;
  };

  test("outlives each action that drops the item's steps", async () => {
    const id = await withCoverPending("stays.txt");
    await product.ok("PUT", path(id, "file"), form("final.txt", "The final notes."));
    await product.act(id, "reassign", { kind: "book" });
    for (const action of ["read-again", "cancel", "retry"]) await product.act(id, action);
    await product.set("all", {});
    expect(await product.idle(id)).toMatchObject({ status: "completed", coverUrl: expect.any(String) });
  });

  test("and removed before it is made never shows, and fails nothing", async () => {
    const id = await withCoverPending("goes.txt");
    await product.ok("DELETE", path(id, "cover"));
    await product.set("all", {});
    const { coverUrl, steps } = await product.idle(id);
    expect([coverUrl, steps.filter(({ failure }) => failure)]).toEqual([null, []]);
  });
});

test("a note that comes with a second save or an import is appended once, or refused if it has no room", async () => {
  const { id, url } = await saved(reply.article());
  for (const note of ["For the exam", "Lend it\nto the club", "For the exam", "Lend it\r\nto the club", "exam"])
    await product.save(url, { note });
  const imported = async (note) => {
    const { id: importId } = await product.ok(
      "POST",
      "/api/imports",
      form("links.json", JSON.stringify([{ url, note }])),
    );
    return until("the row", async () => (await product.get(`/api/imports/${importId}`)).merged?.[0]);
  };
  await imported("From Pocket");
  const whole = "For the exam\n\nLend it\nto the club\n\nexam\n\nFrom Pocket";
  await imported(`${whole}\n\nAdded elsewhere`);

  const long = "x".repeat(19_990);
  expect((await product.call("POST", "/api/items", { url, note: long })).status).toBe(400);
  expect((await imported(long)).why).toContain("Its note is left out.");
  expect((await product.item(id)).note).toBe(`${whole}\n\nAdded elsewhere`);
});

describe("a page from the browser", () => {
  const handOver = (url, page, headers?) =>
    product.call("POST", "/api/items", form("SingleFile.html", articleHtml(page), { url }), headers);

  test("is read with no fetch, with its embedded pictures, and makes a version of a link that was saved", async () => {
    const address = site.address(reply.status(403));
    const embedded = `data:image/jpeg;base64,${(await photo()).toString("base64")}`;
    const { status, body } = await handOver(address.url, withPictures(embedded));
    expect(await product.idle(body.id)).toMatchObject({ status: "completed", url: address.url, host: "127.0.0.1" });
    const [, source] = /<img src="(\/api[^"]+)"/.exec((await product.get(path(body.id, "reader"))).html);
    expect((await download(source)).toString("latin1", 8, 12)).toBe("WEBP");

    expect([status, (await handOver(address.url, { word: "members" })).status]).toEqual([201, 200]);
    await product.idle(body.id);
    expect((await after(body.id, "reprocess")).text).toContain("members");
    expect([(await versionsOf(body.id)).length, address.requests.length]).toEqual([2, 0]);
  });

  test("mends a failed link as its replacement", async () => {
    const { id, url } = await saved(reply.status(403));
    expect(await replaced(id, "page", articleHtml({ word: "mended" }))).toMatchObject({
      status: "completed",
      url,
      text: expect.stringContaining("mended"),
    });
  });

  test("is taken from an extension that sends a token, and from no web page", async () => {
    const statusFrom = async (headers) => (await handOver(site.address(reply.never()).url, {}, headers)).status;
    const authorization = "Bearer ";
    expect(await statusFrom({ origin: "moz-extension://0a1b", authorization })).toBe(201);
    expect(await statusFrom({ origin: "moz-extension://0a1b" })).toBe(403);
    expect(await statusFrom({ origin: "https://other.example", authorization })).toBe(403);
  });

  test("is refused past 20 MB or with a bad link, and leaves no file", async () => {
    expect((await handOver(site.origin, { word: "a".repeat(21 * 2 ** 20) })).status).toBe(413);
    expect((await handOver("file:///page.html", {})).body.error.code).toBe("invalid_url");
    expect(await product.sql("select from intake.files where role is null")).toEqual([]);
  });
});

describe("the reader's pictures", () => {
  test("are stored once, and those that are gone, no pictures or not allowed are left out", async () => {
    const forbidden = await startSite("127.0.0.2");
    const [good, inside] = [await picture(2), forbidden.address(reply.body(await photo(), "image/jpeg"))];
    const drawing = site.address(reply.body('<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml"));
    const bad = [site.address(reply.status(404)), site.address(reply.article()), inside];
    const { id } = await saved(reply.article(withPictures(...[...bad, good, drawing].map(({ url }) => url))));
    const { steps } = await after(id, "reprocess");
    forbidden.close();

    const { html, missingPictures } = await product.get(path(id, "reader"));
    const sources = [...html.matchAll(/<img src="([^"]+)"/g)].map(([, source]) => source);
    const headers = await Promise.all(sources.map(async (source) => (await fetch(product.url + source)).headers));
    expect(headers.map((of) => of.get("content-type"))).toEqual(["image/webp", "image/svg+xml"]);
    expect(headers[1].get("content-security-policy")).toMatch(/^sandbox/);
    expect([missingPictures, drawing.requests.length, inside.requests.length]).toEqual([3, 1, 0]);
    expect(steps.filter(({ task }) => task === "store-pictures")).toMatchObject([
      { state: "succeeded" },
      { state: "succeeded" },
    ]);
    expect((await product.call("GET", sources[0].replace(id, "another"))).status).toBe(404);
  });

  test("are tried again after a passing failure, and are 40 at most", async () => {
    await product.set("all", { backoff: "fixed", backoffMs: 1 });
    const small = reply.body(await photo({ width: 8, height: 8 }), "image/jpeg");
    const { url } = site.address(small, small, reply.status(503), small);
    const { id } = await saved(
      reply.article(withPictures(...Array.from({ length: 42 }, (_, index) => `${url}?${index}`))),
    );
    expect((await product.get(path(id, "reader"))).missingPictures).toBe(2);
  });
});

describe("the trash", () => {
  test("hides an item from lists, counts, failures, exports and bulk work", async () => {
    const [good, bad] = [await saved(reply.article({ word: "beeswax" })), await saved(reply.status(451))];
    const before = await product.get("/api/stats");
    for (const { id } of [good, bad]) await product.act(id, "trash");

    expect([await found({ q: "beeswax" }), await found({ q: "beeswax", trash: "true" })]).toEqual([[], [good.id]]);
    expect(await product.get("/api/stats")).toMatchObject({
      completed: before.completed - 1,
      failed: before.failed - 1,
    });
    expect(JSON.stringify(await product.get("/api/failures"))).not.toContain("HTTP 451");
    expect(JSON.stringify(await product.get("/api/export"))).not.toContain(good.url);
    expect((await product.ok("POST", "/api/reprocess", { dryRun: true })).reprocessed).not.toContain(good.id);
    expect(await product.ok("POST", "/api/requeue", { itemIds: [bad.id] })).toEqual({
      requeued: [],
      skipped: [{ id: bad.id, why: "It is in the trash." }],
    });
    expect(await product.act(good.id, "untrash")).toEqual(good);
  });

  test("gives an item back when its link is saved or imported again", async () => {
    const { id, url } = await saved(reply.article());
    for (const saveAgain of [
      () => product.save(url),
      () => product.ok("POST", "/api/imports", form("links.txt", url)),
    ]) {
      await product.act(id, "trash");
      await saveAgain();
      expect((await product.item(id)).trashedUntil).toBeNull();
    }
  });

  test("keeps an item for 30 days, or until it is emptied", async () => {
    await product.ok("DELETE", "/api/trash");
    const [old, recent] = [await saved(reply.article()), await saved(reply.article())];
    const { trashedUntil } = await product.act(old.id, "trash");
    expect(Math.round((Date.parse(trashedUntil) - Date.now()) / 86_400_000)).toBe(30);
    await product.act(recent.id, "trash");

    await product.sql("update intake.trash set expires_at = now() - interval '1 minute' where item_id = $1", [old.id]);
    await product.kill("SIGTERM");
    await product.start();
    await until("the old item to go", async () => (await product.call("GET", `/api/items/${old.id}`)).status === 404);
    expect(await found({ trash: "true" })).toEqual([recent.id]);
    expect(await product.ok("DELETE", "/api/trash")).toEqual({ deleted: 1 });
  });
});

test("with no input kept, Retry, Reassign, reprocessing and a second save rebuild their step", async () => {
  await product.set("all", { keepInput: false });
  const gone = reply.status(404);
  const { id, url } = await saved(
    gone,
    gone,
    gone,
    reply.article(),
    reply.article({ word: "single" }),
    reply.article({ word: "bulk" }),
  );
  await after(id, "retry");
  await after(id, "reassign", { kind: "book" });
  await product.save(url);
  expect(await product.idle(id)).toMatchObject({ status: "completed", kind: "book" });
  expect((await after(id, "reprocess")).text).toContain("single");
  await product.ok("POST", "/api/reprocess", { itemIds: [id] });
  expect((await product.idle(id)).text).toContain("bulk");
});
