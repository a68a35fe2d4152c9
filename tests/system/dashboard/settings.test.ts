import { beforeEach, expect, test } from "vitest";
import { reply } from "../../support/site.js";
import { button, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();
beforeEach(() => product.sql("delete from intake.settings"));

const recordOf = (scope) => product.get(`/api/settings/${scope}`);
const rowOf = (page, key) => page.locator(".setting", { has: page.locator(`#${key}`) });
const inForce = (page, key) => rowOf(page, key).locator(".in-force").textContent();

async function openScope(page, name) {
  await page.getByRole("navigation", { name: "Scopes" }).getByRole("link", { name }).click();
  await page.getByRole("form", { name }).waitFor();
}

test("settings show their source and warnings, and Reset clears a scope", async () => {
  await product.sql(`insert into intake.settings values ('all', '{"backoffMs": 2000, "colour": "red"}')`);
  const page = await visit("/settings?scope=enrich-item");
  const warning = page.getByText('"colour" is not a setting');
  await warning.waitFor();
  expect([await inForce(page, "backoffMs"), await inForce(page, "maxAttempts")]).toEqual(["2 sall", "3code"]);

  await openScope(page, "All tasks");
  await button(page, "Reset…").click();
  await button(page, "Reset").click();
  await warning.waitFor({ state: "detached" });
  expect([await recordOf("all"), await page.getByLabel("First delay").inputValue()]).toEqual([{}, ""]);
});

test("Save takes the edits of every task, and keeps a pause that the page has not heard of", async () => {
  const stale = await product.get("/api/settings");
  const page = await visit("/settings");
  await page.route("/api/settings", (route) => route.fulfill({ json: stale }));
  await page.getByLabel("Attempts").fill("7");
  await openScope(page, "import-pdf");
  await page.getByLabel("Time limit").fill("10m");
  await product.set("all", { paused: true });
  await button(page, "Save").click();
  await page.getByText("Saved the settings of All tasks and import-pdf.").waitFor();
  expect([await recordOf("all"), await recordOf("import-pdf")]).toEqual([
    { paused: true, maxAttempts: 7 },
    { maxDuration: 600 },
  ]);
});

test("a refusal stands beside its field, in whichever task, and nothing is saved until it is put right", async () => {
  const page = await visit("/settings?scope=enrich-item");
  await page.getByLabel("Attempts").fill("11");
  await page.getByLabel("Time limit").fill("soon");
  await page.getByLabel("Reasons to retry").selectOption("some");
  await openScope(page, "All tasks");
  await page.getByLabel("First delay").fill("2s");
  await button(page, "Save").click();
  const refusalOf = (key) => rowOf(page, key).getByRole("alert").textContent();
  expect(await Promise.all(["maxAttempts", "maxDuration", "retryOn"].map(refusalOf))).toEqual([
    "Give a whole number from 1 to 10.",
    "Give a time from 5 s to 14 d.",
    "Tick at least one, or choose “None”.",
  ]);
  expect(await recordOf("all")).toEqual({});
  await expectAccessible(page);

  await page.getByLabel("Attempts").fill("5");
  await page.getByLabel("Time limit").fill("");
  await page.getByLabel("model_throttled").check();
  await button(page, "Save").click();
  await page.getByText("Saved the settings").waitFor();
  expect(await inForce(page, "maxAttempts")).toBe("5task");
  expect([await recordOf("all"), await recordOf("enrich-item")]).toEqual([
    { backoffMs: 2000 },
    { maxAttempts: 5, retryOn: ["model_throttled"] },
  ]);
});

test("unsaved settings outlast a look at another task, until they are discarded", async () => {
  const page = await visit("/settings");
  await page.getByLabel("Attempts").fill("7");
  await openScope(page, "import-pdf");
  expect(await page.getByLabel("Attempts").inputValue()).toBe("");
  await openScope(page, "All tasks");
  expect(await page.getByLabel("Attempts").inputValue()).toBe("7");
  await button(page, "Discard").click();
  await expect.poll(() => page.getByLabel("Attempts").inputValue()).toBe("");
});

test("unsaved settings outlast another page, which marks them, and a reload asks first", async () => {
  const page = await visit("/settings");
  await page.getByLabel("Attempts").fill("7");
  await page.getByRole("link", { name: "Failures" }).click();
  const asked = [];
  page.removeAllListeners("dialog").on("dialog", (dialog) => asked.push(dialog.type()) && dialog.dismiss());
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await expect.poll(() => asked).toEqual(["beforeunload"]);

  await page.getByRole("link", { name: "Settings unsaved" }).click();
  await button(page, "Save").click();
  await page.getByText("Saved the settings").waitFor();
  await page.reload();
  expect([await recordOf("all"), asked.length]).toEqual([{ maxAttempts: 7 }, 1]);
});

test("a save that the server missed says so until it is back, and keeps the edit", async () => {
  const page = await visit("/settings");
  await page.getByLabel("Attempts").fill("7");
  await page.context().setOffline(true);
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("not answering").waitFor();
  await page.context().setOffline(false);
  await expect.poll(() => page.getByText("not answering").count()).toBe(0);
  expect(await page.getByLabel("Attempts").inputValue()).toBe("7");
});

test.each([
  [{ retryOn: [] }, 503, "the setting “Reasons to retry” (retryOn) leaves out source_unreachable"],
  [{ maxAttempts: 1 }, 503, "the setting “Attempts” (maxAttempts) allows only 1"],
  [{ retryOn: [] }, 404, "another attempt would not help"],
])("under %j the history says what kept a %i from a retry", async (record, status, why) => {
  await product.set("all", record);
  const { id } = await product.idle(await product.save(site.address(reply.status(status)).url));
  const page = await visit(`/items/${id}`);
  await expect.poll(() => page.locator(".events").allTextContents()).toEqual([expect.stringContaining(why)]);
});

test("the pause's banner names the tasks that are exempt", async () => {
  await product.set("all", { paused: true });
  await product.set("classify-url", { paused: false });
  await (await visit("/")).getByText("Processing is paused, except for classify-url.").waitFor();
});
