import { expect, test } from "vitest";
import { button, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();
await product.set("all", { paused: true });

test("an item is given a date, by which the library is filtered and sorted", async () => {
  const save = (title, date?) => product.save(`${site.origin}/missing/${title}`, { title, date });
  const [id] = [await save("Lease"), await save("Will", "1999-05-01"), await save("Undated")];
  const page = await visit(`/items/${id}`);
  await button(page, "Edit").click();
  await page.getByLabel("Date", { exact: true }).fill("2024-03-05");
  await button(page, "Save").click();
  await page.getByText("5 Mar 2024").waitFor();

  const titles = () => page.locator(".card h2").allTextContents();
  await button(page, "Library").click();
  await button(page, "Filter and sort by date").click();
  await page.getByLabel("Dated", { exact: true }).fill("Smarch 2024");
  await button(page, "Show").click();
  await page.getByRole("alert").getByText("Give a year").waitFor();
  await expectAccessible(page);
  await page.getByLabel("Dated", { exact: true }).fill("March 2024");
  await page.getByLabel("Order").selectOption("date-ascending");
  await button(page, "Show").click();
  await expect.poll(titles).toEqual(["Lease"]);
  await button(page, "Remove the filter Dated March 2024").click();
  await expect.poll(titles).toEqual(["Will", "Lease", "Undated"]);
});

test("automatic tags are held to one's own from the list of tags", async () => {
  const page = await visit("/");
  await button(page, "Tags").click();
  await page.getByLabel("only with my own tags").click();
  await expect.poll(() => product.get("/api/tags/automatic")).toEqual({ ownOnly: true });
});
