import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { photo } from "../../../support/files.js";
import { form, Product, until } from "../../../support/product.js";
import { articleHtml, reply, startSite } from "../../../support/site.js";
import { holderOf, OPERATOR_TOKEN } from "../../../support/tokens.js";

const product = new Product({ INTAKE_TOKEN: OPERATOR_TOKEN });
const site = await startSite();
beforeAll(() => product.start());
afterAll(async () => {
  site.close();
  await product.remove();
});

let made = 0;
/** A token of an owner that has nothing yet. */
async function newOwner() {
  const name = `owner ${++made}`;
  const holder = await holderOf(product, { owner: name });
  return Object.assign(holder, { name, query: `owner=${encodeURIComponent(name)}` });
}

const article = () => site.address(reply.article()).url;
const missing = () => site.address(reply.status(404)).url;
const idsOf = (items) => items.map(({ id }) => id);

describe("two owners each have an item of their own for the same", () => {
  const ways = {
    link: (url) => ({ url }),
    "page from the browser": (url) => form("page.html", articleHtml(), { url }),
    file: async () => form("photo.jpg", await photo()),
  };

  test.each(Object.entries(ways))("%s", async (_, bodyOf) => {
    const [a, b, url] = [await newOwner(), await newOwner(), article()];
    const replies = [];
    for (const holder of [a, b, a, b]) {
      replies.push(await holder.call("POST", "/api/items", await bodyOf(url)));
      await holder.idle(replies.at(-1).body.id);
    }
    const [first, second] = replies.map(({ body }) => body.id);
    expect(replies.map(({ status, body }) => [status, body.owner, body.id])).toEqual([
      [201, a.name, first],
      [201, b.name, second],
      [200, a.name, first],
      [200, b.name, second],
    ]);
  });

  test("imported link", async () => {
    const [a, b, url] = [await newOwner(), await newOwner(), article()];
    const run = (holder, tag) => holder.ok("POST", "/api/imports", form("links.csv", `url,tags\n${url},${tag}`));
    expect([await run(a, "one"), await run(b, "two"), await run(b, "three")]).toMatchObject([
      { owner: a.name, added: 1, merged: [] },
      { owner: b.name, added: 1, merged: [] },
      { owner: b.name, added: 0, duplicates: 1 },
    ]);
    expect([await a.list(), await b.list()]).toMatchObject([[{ ownTags: ["one"] }], [{ ownTags: ["two", "three"] }]]);
  });

  test("corrected link", async () => {
    const [a, b, url] = [await newOwner(), await newOwner(), article()];
    await a.save(url, { title: "Theirs" });
    const broken = [await b.save(missing(), { title: "Mine" }), await b.save(missing())];
    for (const id of broken) await b.settled(id);
    await b.act(broken[0], "retry", { url });
    const { status, body } = await b.call("POST", `/api/items/${broken[1]}/retry`, { url });
    expect([status, body.error.message]).toEqual([409, "That link is already saved, as “Mine”."]);
  });

  test("replacement of a file", async () => {
    const [a, b, bytes] = [await newOwner(), await newOwner(), await photo({ seed: 2 })];
    await a.upload("photo.jpg", bytes);
    const id = await b.upload("other.jpg", await photo({ seed: 3 }));
    await b.idle(id);
    await b.ok("PUT", `/api/items/${id}/file`, form("photo.jpg", bytes));
    await b.idle(id);
    expect(await b.upload("again.jpg", bytes)).toBe(id);
  });

  test("link whose key other rules made", async () => {
    const [a, b, url] = [await newOwner(), await newOwner(), article()];
    const ids = [await a.save(url), await b.save(url)];
    for (const id of ids) await product.idle(id);
    await product.sql("update intake.contents set source_key = 'link:old' where url = $1", [url]);
    await product.kill("SIGTERM");
    await product.start();
    expect([await a.save(url), await b.save(url)]).toEqual(ids);
  });
});

test("a caller with no owner saves and imports for one, and filters by one", async () => {
  const [a, b] = [await newOwner(), await newOwner()];
  const script = await holderOf(product, {});
  const theirs = await b.save(missing());
  const { id } = await script.ok("POST", `/api/items?${a.query}`, { url: missing(), tags: ["given"] });
  const imported = await script.ok("POST", `/api/imports?${a.query}`, form("links.txt", article()));
  for (const each of [theirs, ...idsOf(await a.list())]) await product.idle(each);

  for (const path of ["items", "tags", "failures", "imports", "export", "export/summary", "owners"])
    expect(await script.get(`/api/${path}?${a.query}`), path).toEqual(await a.get(`/api/${path}`));
  expect(await product.get(`/api/stats?${a.query}`)).toMatchObject({ completed: 1, failed: 1, unresolved: 1 });
  expect(idsOf((await a.get("/api/imports")).imports)).toEqual([imported.id]);
  expect((await script.ok("POST", `/api/requeue?${a.query}`, { dryRun: true })).requeued).toEqual([id]);
  expect((await script.get("/api/owners")).owners).toEqual(
    expect.arrayContaining([
      { owner: a.name, items: 2 },
      { owner: b.name, items: 1 },
    ]),
  );

  for (const each of [id, theirs]) await script.act(each, "trash");
  expect(await script.ok("DELETE", `/api/trash?${a.query}`)).toEqual({ deleted: 1 });
  expect((await script.call("DELETE", `/api/items/${theirs}?${a.query}`)).status).toBe(404);
  expect(idsOf(await b.list({ trash: true }))).toEqual([theirs]);
});

test("an owner that is named in a body is refused, and not ignored", async () => {
  const statuses = [];
  for (const [path, body] of [
    ["/api/items", { url: article(), owner: "a" }],
    ["/api/items", form("photo.jpg", await photo(), { owner: "a" })],
    ["/api/imports", form("links.txt", article(), { owner: "a" })],
    ["/api/requeue", { owner: "a" }],
  ]) {
    const { status, body: answer } = await product.call("POST", path, body);
    statuses.push([status, answer.error.message]);
  }
  expect(statuses).toEqual(Array(4).fill([400, expect.stringContaining("owner")]));
});

test("a token of the owner `default` has what was saved with no owner", async () => {
  const url = article();
  const id = await product.save(url);
  const holder = await holderOf(product, { owner: "default" });
  expect([idsOf(await holder.list()), await holder.save(url)]).toEqual([[id], id]);
});

test("an owner's cursors lead through every page, and do not show the items' numbers", async () => {
  const a = await newOwner();
  const ids = [await a.save(article()), await a.save(article()), await a.save(article())];
  const pageAt = (cursor = "") => a.get(`/api/items?limit=2&cursor=${cursor}`);
  const first = await pageAt();
  const second = await pageAt(first.nextCursor);
  expect([idsOf([...first.items, ...second.items]), second.nextCursor]).toEqual([ids.toReversed(), null]);

  const plain = (await product.get(`/api/items?limit=2&${a.query}`)).nextCursor;
  expect(first.nextCursor + Buffer.from(first.nextCursor, "base64url")).not.toContain(plain);
  for (const cursor of [plain, first.nextCursor.slice(1), "x"])
    expect((await a.call("GET", `/api/items?cursor=${cursor}`)).body.error.code).toBe("bad_cursor");
  // Each token has a key of its own. One made from INTAKE_TOKEN would let its holder test guesses of that unseen.
  expect((await (await newOwner()).call("GET", `/api/items?cursor=${first.nextCursor}`)).status).toBe(400);
});

test("only the operator gets what was thrown, the settings and the server's problems", async () => {
  const a = await newOwner();
  await product.sql(`insert into intake.settings values ('classify-url', '{"maxAttempts": "private"}')`);
  const id = await a.save(missing());
  await a.idle(id);
  await product.sql("delete from intake.settings");
  const error = `'{"name": "TypeError", "message": "private", "thrownAt": "private.js:1", "causes": []}'`;
  await product.sql(`update intake.steps set failure_reason = 'unknown', error = ${error} where item_id = '${id}'`);
  await product.sql(`update intake.events set error = ${error} where item_id = '${id}' and type = 'failed'`);
  await product.sql(`update intake.items set mirror_problem = 'private' where id = '${id}'`);

  const script = await holderOf(product, {});
  for (const path of [`items/${id}`, `items/${id}/events`, "failures"]) {
    const seenBy = async (caller) => /private|maxAttempts:/.test(JSON.stringify(await caller.get(`/api/${path}`)));
    expect([path, await seenBy(product), await seenBy(a), await seenBy(script)]).toEqual([path, true, false, false]);
  }
  expect((await a.events(id, "warning"))[0]).toMatchObject({ message: expect.stringContaining("operator") });
  expect((await a.get("/api/stats")).engine).toMatchObject({ name: null, mirrorProblem: null, reachable: true });
  expect(await a.get("/api/server")).toMatchObject({ databaseId: null, savesContent: true });
  const [{ selection }] = (await a.get("/api/failures")).groups;
  expect((await a.ok("POST", "/api/requeue", { ...selection, dryRun: true })).requeued).toEqual([id]);
});

test("the dashboard opens for an owner, and a file's address may carry anything", async () => {
  const a = await newOwner();
  const { coverUrl } = await a.idle(await a.upload("photo.jpg", await photo()));
  for (const path of ["/?utm_source=app", "/failures", "/openapi.json", "/healthz?probe=1", `${coverUrl}&retry=1`])
    expect((await a.call("GET", path)).status, path).toBe(200);
});

test("a browser keeps no page of the dashboard, which Back would show after signing out", async () => {
  for (const path of ["/", "/items/any"])
    expect((await product.call("GET", path)).headers.get("cache-control")).toBe("no-store");
});

// Last, because the hold stays.
test("a hold shows only to those whose steps it keeps waiting, with their own count", async () => {
  const [a, b, c] = [await newOwner(), await newOwner(), await newOwner()];
  const paused = () => site.address(reply.status(429, { "retry-after": "1800" })).url;
  const holdsOf = async (caller) => (await caller.get("/api/stats")).engine.holds;
  await a.save(paused(), { bulk: true });
  await until("the hold", async () => (await holdsOf(product)).length > 0);
  const waiting = [await b.save(paused(), { bulk: true }), await b.save(paused(), { bulk: true })];

  await expect.poll(() => holdsOf(product)).toMatchObject([{ steps: 3, message: expect.any(String) }]);
  await expect.poll(() => holdsOf(b)).toMatchObject([{ dependency: "127.0.0.1", steps: 2, message: null }]);
  expect((await b.item(waiting[0])).activity.hold).toMatchObject({ dependency: "127.0.0.1", message: null });
  expect(await holdsOf(c)).toEqual([]);
  const act = async (caller, action) => (await caller.call("POST", `/api/holds/127.0.0.1/${action}`)).status;
  expect([await act(c, "try"), await act(b, "give-up"), await act(b, "try")]).toEqual([409, 403, 204]);
});
