import { afterAll, beforeAll, expect, test } from "vitest";
import { form, Product } from "../../../support/product.js";
import { holderOf, OPERATOR_TOKEN } from "../../../support/tokens.js";

const product = new Product({ INTAKE_TOKEN: OPERATOR_TOKEN });
beforeAll(async () => (await product.start()).set("all", { paused: true }));
afterAll(() => product.remove());

let libraries = 0;
const newLibrary = () => holderOf(product, { owner: `owner-${++libraries}` });
const link = (name) => `http://127.0.0.1:1/${name}`;

/** Two at a time, so that pages end within a day, and between the dated items and the others. */
async function titles(library, query) {
  const found = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await library.get(`/api/items?${new URLSearchParams({ ...query, limit: 2, cursor })}`);
    found.push(...page.items.map(({ title }) => title));
    cursor = page.nextCursor;
  }
  return found.join("");
}

test("a date is entered, kept by a second save, changed and cleared", async () => {
  const library = await newLibrary();
  const id = await library.upload("letter.txt", "Dated 1 May 2020.");
  const edit = async (change) => (await library.ok("PATCH", `/api/items/${id}`, change)).date;
  expect((await library.item(id)).date).toBeNull();
  await library.upload("letter.txt", "Dated 1 May 2020.", { date: "1 May 2020" });
  await library.upload("letter.txt", "Dated 1 May 2020.", { date: "2 May 2020" });
  expect(await edit({ note: "Kept" })).toBe("2020-05-01");
  expect(await edit({ date: "30.11.1923" })).toBe("1923-11-30");
  expect(await library.call("PATCH", `/api/items/${id}`, { date: "3/4/2024" })).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("the day or the month") } },
  });
  expect(await edit({ date: "" })).toBeNull();
});

test("items are filtered and sorted by their dates, with the undated last", async () => {
  const [library, other] = [await newLibrary(), await newLibrary()];
  await other.save(link("x"), { title: "x", date: "2024-03-05" });
  const dates = {
    a: "2024-03-05",
    b: null,
    c: "1923-11-30",
    d: "2024-03-05",
    e: null,
    f: "2024-12-31",
    g: "2024-03-05",
    h: null,
  };
  for (const [title, date] of Object.entries(dates)) await library.save(link(title), { title, date, note: "invoice" });

  expect(await titles(library, { sort: "date" })).toBe("fgdacheb");
  expect(await titles(library, { sort: "date-ascending" })).toBe("cgdafheb");
  expect(await titles(library, { date: "2024" })).toBe("fgda");
  expect(await titles(library, { date: "..March 2024", sort: "date-ascending" })).toBe("cgda");
  expect(await titles(library, { date: "2024-12-31.." })).toBe("f");
  expect(await titles(library, { q: "invoice", sort: "date-ascending" })).toBe("cgdafheb");
  expect(await titles(library, { q: "invoice", date: "1923" })).toBe("c");
  expect(await titles(product, { date: "5 March 2024" })).toBe("gdax");
  expect((await library.call("GET", "/api/items?date=2024-13")).status).toBe(400);
});

test("an import gives dates to new items and to those that have none, and says what it leaves out", async () => {
  const library = await newLibrary();
  await library.save(link("a"), { title: "a", date: "2001-01-01" });
  await library.save(link("b"), { title: "b" });
  const rows = [
    `${link("a")},a,1/2/2024`,
    `${link("b")},b,3/2/2024`,
    `${link("c")},c,13/2/1950`,
    `${link("d")},d,soon`,
  ];
  const { merged, warnings } = await library.ok(
    "POST",
    "/api/imports",
    form("l.csv", `url,title,Own date\n${rows.join("\n")}`),
  );

  expect((await library.list()).map(({ date }) => date)).toEqual([null, "1950-02-13", "2024-02-03", "2001-01-01"]);
  expect(merged[0].why).toContain("keeps the date that it had");
  expect(warnings).toMatchObject([{ row: 5, why: expect.stringContaining('"soon" cannot be read') }]);
});
