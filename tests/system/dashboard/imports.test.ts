import { readFile } from "node:fs/promises";
import { strToU8, zipSync } from "fflate";
import { beforeEach, expect, test } from "vitest";
import { form, until } from "../../support/product.js";
import { reply } from "../../support/site.js";
import { button, drop, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();
const link = () => site.address(reply.article()).url;

beforeEach(async () => {
  await product.set("all", { paused: true });
  await product.sql("truncate intake.imports, intake.items cascade");
});

test("a dropped zip is imported, and its summary counts warnings and lists merged rows", async () => {
  const page = await visit("/");
  const url = link();
  const zip = zipSync({ "links.csv": strToU8(`url,Rank\n${url},1\n${url},2`) });
  await drop(page, { "export.zip": Buffer.from(zip) });
  await button(page.getByRole("dialog"), "Import").click();
  await page.getByText("2 rows: 1 added, 1 already saved, 1 warning").click();
  await page.getByRole("row", { name: /^2 links.csv: The column "Rank"/ }).waitFor();
  await page.getByRole("row", { name: /^3 .* is also in row 2/ }).waitFor();
  await expectAccessible(page);
});

test("a file with no links is no success", async () => {
  const page = await visit("/imports");
  await drop(page, { "empty.csv": "title,url\n", "prose.txt": "Dear diary\nNothing today" });
  await page.getByText("empty.csv was not imported. The file has no links").waitFor();
  expect(await page.getByText("No links", { exact: true }).getAttribute("data-tone")).toBe("bad");
});

test("an import names a legacy encoding, and another can be chosen", async () => {
  const buffer = Buffer.from(`url,title\n${link()},Caf\x8e`, "latin1");
  await product.ok("POST", "/api/imports", form("links.csv", buffer, { encoding: "windows-1252" }));
  const page = await visit("/imports");
  await page.getByText("Read as windows-1252.").waitFor();
  await button(page, "Wrong letters?").click();
  await page.getByRole("combobox", { name: "Encoding" }).selectOption("macintosh");
  await expectAccessible(page);
  await page.locator("dialog input[type=file]").setInputFiles({ name: "links.csv", mimeType: "text/csv", buffer });
  await page.getByText("Read as macintosh.").waitFor();
  await expect.poll(() => product.list()).toMatchObject([{ title: "Café" }]);
});

test.each(["Pacific/Pago_Pago", "Pacific/Kiritimati"])("a date with no time is that day in %s", async (timezoneId) => {
  await product.ok("POST", "/api/imports", form("links.csv", `url,date\n${link()},1/1/2024`));
  const page = await visit("/", { timezoneId });
  expect(await page.locator(".card time").textContent()).toBe("1 Jan 2024");
});

test("a cancelled import says what it removed, and its failures lead to their cards", async () => {
  await product.set("all", {});
  await product.settled(await product.save(site.address(reply.status(404)).url, { title: "Unrelated" }));
  const [gone, hanging] = [site.address(reply.status(404)), site.address(reply.never())];
  await product.ok("POST", "/api/imports", form("links.csv", `url,title\n${gone.url},Gone\n${hanging.url},Slow`));
  await until("the failure", async () => (await product.list({ status: "failed" })).length === 2);

  const page = await visit("/imports");
  await button(page, "Cancel…").click();
  await button(page, "Cancel the import").click();
  await page.getByText("2 rows: 1 kept, 1 removed").waitFor();
  const bar = page.getByRole("progressbar", { name: "Items finished" });
  expect([await bar.getAttribute("aria-valuenow"), await bar.getAttribute("aria-valuemax")]).toEqual(["1", "2"]);

  await page.locator(".import").getByRole("link", { name: "1 failed" }).click();
  await expect.poll(() => page.locator(".card").allTextContents()).toEqual([expect.stringContaining("Gone")]);
  await button(page, "Remove the filter From one import").click();
  await expect.poll(() => page.locator(".card").count()).toBe(2);
});

test("the export says what it leaves out, and keeps passwords only when asked", async () => {
  await product.save(link().replace("//", "//reader:hunter2@"));
  await product.upload("scan.pdf", "%PDF-");
  const page = await visit("/imports");
  await page.getByText(/leaves out saved pages and files, .* 1 upload.*password in 1 link/).waitFor();
  async function download() {
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "CSV" }).click()]);
    return readFile(await file.path(), "utf8");
  }
  expect(await download()).toContain("//reader@127.0.0.1");
  await page.getByLabel("Keep the passwords in links").check();
  expect(await download()).toContain("//reader:hunter2@127.0.0.1");
});
