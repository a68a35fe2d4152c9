import { expect, test } from "vitest";
import { reply } from "../../support/site.js";
import { expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

test("the search box names its operators, and near matches are marked as such", async () => {
  for (const [title, word] of [
    ["Brass", "a brass chronometer"],
    ["Steel", "a steel chronometer"],
  ]) {
    await product.settled(await product.save(site.address(reply.article({ title, word })).url));
  }
  const page = await visit("/");
  const box = page.getByRole("searchbox");
  const titles = () => page.locator(".card h2").allTextContents();
  await box.focus();
  await expect.poll(() => box.getAttribute("placeholder")).toMatch(/"a phrase".*-word.*site:/);

  await box.fill("chronometers -steel");
  await expect.poll(titles).toEqual(["Brass"]);
  expect(await page.getByText("No exact matches").count()).toBe(0);

  await box.fill("chronometre -brass");
  await page.getByText("No exact matches. Showing near matches for chronometer -brass").waitFor();
  expect([await titles(), await page.locator("mark").allTextContents()]).toEqual([["Steel"], ["chronometer"]]);
  await expectAccessible(page);
});
