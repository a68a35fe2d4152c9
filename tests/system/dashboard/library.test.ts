import { expect, test } from "vitest";
import { pdf } from "../../support/files.js";
import { latch, reply } from "../../support/site.js";
import { button, cardOf, drop, expectAccessible, paste } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

const titles = (page) => page.locator(".card h2").allTextContents();

test("an empty library says how to begin, and a pasted link becomes a card", async () => {
  const page = await visit("/");
  await page.getByText("Save your first thing").waitFor();
  await expectAccessible(page);

  await paste(page, `Have a look: ${site.address(reply.article({ title: "Pasted", word: "quince" })).url}.`);
  await page.locator('.card[data-status="completed"]', { hasText: "Pasted" }).waitFor();
  await paste(page, "only some words");
  await page.getByText("There is no link in that").waitFor();
  expect(await product.list()).toHaveLength(1);
});

test("a dropped PDF is saved, and a dropped bookmarks file is offered to the import", async () => {
  const page = await visit("/");
  const { url } = site.address(reply.article());
  await drop(page, {
    "lease.pdf": pdf(["The lease runs for two years."], { title: "Lease" }),
    "bookmarks.html": `<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF="${url}">Bookmarked</A></DL>`,
  });
  await page.locator(".card", { hasText: "Lease" }).locator("img").waitFor();
  await button(page.getByRole("dialog"), "Import").click();
  await page.getByText("1 row: 1 added").waitFor();
  expect((await product.list()).map(({ title }) => title).sort()).toEqual(["Bookmarked", "Lease", "Pasted"]);
});

test("search narrows as one types, filters live in the address, and going back keeps both", async () => {
  const page = await visit("/");
  await page.keyboard.press("/");
  await page.keyboard.type("quin");
  await expect.poll(() => titles(page)).toEqual(["Pasted"]);
  expect(await page.locator("mark").textContent()).toBe("quince");

  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await button(page, "Library").click();
  expect(await page.getByRole("searchbox").inputValue()).toBe("quin");

  await page.getByLabel("Kind").selectOption("document");
  await page.getByText("Nothing matches").waitFor();
  await page.getByRole("searchbox").fill("");
  await expect.poll(() => new URL(page.url()).search).toBe("?kind=document");
  await page.reload();
  await expect.poll(() => titles(page)).toEqual(["Lease"]);
});

test("a retry never shows a Failed card, and its success appears with no reload", async () => {
  const page = await visit("/");
  await page.evaluate(() => {
    window.seen = new Set();
    new MutationObserver(() => {
      const card = document.querySelector(".card");
      if (card?.textContent.includes("Flaky"))
        window.seen.add(`${card.dataset.status} ${!!card.querySelector("footer button")}`);
    }).observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
  });
  await product.set("classify-url", { backoff: "fixed", backoffMs: 4000 });
  const { released, release } = latch();
  const { url } = site.address(reply.status(503), reply.after(released, reply.article()));
  const card = cardOf(page, await product.save(url, { title: "Flaky" }));

  await card.getByText(/^Attempt 2 of 3/).waitFor();
  release();
  await card.and(page.locator('[data-status="completed"]')).waitFor();
  expect(await page.evaluate(() => [...window.seen])).toEqual(["processing false", "completed false"]);
});

test("a card says until when a site asked to wait", async () => {
  const id = await product.save(site.address(reply.status(429, { "retry-after": "3000" })).url);
  const { activity } = await product.when(id, ({ activity }) => activity.nextRunAt);
  const page = await visit("/?status=processing");
  await cardOf(page, id)
    .getByText(`The site asked us to wait until ${activity.nextRunAt.slice(11, 16)}`)
    .waitFor();
});

test("a failed card says why and what to do, and a double-click on Retry retries it once", async () => {
  const other = await product.save(site.address(reply.status(404)).url);
  const { url, requests } = site.address(reply.status(403), reply.article());
  const id = await product.save(url);
  const page = await visit("/");
  await cardOf(page, id).getByText("The site turned us away").waitFor();
  expect(await cardOf(page, id).textContent()).toMatch(/drop the HTML file here.*HTTP 403/);
  await expectAccessible(page);

  await button(page, /^Failed/).click();
  await expect.poll(() => page.locator(".card").count()).toBe(2);
  // By the second click the card has left this list, and the other's Retry lies under the pointer.
  await button(cardOf(page, id), "Retry").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await cardOf(page, id).waitFor({ state: "detached" });
  }
  expect((await product.settled(id)).status).toBe("completed");
  expect(requests).toHaveLength(2);
  expect((await product.item(other)).steps).toHaveLength(1);

  const retries = [];
  page.on("request", (request) => request.method() === "POST" && retries.push(request.url()));
  await button(cardOf(page, other), "Retry").dblclick();
  await product.when(other, ({ status, steps }) => status === "failed" && steps.length === 2);
  expect(retries).toHaveLength(1);
  expect(new URL(page.url()).pathname).toBe("/");
});

test("hostile titles, tags and text stay text, and a link's password is shown nowhere", async () => {
  const markup = '<img src=x onerror="alert(1)"><script>alert(2)</script>';
  const { url } = site.address(reply.article({ word: markup.replaceAll("<", "&lt;") }));
  const id = await product.save(url.replace("//", "//reader:hunter2@"), { title: markup, tags: [markup] });
  await product.settled(id);

  const page = await visit("/?q=onerror");
  await expect.poll(() => titles(page)).toEqual([markup]);
  expect(await page.content()).not.toContain("hunter2");
  await cardOf(page, id).click();
  expect(await page.locator(".prose").textContent()).toContain(markup);
  expect(await page.locator("h1").textContent()).toBe(markup);
  await button(page, "History").click();
  await page.getByText("All fields of the item").click();
  await page.getByText("reader:***@").first().waitFor();
  expect(await page.content()).not.toContain("hunter2");
  expect(await page.locator('img[src="x"], #root script').count()).toBe(0);
});

test("the Add dialog keeps a refused link, with the reason", async () => {
  const page = await visit("/");
  await page.keyboard.press("n");
  await page.getByLabel("Links").fill("ftp://127.0.0.1/file");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("Only http and https links").waitFor();
  expect(await page.getByLabel("Links").inputValue()).toBe("ftp://127.0.0.1/file");
  await expectAccessible(page);

  await page.getByLabel("Links").fill(site.address(reply.article({ title: "Typed" })).url);
  await page.keyboard.press("Enter");
  await page.locator(".card", { hasText: "Typed" }).waitFor();
  expect(await page.getByRole("dialog").count()).toBe(0);
});

test("far down a long library, few cards are rendered, only they are polled, and going back finds the place", async () => {
  await product.sql(`
    insert into intake.items (id, status, first_step, info, created_at, status_changed_at)
    select 'old-' || n, 'completed', '{"task": "old"}', '{}', now() - n * interval '1 day', now()
    from generate_series(1, 400) n`);
  const page = await visit("/");
  const last = cardOf(page, "old-400");
  await expect.poll(() => page.keyboard.press("End").then(() => last.count())).toBe(1);
  expect(await page.locator(".card").count()).toBeLessThan(40);

  const polled = new Set();
  page.on("request", (request) => request.url().includes("archived=false") && polled.add(request.url()));
  await product.ok("DELETE", "/api/items/old-399");
  await cardOf(page, "old-399").waitFor({ state: "detached" });
  expect(polled.size).toBeLessThanOrEqual(2);

  await last.click();
  await product.save(site.address(reply.article()).url);
  await button(page, "Library").click();
  await page.waitForResponse(/api\/items\?.*cursor/);
  expect(await last.count()).toBe(1);
});
