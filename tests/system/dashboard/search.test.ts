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

test("a wrong word is left out, the hit opens at the best passage, and a match in the trash is linked", async () => {
  const filler = "The fee is paid in advance.\n\n".repeat(100);
  const text = `Salvage rules\n\n${filler}A salvage claim after a storm lapses.\n\n${filler}`;
  const { id } = await product.settled(await product.upload("rules.txt", text));
  const page = await visit("/?q=salvage+storm+zeppelin");
  await page.getByText("Showing matches for salvage storm, without zeppelin.").waitFor();
  await expectAccessible(page);
  await page.locator(".card h2 a").click();
  await page.getByText("2 of 3", { exact: true }).waitFor();
  expect(await page.locator(".prose p:has([aria-current])").textContent()).toContain("lapses");

  await product.act(id, "trash");
  await page.goto("/?q=salvage");
  await page.getByRole("link", { name: "There is a match in the trash." }).click();
  await page.locator(".card mark").first().waitFor();
  await expectAccessible(page);
});
