import { beforeEach, expect, test } from "vitest";
import { reply } from "../../support/site.js";
import { button, drop, expectAccessible, paste } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, browser, visit } = await setStage();
const link = () => site.address(reply.article()).url;

beforeEach(async () => {
  await product.set("all", { paused: true });
  await product.sql("truncate intake.items cascade");
});

test("a reload asks first while dropped files are on their way, and not afterwards", async () => {
  const page = await visit("/");
  const held = [];
  await page.route("/api/items", (route) => void held.push(route));
  await drop(page, { 'The "big" one.pdf': "%PDF-1", "b.pdf": "%PDF-2" });
  await expect.poll(() => held.length).toBe(1);

  const asked = [];
  page.removeAllListeners("dialog").on("dialog", (dialog) => asked.push(dialog.type()) && dialog.dismiss());
  // A browser asks only on a page that has been touched.
  await page.getByRole("searchbox").click();
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await expect.poll(() => asked).toEqual(["beforeunload"]);

  await held[0].continue();
  await expect.poll(() => held.length).toBe(2);
  await held[1].continue();
  await page.getByText("Saved 2 items").waitFor();
  await page.reload();
  await page.locator(".card", { hasText: 'The "big" one.pdf' }).waitFor();
  expect(asked).toHaveLength(1);
});

test("paste works after a dropdown, leaves a full stop behind, and takes no file name for a link", async () => {
  const page = await visit("/");
  await page.getByRole("searchbox").click();
  await page.getByLabel("Kind").click();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await paste(page, "report.pdf");
  await page.getByText("There is no link in that.").waitFor();

  const url = link();
  await paste(page, `${url}.`);
  await expect.poll(() => product.list()).toMatchObject([{ url }]);
});

test.each([
  ["words after its link", (url) => encodeURIComponent(`${url}?a=1&b=2#c worth a read`), "worth a read"],
  ["a link that is not encoded", (url) => `${url}?a=1&b=2#c`, null],
])("/add?url= with %s saves the whole link", async (_, write, note) => {
  const url = link();
  const page = await visit(`/add?url=${write(url)}`);
  await expectAccessible(page);
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Saved" }).waitFor();
  expect(await product.list()).toMatchObject([{ url: `${url}?a=1&b=2#c`, note }]);
});

test("a second link in the same tab gets a form of its own, and keeps its own title=", async () => {
  const url = `${link()}?a=1&title=Tides`;
  const page = await visit(`/add?url=${url}#/one`);
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Saved" }).waitFor();
  await page.goto(`/add?url=${url}#/two`);
  await button(page, "Save").click();
  await expect.poll(() => product.list()).toMatchObject([{ url: `${url}#/two` }, { url: `${url}#/one` }]);
});

test("saving a link again says that its item is archived, or was in the trash", async () => {
  const [archived, trashed] = [link(), link()];
  await product.save(archived, { title: "Tides", tags: ["archive"] });
  const id = await product.save(trashed);
  await product.act(id, "trash");
  const page = await visit(`/add?url=${encodeURIComponent(trashed)}`);
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "Already saved, and back from the trash" }).waitFor();

  await paste(page, archived);
  await page.getByText("Already saved, in the archive: Tides").waitFor();
  await product.act(id, "trash");
  await paste(page, `${archived}\n${trashed}`);
  await page.getByText("2 already saved, 1 of them back from the trash, 1 of them in the archive.").waitFor();
});

test("the browser accepts the manifest, whose share target fills the form in", async () => {
  const page = await visit("/");
  const devTools = await page.context().newCDPSession(page);
  const { errors, data } = await devTools.send("Page.getAppManifest");
  expect(errors).toEqual([]);

  const { action, params } = JSON.parse(data).share_target;
  const url = link();
  await page.goto(`${action}?${new URLSearchParams({ [params.title]: "Tides", [params.text]: `Tides ${url}` })}`);
  await button(page, "Save").click();
  await expect.poll(() => product.list()).toMatchObject([{ url, title: "Tides", note: null }]);
});

test("the bookmarklet leads from any page to the form", async () => {
  const script = await (await visit("/imports")).getByRole("link", { name: "Save to Intake" }).getAttribute("href");
  const page = await browser.newPage();
  const url = `${link()}?a=1&b=%26`;
  await page.goto(url);
  await page.evaluate((href) => void setTimeout(() => location.assign(href)), script);
  expect(await page.getByLabel("Link", { exact: true }).inputValue()).toBe(url);
  await page.close();
});
