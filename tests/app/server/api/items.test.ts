// Processing is paused here, so an item stays as it was saved.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { form, Product } from "../../../support/product.js";

const MEGABYTE = 1024 * 1024;
const product = new Product();
beforeAll(async () => (await product.start()).set("all", { paused: true }));
afterAll(() => product.remove());

const post = (body) => product.call("POST", "/api/items", body);
const refusal = (status, message) => ({
  status,
  body: { error: { code: expect.any(String), message: expect.stringMatching(message) } },
});
const raw = async (method, path, type, body) => {
  const response = await fetch(product.url + path, { method, headers: { "content-type": type }, body });
  return { status: response.status, body: await response.json() };
};
const staged = () => product.sql("select from intake.files where role is null");
const PART = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n';

/** An upload that is left open. Its length is not declared, unless `headers` do that. */
function streamedUpload(headers = {}) {
  const upload = request(`${product.url}/api/items`, {
    method: "POST",
    headers: { "content-type": "multipart/form-data; boundary=b", ...headers },
  });
  upload.on("error", () => {}).write(PART);
  return upload;
}

describe("saving", () => {
  test("one link from many requests at once makes one item", async () => {
    const replies = await Promise.all(
      Array.from({ length: 10 }, (_, n) => post({ url: `a.example/once?utm_source=${n}` })),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([...Array(9).fill(200), 201]);
    expect(new Set(replies.map(({ body }) => body.id)).size).toBe(1);
  });

  test("a link again adds its labels, and retries it if it had failed", async () => {
    const id = await product.save("https://a.example/again", { title: "First", tags: ["one"] });
    await product.act(id, "cancel");
    const { status, body } = await post({ url: "https://a.example/again", title: "Second", tags: ["ONE", "two"] });
    expect([status, body.id, body.status, body.title, body.tags]).toEqual([
      200,
      id,
      "processing",
      "First",
      ["one", "two"],
    ]);
  });

  test("a file again, under any name, finds its item and stores nothing", async () => {
    const id = await product.upload("Übersicht 概要.pdf", "the same bytes", { tags: "a, b", info: '{"flow":"scan"}' });
    expect(await post(form("other.pdf", "the same bytes"))).toMatchObject({
      status: 200,
      body: { id, title: "Übersicht 概要.pdf", tags: ["a", "b"], info: { flow: "scan" } },
    });
    expect(await staged()).toEqual([]);
  });

  test("cleans NULs and broken Unicode", async () => {
    const { body } = await post({
      url: "https://a.example/\0nul",
      title: "cut \ud83d\0",
      tags: ["\0", "t\0"],
      info: { "k\0": "v\0" },
    });
    expect(body).toMatchObject({ url: "https://a.example/nul", title: "cut \ufffd", tags: ["t"], info: { k: "v" } });
  });

  // A file of less than a megabyte is saved with its item, and a larger one is staged first.
  test.each([MEGABYTE - 1, MEGABYTE, MEGABYTE + 1, 100 * MEGABYTE])(
    "a file of %i bytes keeps them all",
    async (size) => {
      const bytes = Buffer.alloc(size, randomBytes(4099));
      const item = await product.item(await product.upload("large.bin", bytes));
      expect(bytes.equals(Buffer.from(await (await fetch(product.url + item.originalUrl)).arrayBuffer()))).toBe(true);
      await product.ok("DELETE", `/api/items/${item.id}`);
    },
  );
});

describe("bad input", () => {
  test.each([
    [{ url: "some words" }, /not a link/],
    [{ url: "javascript:alert(1)" }, /http/],
    [{ url: `https://a.example/${"x".repeat(8192)}` }, /8 KB/],
    [{}, /url/],
    [{ url: 7 }, /url/],
    [{ url: "https://a.example", tags: "one" }, /tags/],
    [{ url: "https://a.example", titel: "typo" }, /titel/],
    [{ url: "https://a.example", info: { big: "x".repeat(4096) } }, /4 KB/],
    [form("empty.pdf", ""), /empty/],
    [form("a.pdf", "bytes", { info: "{" }), /info/],
    [form("a.pdf", "bytes", { tags: "t,".repeat(70_000) }), /"tags" is too long/],
    [form("a.pdf", "bytes", Object.fromEntries(Array.from({ length: 251 }, (_, n) => [`f${n}`, "x"]))), /250 fields/],
    [new FormData(), /form/],
  ])("is refused with its cause: case %#", async (body, message) => {
    expect(await post(body)).toMatchObject(refusal(400, message));
    expect(await staged()).toEqual([]);
  });

  test("that is not the JSON or the form it claims to be is refused", async () => {
    expect(await raw("POST", "/api/items", "application/json", "{url")).toMatchObject(refusal(400, /JSON/));
    expect(await raw("POST", "/api/requeue", "text/plain", '{"reason":"x"}')).toMatchObject(
      refusal(415, /Content-Type/),
    );
    expect(await raw("POST", "/api/items", "multipart/form-data; boundary=b", `${PART}cut`)).toMatchObject(
      refusal(400, /cut short/),
    );
    expect(await raw("POST", "/api/items", `multipart/form-data; boundary=${"b".repeat(300)}`, PART)).toMatchObject(
      refusal(400, /boundary/),
    );
    expect(await product.call("POST", "/api/requeue")).toMatchObject(refusal(415, /JSON/));
    expect(await staged()).toEqual([]);
  });

  test("of more than 100 MB is refused, whether or not its length is declared", async () => {
    // The first is refused on its word. A client that went on sending could find the connection closed before it read that.
    const declared = streamedUpload({ "content-length": 120 * MEGABYTE });
    const undeclared = streamedUpload();
    undeclared.write(Buffer.alloc(101 * MEGABYTE));
    await Promise.all(
      [declared, undeclared].map(async (upload) => {
        const [response] = await once(upload, "response");
        expect({ status: response.statusCode, body: await json(response) }).toMatchObject(refusal(413, /100 MB/));
        upload.destroy();
      }),
    );
    expect(await staged()).toEqual([]);
  });

  test("that is broken off leaves nothing", async () => {
    const upload = streamedUpload();
    upload.write(Buffer.alloc(2 * MEGABYTE));
    await expect.poll(staged).toHaveLength(1);
    upload.destroy();
    await expect.poll(staged).toEqual([]);
  });

  test.each([
    ["GET", "/api/items/nothing", 404, /no item/],
    ["GET", "/api/items/%00%ff/events", 404, /no item/],
    ["POST", "/api/items/nothing/retry", 404, /no item/],
    ["DELETE", "/api/items/nothing", 404, /no item/],
    ["GET", "/api/items/nothing/cover", 404, /no cover/],
    ["GET", "/api/items?cursor=abc", 400, /cursor/],
    ["GET", "/api/items?cursor=99999999999999999_1", 400, /cursor/],
    ["GET", "/api/items?q=word&cursor=1_2", 400, /cursor/],
    ["GET", "/api/items?limit=201", 400, /limit/],
    ["GET", "/api/items?status=done", 400, /status/],
    ["GET", "/api/failures?since=yesterday", 400, /since/],
    ["GET", "/api/failures?since=9999-12-31T23:00:00-05:00", 400, /year/],
    ["GET", "/api/nothing", 404, /openapi/],
  ])("in %s %s gets %i", async (method, path, status, message) => {
    expect(await product.call(method, path)).toMatchObject(refusal(status, message));
  });
});

test("pages cover every item once, the newest first, whatever is saved meanwhile", async () => {
  const ids = [];
  for (let n = 0; n < 5; n++) ids.unshift(await product.save(`https://paged.example/${n}`, { tags: ["paged"] }));
  const seen = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await product.get(`/api/items?tag=paged&limit=2&status=&cursor=${cursor}`);
    seen.push(...page.items.map(({ id }) => id));
    await product.save(`https://paged.example/meanwhile/${seen.length}`, { tags: ["paged"] });
    cursor = page.nextCursor;
  }
  expect(seen).toEqual(ids);
});

test("items are filtered by status, reason, host and id", async () => {
  const [kept, cancelled] = [
    await product.save("https://filter.example/1"),
    await product.save("https://filter.example/2"),
  ];
  await product.act(cancelled, "cancel");
  const listed = async (filter) => (await product.list({ host: "Filter.example", ...filter })).map(({ id }) => id);
  expect(await listed({ status: "processing" })).toEqual([kept]);
  expect(await listed({ reason: "cancelled" })).toEqual([cancelled]);
  expect(await listed({ ids: `${kept},nothing` })).toEqual([kept]);
  expect(await listed({ kind: "image" })).toEqual([]);
});

test("edited labels are shown and searched in place of the old ones", async () => {
  const id = await product.save("https://a.example/edited", { title: "Quinces", tags: ["orchard"] });
  expect(await product.ok("PATCH", `/api/items/${id}`, { title: " Medlars\n" })).toMatchObject({
    title: "Medlars",
    tags: ["orchard"],
  });
  expect(await product.ok("PATCH", `/api/items/${id}`, { tags: [] })).toMatchObject({ title: "Medlars", tags: [] });
  const counts = await Promise.all(
    ["medlars", "quinces", "orchard"].map(async (q) => (await product.list({ q })).length),
  );
  expect(counts).toEqual([1, 0, 0]);
});

test("an original is a download that can run no script, under a name that stays text", async () => {
  const item = await product.item(await product.upload("évil; x=1.html", "<script>alert(1)</script>"));
  const { headers } = await product.call("GET", item.originalUrl);
  expect(Object.fromEntries(headers)).toMatchObject({
    "content-type": "text/html",
    "content-disposition": expect.stringMatching(/^attachment; filename="[^"]*vil; x=1.html"/),
    "content-security-policy": expect.stringContaining("sandbox"),
    "x-content-type-options": "nosniff",
  });
});
