import postgres from "postgres";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { onPostgres } from "../../../support/database.js";
import { form, Product, until } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";

const product = new Product();
const site = await startSite();

const send = (content: string) => product.ok("POST", "/api/imports", form("links.csv", content));
const cancel = (id: string) => product.ok("POST", `/api/imports/${id}/cancel`);
const many = (count: number) => Array.from({ length: count }, (_, n) => `https://a.example/${n}`).join("\n");
const urls = async () => (await product.list()).map(({ url }) => url).sort();
const countItems = async () => (await product.sql("select count(*)::int from intake.items"))[0].count;

/** The id of the import, once it has added some of its rows. */
const partlyAdded = () =>
  until("rows to be added", async () => (await product.sql("select id from intake.imports where added > 0"))[0]?.id);

beforeAll(() => product.start());
beforeEach(async () => {
  await product.set("all", { paused: true });
  await product.sql("truncate intake.imports, intake.items cascade");
});
afterAll(async () => {
  site.close();
  await product.remove();
});

test("an import shows its progress, and a link that fails stays findable by its labels", async () => {
  const [good, gone] = [site.address(reply.article()), site.address(reply.status(404))];
  const made = await send(`url,title,folder,note,created
${good.url},,,,
${gone.url},Lost recipe,Baking,From Granny,2020-09-17
ftp://a.example/x,,,,`);
  expect(made).toMatchObject({
    ...{ fileName: "links.csv", state: "processing", read: 3, added: 2, duplicates: 0, waiting: 0 },
    items: { processing: 2, completed: 0, failed: 0 },
    rejected: [{ row: 4, why: expect.stringContaining("ftp:") }],
  });

  await product.set("all", {});
  await expect
    .poll(() => product.get(`/api/imports/${made.id}`))
    .toMatchObject({ state: "finished", items: { processing: 0, completed: 1, failed: 1 }, rejected: made.rejected });
  for (const q of ["recipe", "baking", "granny"]) {
    expect(await product.list({ q })).toMatchObject([{ status: "failed", createdAt: "2020-09-17T12:00:00.000Z" }]);
  }
  await product.settled(await product.save(site.address(reply.status(404)).url));
  expect(await product.list({ import: made.id, status: "failed" })).toMatchObject([{ title: "Lost recipe" }]);
  expect((await product.call("POST", `/api/imports/${made.id}/cancel`)).status).toBe(409);
  expect((await product.call("GET", "/api/imports/unknown")).status).toBe(404);
});

test("a duplicate adds its tags and takes nothing away", async () => {
  const id = await product.save("https://a.example/1", { title: "Mine", tags: ["old"] });
  const first = await send(`url,title,tags,note
https://a.example/1?utm_source=x,Theirs,new,A note
https://a.example/2,,one,
https://a.example/2,Second,"two,ONE",`);
  expect(first).toMatchObject({ read: 3, added: 1, duplicates: 2, encoding: "utf-8", warningCount: 0 });
  expect(first.merged).toEqual([
    { row: 2, why: '"https://a.example/1?utm_source=x" was already saved. The item keeps the title that it had.' },
    { row: 4, why: '"https://a.example/2" is also in row 3.' },
  ]);
  expect(await product.item(id)).toMatchObject({ title: "Mine", tags: ["old", "new"], note: "A note" });
  expect(await product.list({ q: "new" })).toMatchObject([{ id }]);
  expect(await product.list({ tag: "two" })).toMatchObject([{ title: "Second", tags: ["one", "two"] }]);

  const second = await send("https://a.example/1");
  expect(second).toMatchObject({ state: "finished", added: 0, duplicates: 1 });
  expect((await product.get("/api/imports")).imports.map(({ id }) => id)).toEqual([second.id, first.id]);
});

test("naming the encoding corrects what an import misread, but not what the user has edited since", async () => {
  const text = "url,title,tags,note,Rank\na.example/1,Caf\x8e,th\x8e,\x8et\x8e,1\na.example/2,Cl\x8e,,,2";
  const sendAs = (encoding) =>
    product.call("POST", "/api/imports", form("links.csv", Buffer.from(text, "latin1"), { encoding }));
  expect((await sendAs("latin1")).body).toMatchObject({ encoding: "windows-1252", added: 2, warningCount: 1 });
  const [second, first] = await product.list();
  expect(first.title).toBe("CafŽ");
  await product.ok("PATCH", `/api/items/${second.id}`, { title: "Mine" });

  await sendAs("windows-1251");
  expect((await sendAs("mac")).body).toMatchObject({ encoding: "macintosh", added: 0, duplicates: 2 });
  expect(await product.list()).toMatchObject([{ title: "Mine" }, { title: "Café", tags: ["thé"], note: "été" }]);
  expect(await sendAs("klingon")).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("windows-1252") } },
  });
});

test("a file's name keeps its quotation marks", async () => {
  const { fileName } = await product.ok("POST", "/api/imports", form('My "best" 100%25.txt', many(1)));
  expect(fileName).toBe('My "best" 100%25.txt');
});

test("a file that is refused leaves nothing behind", async () => {
  const tooMany = await product.call("POST", "/api/imports", form("links.txt", many(200_001)));
  expect(tooMany).toMatchObject({ status: 413, body: { error: { message: expect.stringContaining("200,000 rows") } } });
  const dated = "url,date\na.example,1/2/2024";
  const unclear = await product.call("POST", "/api/imports", form("links.csv", dated));
  expect(unclear).toMatchObject({ status: 400, body: { error: { code: "ambiguous_dates" } } });
  expect([await product.sql("select from intake.imports"), await urls()]).toEqual([[], []]);

  await product.ok("POST", "/api/imports", form("links.csv", dated, { dates: "day-first" }));
  expect(await product.list()).toMatchObject([{ createdAt: "2024-02-01T12:00:00.000Z" }]);
});

test("batches that overlap keep the file's order, its first spelling of a tag, and the first of two rows", async () => {
  const rows = Array.from(
    { length: 1000 },
    (_, n) => `https://a.example/${n},${n},${n === 249 ? "Bees" : n > 249 ? "bees" : ""}`,
  );
  rows[750] = "https://a.example/749,Again,hives";
  expect(await send(`url,title,tags\n${rows.join("\n")}`)).toMatchObject({ added: 999, merged: [{ row: 752 }] });

  const stored = await product.sql(
    "select own_title, tags from intake.items join intake.contents on item_id = id order by seq",
  );
  expect(stored.map(({ own_title }) => Number(own_title))).toEqual([...rows.keys()].filter((n) => n !== 750));
  expect(new Set(stored.map(({ tags }) => tags.join()))).toEqual(new Set(["", "Bees", "Bees,hives"]));
});

test("imports of the same links at once add each link once", async () => {
  const results = await Promise.all([send(many(600)), send(many(600).split("\n").reverse().join("\n"))]);
  expect(results.map(({ added, duplicates }) => added + duplicates)).toEqual([600, 600]);
  expect([results[0].added + results[1].added, await countItems()]).toEqual([600, 600]);
});

test("an import that is killed while adding carries on after the restart", async () => {
  const { status, body } = await product.call("POST", "/api/imports?wait=false", form("links.txt", many(2500)));
  expect([status, body]).toMatchObject([202, { state: "adding", read: 2500 }]);
  const id = await partlyAdded();
  await product.kill();

  await product.start();
  const [counts] = await product.sql("select added, (select count(*)::int from intake.items) from intake.imports");
  expect(counts.added).toBe(counts.count);
  await expect
    .poll(() => product.get(`/api/imports/${id}`), { interval: 200 })
    .toMatchObject({ state: "processing", added: 2500, duplicates: 0, waiting: 0, items: { processing: 2500 } });
});

describe("a cancel", () => {
  test("while adding leaves nothing, and the file can be imported again", async () => {
    const replied = send(many(6000));
    const cancelled = await cancel(await partlyAdded());
    expect(cancelled).toMatchObject({ state: "cancelled", items: { processing: 0 }, waiting: 6000 - cancelled.added });
    expect(cancelled.removed).toBe(cancelled.added);
    expect(cancelled.waiting).toBeGreaterThan(0);
    expect((await replied).state).toMatch(/^cancel/);
    expect(await countItems()).toBe(0);
    expect(await send(many(300))).toMatchObject({ added: 300, duplicates: 0 });
  });

  test("spares what has been processed, and what the user has saved or edited", async () => {
    const [done, hanging] = [site.address(reply.article()), site.address(reply.never())];
    const [before, saved, edited, left] = ["before", "saved", "edited", "left"].map((name) => `${hanging.url}?${name}`);
    await product.save(before, { bulk: true });
    await product.set("all", {});
    const { id } = await send([done.url, before, saved, edited, left].join("\n"));
    await expect.poll(async () => (await product.get(`/api/imports/${id}`)).items.completed).toBe(1);

    await product.set("all", { paused: true });
    await product.save(saved);
    const [{ id: editedId }] = await product.list({ q: "edited" });
    await product.ok("PATCH", `/api/items/${editedId}`, { note: "Read this" });
    await cancel(id);
    expect(await urls()).toEqual([done.url, before, saved, edited].sort());
    for (const item of await product.list()) await product.ok("DELETE", `/api/items/${item.id}`);
  });

  test("spares what has been requeued, and counts what it removed", async () => {
    const [gone, hanging] = [site.address(reply.status(404)), site.address(reply.never())];
    await product.set("all", {});
    const { id } = await send([gone.url, hanging.url].join("\n"));
    const failed = await until("a failure", async () => (await product.list({ status: "failed" }))[0]);

    await product.set("all", { paused: true });
    await product.ok("POST", "/api/requeue", { itemIds: [failed.id] });
    expect(await cancel(id)).toMatchObject({ added: 2, removed: 1, items: { processing: 1 } });
    expect(await urls()).toEqual([gone.url]);
  });

  test.runIf(onPostgres)("spares an item whose edit commits while it runs", async () => {
    const { id } = await send(many(2));
    const editor = postgres(product.env.DATABASE_URL, { max: 1 });
    onTestFinished(() => editor.end());
    await editor`begin`;
    await editor`update intake.contents set note = 'Read this' where url = 'https://a.example/1'`;
    const [{ pid }] = await editor`select pg_backend_pid() as pid`;

    const cancelling = cancel(id);
    const blocked = () => product.sql(`select from pg_stat_activity where ${pid} = any (pg_blocking_pids(pid))`);
    await until("the cancel to wait for the edit", async () => (await blocked()).length > 0);
    await editor`commit`;
    expect(await cancelling).toMatchObject({ state: "cancelled", removed: 1 });
    expect(await urls()).toEqual(["https://a.example/1"]);
  });

  test("spares what another import waits for, until that is cancelled too", async () => {
    const first = await send("url,tags\na.example/1,x\na.example/2,x");
    const second = await send("url,tags\na.example/2,y");
    await cancel(first.id);
    expect(await urls()).toEqual(["https://a.example/2"]);
    await cancel(second.id);
    expect(await urls()).toEqual([]);
  });

  test("that was interrupted is finished", async () => {
    const { id } = await send(many(3));
    await product.sql("update intake.imports set phase = 'cancelling'");
    await expect.poll(async () => (await product.get(`/api/imports/${id}`)).state).toBe("cancelled");
    expect(await urls()).toEqual([]);
  });
});
