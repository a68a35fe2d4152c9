// What can be done about one item's failure besides Retry, through the real server and the command line.
import { gunzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { pdf, scannedPdf } from "../../../support/files.js";
import { lockPdf } from "../../../support/locked-pdf.js";
import { form, Product, until } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";
import { intakeOf } from "../../cli/intake.js";

const product = new Product();
const [site, otherSite] = await Promise.all([startSite(), startSite("127.0.0.2")]);
const intake = intakeOf(product);
beforeAll(() => product.start());
afterEach(() => product.set("all", {}));
afterAll(() => {
  site.close();
  otherSite.close();
  return product.remove();
});

const saved = async (...replies) => product.idle(await product.save(site.address(...replies).url, { tags: ["mine"] }));
const post = (id, action, body?) => product.call("POST", `/api/items/${id}/${action}`, body);

test("a dismissed item stays failed and findable, until its next failure brings it back", async () => {
  const { id } = await saved(reply.status(404));
  const { unresolved } = await product.get("/api/stats");
  expect(await post(id, "dismiss")).toMatchObject({ status: 200, body: { status: "failed", dismissed: true } });
  expect((await product.get("/api/stats")).unresolved).toBe(unresolved - 1);
  expect(await product.list({ q: "mine" })).toMatchObject([{ id, dismissed: true }]);

  await product.act(id, "retry");
  expect(await product.idle(id)).toMatchObject({ status: "failed", dismissed: false });
  expect((await post((await saved(reply.article())).id, "dismiss")).status).toBe(409);
});

describe("a corrected link", () => {
  test("becomes the item's link, host and identity, and its own labels stay", async () => {
    const { id, url: old } = await saved(reply.status(404));
    const { url } = otherSite.address(reply.article());
    expect((await intake(["relink", id, url, "--wait"])).code).toBe(0);
    expect(await product.item(id)).toMatchObject({ status: "completed", url, host: "127.0.0.2", ownTags: ["mine"] });
    expect(await product.save(url)).toBe(id);
    expect(await product.save(old)).not.toBe(id);
  });

  test("leaves nothing of the old link to be read as its content", async () => {
    await product.set("enrich-item", { paused: true });
    const id = await product.save(site.address(reply.article()).url);
    await product.when(id, ({ originalUrl }) => originalUrl);
    await product.act(id, "cancel");
    await product.set("enrich-item", {});
    await product.act(id, "retry", { url: site.address(reply.status(404)).url });
    await product.idle(id);
    await product.act(id, "reassign", { kind: "book" });
    expect(await product.idle(id)).toMatchObject({ status: "failed", originalUrl: null });
  });

  test("is refused, and changes nothing, if it is no link, is another item's, or the item has not failed", async () => {
    const [failed, completed] = await Promise.all([saved(reply.status(404)), saved(reply.article())]);
    expect((await post(failed.id, "retry", { url: "ftp://127.0.0.1/a" })).body.error.code).toBe("invalid_url");
    expect((await post(failed.id, "retry", { link: completed.url })).status).toBe(400);
    expect((await post(failed.id, "retry", { url: completed.url })).body.error.message).toContain(completed.title);
    expect((await post(failed.id, "retry", { password: "any" })).status).toBe(409);
    expect((await post(completed.id, "retry", { url: `${site.origin}/other` })).status).toBe(409);
    expect(await Promise.all([product.item(failed.id), product.item(completed.id)])).toEqual([failed, completed]);
  });
});

describe("a locked PDF", () => {
  test("is read with its password, scanned pages too, and no password is written anywhere even for a moment", async () => {
    const locked = await lockPdf(await scannedPdf(["walrus", "otter"], { textPages: [1] }), "sésame-right");
    const id = await product.upload("locked.pdf", locked);
    expect((await product.idle(id)).failure.message).toBe("This PDF is protected by a password.");
    await product.act(id, "retry", { password: "sesame-wrong" });
    expect((await product.idle(id)).failure).toEqual({
      reason: "file_unreadable",
      message: expect.stringMatching(/is wrong/),
    });

    await product.set("all", { paused: true, keepInput: true });
    await product.act(id, "retry", { password: "sésame-right" });
    const backup = await fetch(`${product.url}/api/backup`, { method: "POST" });
    const rows = gunzipSync(await backup.arrayBuffer()).toString();
    expect(rows).toContain(id);
    await product.set("all", {});
    const item = await product.idle(id);
    expect(item.text).toMatch(/walrus.*otter/s);
    expect(JSON.stringify([rows, item, await product.events(id), product.output])).not.toMatch(/same-(right|wrong)/);

    expect(Buffer.from(await (await fetch(product.url + item.originalUrl)).arrayBuffer())).toEqual(locked);
    expect(await product.sql("select id from intake.files where item_id = $1 and role is null", [id])).toEqual([]);
  });

  test("has its password typed unseen at a terminal", async () => {
    const id = await product.upload("typed.pdf", await lockPdf(pdf(["Rules of the guild"]), "open up"));
    await product.idle(id);
    // `script` gives the command a terminal. Until the prompt shows, that terminal would itself echo what is typed.
    const shell = `mkfifo keys; exec 3<>keys
      (until grep -qs Password: screen || ! kill -0 $$; do sleep 0.1; done; printf 'open up\\r' >&3) >/dev/null 2>&1 &
      script -qefc "$*" screen <&3`;
    const { code, out } = await intake(["unlock", id, "--wait"], { shell });
    expect([code, out]).toEqual([0, expect.stringContaining("Password:")]);
    expect(out).not.toContain("open up");
  });

  test("behind a link asks for its password again when it is read again, and stays completed", async () => {
    const { id } = await saved(reply.body(await lockPdf(pdf(["Minutes of the guild"]), "open up"), "application/pdf"));
    const unlock = async (input) => (await intake(["unlock", id, "--wait"], { input })).code;
    expect(await unlock("open up\n")).toBe(0);
    await product.act(id, "read-again");
    expect((await product.idle(id)).steps.at(-1).failure.message).toMatch(/password/);
    expect([await unlock("shut"), await unlock("open up")]).toEqual([1, 0]);
    expect(await product.item(id)).toMatchObject({ status: "completed", text: "Minutes of the guild" });
  });
});

test("a reprocess that hangs can be cancelled, and the item is as it was", async () => {
  const { url, requests } = site.address(reply.article(), reply.never());
  const { id, text } = await product.idle(await product.save(url));
  expect((await post(id, "cancel")).status).toBe(409);
  await product.act(id, "reprocess");
  await until("the second request", () => requests.length === 2);
  expect(await post(id, "cancel")).toMatchObject({ status: 202, body: { status: "completed", activity: null, text } });
});

test.for([
  ["a cancel", (id) => product.act(id, "cancel")],
  ["a replacement", (id) => product.ok("PUT", `/api/items/${id}/file`, form("new.pdf", pdf(["A new original"])))],
])("%s that drops a reprocess lets the item's cover still come", async ([, drop]) => {
  await product.set("analyze-media-cover", { paused: true });
  const picture = site.address(reply.status(404));
  const head = `<meta property="og:image" content="${picture.url}">`;
  const { url, requests } = site.address(reply.article({ head }), reply.never());
  const { id } = await product.settled(await product.save(url));
  await product.act(id, "reprocess");
  await until("the second request", () => requests.length === 2);
  await drop(id);
  await product.set("analyze-media-cover", {});
  await until("the cover to be fetched", () => picture.requests.length > 0);
});

test("changes to different keys of one scope all stand, and null removes a key", async () => {
  const patch = (changes) => product.call("PATCH", "/api/settings/all", changes);
  await product.set("all", { backoff: "fixed" });
  await Promise.all([{ paused: true }, { maxAttempts: 4 }, { backoff: null }].map(patch));
  for (const bad of [{ maxAttempts: 11 }, { colour: null }]) expect((await patch(bad)).status).toBe(400);
  expect(await product.get("/api/settings/all")).toEqual({ paused: true, maxAttempts: 4 });
});
