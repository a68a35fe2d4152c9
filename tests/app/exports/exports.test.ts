import { afterAll, beforeAll, expect, test } from "vitest";
import { form, Product } from "../../support/product.js";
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
