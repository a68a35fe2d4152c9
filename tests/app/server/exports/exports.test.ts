import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { form, Product } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";
import { readFile } from "../imports/read-file.js";

const product = new Product();
const FORMATS = ["json", "html", "csv"];
/** More than a page. Those without a date share theirs with many others. */
const LINKS = Array.from({ length: 620 }, (_, n) => ({
  url: `https://a.example/${n}`,
  title: `=${n}`,
  tags: ["a, b"],
  note: "Two\nlines",
  createdAt: n < 3 ? "2020-09-17T06:06:28.123Z" : null,
}));

const download = (format: string) => fetch(`${product.url}/api/export?format=${format}`);
const stored = () =>
  product.sql(`select url, own_title, own_tags, note, created_at
    from intake.items join intake.contents on item_id = id where url is not null order by created_at, seq`);

beforeAll(async () => {
  await product.start();
  await product.set("all", { paused: true });
  await product.ok("POST", "/api/imports", form("links.json", JSON.stringify(LINKS)));
});
afterAll(() => product.remove());

test.each(FORMATS)("the %s export is a download that brings every link back as it was", async (format) => {
  await product.upload("scan.pdf", "%PDF-");
  const before = await stored();
  const response = await download(format);
  expect(response.headers.get("content-disposition")).toMatch(new RegExp(`^attachment; filename=".+\\.${format}"$`));
  const file = new Uint8Array(await response.arrayBuffer());

  await product.sql("truncate intake.items cascade");
  const result = await product.ok("POST", "/api/imports", form("export", file));
  expect(result).toMatchObject({ read: 621, added: 620, rejected: [{ why: expect.stringContaining("scan.pdf") }] });
  expect(await stored()).toEqual(before);
});

test.each(FORMATS)("the %s export leaves out the passwords in links unless asked, and counts them", async (format) => {
  const url = "https://reader:hunter2@b.example/a";
  const ids = [await product.save(url, { note: `From ${url}` }), await product.save("https://me@b.example/x:y@z")];
  const [plain, asked] = [await download(format), await download(`${format}&passwords=true`)];
  expect([plain, asked].map(({ headers }) => headers.get("intake-passwords-left-out"))).toEqual(["1", "0"]);
  expect(await product.get("/api/export/summary")).toEqual({ passwords: 1, uploads: 0 });

  const text = await plain.text();
  expect(text).not.toContain("hunter2");
  expect(text).toContain("https://reader@b.example/a");
  expect((await readFile(await asked.text())).links.at(-2)).toMatchObject({ url, note: `From ${url}` });
  for (const id of ids) await product.ok("DELETE", `/api/items/${id}`);
});

test.each(FORMATS)("the %s export leaves out a password that a title or a note has as it was typed", async (format) => {
  const url = "https://reader:geh@im-ß@b.example/typed";
  const id = await product.save(url, { title: url, note: `From ${url}` });
  const response = await download(format);
  expect([response.headers.get("intake-passwords-left-out"), await response.text()]).toEqual([
    "1",
    expect.not.stringContaining("geh"),
  ]);
  await product.ok("DELETE", `/api/items/${id}`);
});

test("an export leaves out the password of a link that only a title or a note still has", async () => {
  const note = "Moved from https://reader:hunter2@old.example/, see https://c.example:8080?to=me@c.example";
  const id = await product.save("https://b.example/moved", { title: "http://reader:hunter2@old.example/", note });
  const { items } = await (await download("json")).json();
  expect(items.find((item) => item.id === id)).toMatchObject({
    title: "http://reader@old.example/",
    note: note.replace(":hunter2", ""),
  });
  await product.ok("DELETE", `/api/items/${id}`);
});

test("the trash is in no export, and importing a link takes its item out of it", async () => {
  const id = await product.save("https://reader:secret@c.example/");
  await product.ok("POST", `/api/items/${id}/trash`);
  expect(await (await download("csv")).text()).not.toContain("c.example");
  expect((await product.get("/api/export/summary")).passwords).toBe(0);

  await product.ok("POST", "/api/imports", form("links.txt", "https://reader@c.example/"));
  expect(await product.list({ host: "c.example" })).toMatchObject([{ id }]);
});

test("an export that meets an error breaks off, and what has arrived says so", async () => {
  await product.sql(`update intake.contents set facts = '{"title": 7}' where url = 'https://a.example/619'`);
  for (const format of FORMATS) {
    const pieces = [];
    const { body } = await download(format);
    await expect(body.pipeTo(new WritableStream({ write: (piece) => void pieces.push(piece) }))).rejects.toThrow();

    const outcome = await readFile(Buffer.concat(pieces)).then(
      ({ rejected }) => rejected[0]?.why,
      ({ message }) => message,
    );
    expect(outcome).toMatch(format === "json" ? /not valid JSON/ : /export is incomplete/);
  }
});

test("automatic tags that the user removed come back through no export", async () => {
  const site = await startSite();
  onTestFinished(() => site.close());
  await product.sql("truncate intake.items cascade");
  await product.set("all", {});
  const bringBack = (file: string) => product.ok("POST", "/api/imports", form("export", file));
  const { id, tags } = await product.settled(await product.save(site.address(reply.article()).url));
  expect(tags.length).toBeGreaterThan(1);
  const earlier = await (await download("json")).text();
  await product.ok("PATCH", `/api/items/${id}`, { tags: tags.slice(1) });

  await bringBack(earlier);
  expect((await product.item(id)).tags).toEqual(tags.slice(1));
  for (const format of FORMATS) {
    const file = await (await download(format)).text();
    await product.sql("truncate intake.items cascade");
    await bringBack(file);
    expect((await product.settled((await product.list())[0].id)).tags, format).toEqual(tags.slice(1));
  }
});
