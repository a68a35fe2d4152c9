import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { latch, reply } from "../../support/site.js";
import { button, drop, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

test("failures are grouped and charted, and Retry takes one group within the chosen period", async () => {
  const save = async (status) =>
    (await product.settled(await product.save(site.address(reply.status(status), reply.article()).url))).id;
  const [old, first, second, missing] = await Promise.all([403, 403, 403, 404].map(save));
  await product.sql("update intake.steps set closed_at = now() - interval '3 days' where item_id = $1", [old]);

  const page = await visit("/failures");
  const blocked = page.getByRole("listitem").filter({ hasText: "source_blocked" });
  expect(await blocked.textContent()).toMatch(/^2The site turned us away.*127\.0\.0\.1classify-url/);
  expect(await page.locator("figcaption").textContent()).toMatch(/^0 completed4 failed/);
  await expectAccessible(page);

  await button(blocked, /^Retry/).click();
  await page.getByText("Retrying 2 items.").waitFor();
  await page.locator("figcaption").getByText("2 completed").waitFor();
  const statuses = await Promise.all([old, first, second, missing].map(async (id) => (await product.item(id)).status));
  expect(statuses).toEqual(["failed", "completed", "completed", "failed"]);

  await button(page, "Show all time").click();
  await blocked.getByRole("link").click();
  await expect.poll(() => page.locator(".card h2 a").getAttribute("href")).toBe(`/items/${old}`);
});

test("an import shows its progress and rejected rows, waits out a pause, and can be cancelled", async () => {
  await product.set("all", { paused: true });
  const page = await visit("/imports");
  await page.getByText("Processing is paused.").waitFor();
  const link = () => site.address(reply.article()).url;

  await drop(page, { cancelled: link() });
  await button(page, "Cancel…").click();
  await button(page, "Cancel the import").click();
  await page.getByText("Cancelled", { exact: true }).waitFor();

  await drop(page, { "links.csv": `url,title\n${link()},One\nftp://127.0.0.1/two,Two\n${link()},Three\n` });
  await page.getByText("3 rows: 2 added, 1 rejected").click();
  await page.getByRole("row", { name: /^3 .*Only http and https/ }).waitFor();
  const bar = page.getByRole("progressbar", { name: "Items finished" }).first();
  expect(await bar.getAttribute("aria-valuenow")).toBe("0");
  await expectAccessible(page);

  await product.set("all", {});
  await expect.poll(() => bar.getAttribute("aria-valuenow")).toBe("2");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "CSV" }).click(),
  ]);
  expect(await readFile(await download.path(), "utf8")).toContain("Three");
});

test("a banner says when nothing is picking up work", async () => {
  const page = await visit("/");
  // The embedded runner always picks work up, so this one reply is given as a dead Trigger.dev worker would leave it.
  const stats = await product.get("/api/stats");
  const engine = { ...stats.engine, pickingUpWork: false, oldestWaitingSeconds: 300 };
  await page.route("/api/stats", (route) => route.fulfill({ json: { ...stats, engine } }));
  await page.getByText("Nothing is picking up work. The oldest step has waited 5 min.").waitFor();
});

test("while the server is out of reach the cards stay, under a notice that goes by itself", async () => {
  const page = await visit("/");
  await page.locator(".card").first().waitFor();
  await page.context().setOffline(true);
  await page.getByText("What you see may be out of date.").waitFor();
  expect(await page.locator(".card").count()).toBeGreaterThan(0);
  await page.keyboard.press("4");
  await page.getByText("This could not be loaded").waitFor();

  await page.context().setOffline(false);
  await page.getByLabel("Attempts").waitFor();
  await page.getByText("What you see may be out of date.").waitFor({ state: "detached" });
});

test("the notice also shows when only the cards cannot be read", async () => {
  const page = await visit("/");
  await page.locator(".card").first().waitFor();
  await page.route("/api/items?*", (route) => route.fulfill({ status: 500 }));
  await page.getByText("What you see may be out of date.").waitFor();
  await page.unrouteAll();
  await page.getByText("What you see may be out of date.").waitFor({ state: "detached" });
});

test("a dialog stays open while it saves, and keeps the lines that were not saved", async () => {
  const page = await visit("/");
  const { released, release } = latch();
  await page.route("/api/items", (route) => released.then(() => route.continue()));
  await button(page, /^Add/).first().click();
  await page.getByLabel("Links").fill(`${site.address(reply.article()).url}\nno link here`);
  await page.keyboard.press("Enter");
  await page.locator('dialog [type="submit"][aria-disabled="true"]').waitFor();
  await page.keyboard.press("Escape");
  release();
  await page.getByRole("dialog").getByText("There is no link in that line.").waitFor();
  expect(await page.getByLabel("Links").inputValue()).toBe("no link here");
});

test("the chosen theme outlasts a reload, and ? lists the keys", async () => {
  const page = await visit("/");
  for (const next of ["light", "dark"]) await button(page, new RegExp(`Switch to ${next}`)).click();
  await page.reload();
  await button(page, /^Theme: dark/).waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe("dark");
  await page.keyboard.press("?");
  await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

test("only the dashboard's own paths get its page, and its files are revalidated", async () => {
  const page = await product.call("GET", "/items/anything");
  expect(page.headers.get("content-security-policy")).toContain("default-src 'none'");
  expect(page.body).toContain('<div id="root">');
  for (const path of ["/api/nothing", "/assets/nothing.js", "/assets/..%2Ffingerprint", "/nothing"]) {
    expect(await product.call("GET", path)).toMatchObject({ status: 404, body: { error: { code: "not_found" } } });
  }

  const { headers } = await product.call("GET", "/assets/main.js");
  const again = await product.call("GET", "/assets/main.js", undefined, { "if-none-match": headers.get("etag") });
  expect([headers.get("content-encoding"), again.status]).toEqual(["gzip", 304]);
});

test("an import whose dates could be read either way asks which is meant", async () => {
  const page = await visit("/imports");
  await drop(page, { "dated.csv": `url,title,date\n${site.address(reply.article()).url},Dated,1/2/2024` });
  await page.getByText("Which day is that?").waitFor();
  await expectAccessible(page);
  await button(page, "1 February").click();
  await expect.poll(() => product.list({ q: "dated" })).toMatchObject([{ createdAt: "2024-02-01T12:00:00.000Z" }]);
  expect(await page.getByText("Which day is that?").count()).toBe(0);
});
