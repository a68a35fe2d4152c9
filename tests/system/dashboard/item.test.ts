import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { pdf, photo } from "../../support/files.js";
import { form } from "../../support/product.js";
import { reply } from "../../support/site.js";
import { button, cardOf, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

const shows = (page, status: string) => page.locator(".source").getByText(status, { exact: true }).waitFor();

async function choose(page, name: string, file: string, buffer: Buffer) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, name).click()]);
  await chooser.setFiles({ name: file, mimeType: "application/octet-stream", buffer });
}

test("an item can be read, edited, reassigned, given another file and cover, restored and deleted", async () => {
  const { id } = await product.settled(await product.save(site.address(reply.article()).url));
  const page = await visit(`/items/${id}`);
  expect(await page.locator(".prose").textContent()).toContain("Beekeepers in the valley");
  await expectAccessible(page);

  await page.keyboard.press("e");
  await page.getByLabel("Tags", { exact: true }).fill("bees, to read");
  await page.keyboard.press("Enter");
  await page.getByLabel("Details").getByText("to read").waitFor();
  expect(await product.item(id)).toMatchObject({ tags: ["bees", "to read"], ownTitle: null });
  await button(page, "Edit").click();
  await page.getByLabel("Title").fill("My own title");
  await button(page, "Save").click();
  await page.getByRole("heading", { name: "My own title" }).waitFor();

  await button(page, "Reassign its kind…").click();
  await page.getByRole("combobox").selectOption("book");
  await button(page, "Reassign").click();
  await page.getByText("Book, by your choice").waitFor();

  await choose(page, "Swap the cover…", "cover.jpg", await photo());
  await page.getByAltText("The cover").waitFor();

  const file = pdf(["The swarm left on a Tuesday."]);
  await choose(page, "Replace the file…", "swarm.pdf", file);
  await button(page, "Replace").click();
  await button(page, "Text").click();
  await page.locator(".prose").getByText("The swarm left on a Tuesday.").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByLabel("Download").click()]);
  expect(await readFile(await download.path())).toEqual(file);

  await button(page, "Versions").click();
  await button(page, "Restore version 1").click();
  await button(page, "Restore version 2").waitFor();
  await button(page, "Content").click();
  await page.locator(".prose").getByText("Beekeepers in the valley").first().waitFor();

  await button(page, "Delete").click();
  await page.getByText("Save your first thing").waitFor();
  await button(page, "Undo").click();
  await cardOf(page, id).getByRole("heading").click();
  await button(page, "Delete").click();
  await button(page, "Show the trash").click();
  await button(cardOf(page, id), "Put back").waitFor();
  await expectAccessible(page);
  await button(page, "Empty the trash…").click();
  await button(page, "Delete for good").click();
  await page.getByText("The trash is empty").waitFor();
  await page.goto(`/items/${id}`);
  await page.getByText("There is no such item").waitFor();
});

test("the reader shows a page's structure and pictures, fits a phone, and asks no other site for anything", async () => {
  const picture = site.address(reply.body(await photo(), "image/jpeg"));
  const word = `</p><h2>Frames</h2><pre>${"lift(frame); ".repeat(30)}</pre><img src="${picture.url}" alt="A frame">
    <table><tr>${"<th>Thickness</th>".repeat(15)}</tr><tr>${"<td>Nine</td>".repeat(15)}</tr></table><p>`;
  const { id } = await product.settled(await product.save(site.address(reply.article({ word })).url));
  const page = await visit(`/items/${id}`);
  await page.getByRole("heading", { name: "Frames" }).waitFor();
  await expect.poll(() => page.getByAltText("A frame").evaluate((image) => image.naturalWidth)).toBe(640);
  expect(await page.getByRole("columnheader").count()).toBe(15);
  await expectAccessible(page);
});

test("a refused page can be kept anyway", async () => {
  const page = await visit(`/items/${await product.save(site.address(reply.status(204)).url)}`);
  await button(page, "Keep it anyway").click();
  await shows(page, "Completed");
});

test("a refetch that has lost the text says so, and can be kept anyway", async () => {
  const notice = reply.body("<title>Moved</title><p>The club has moved house.</p>", "text/html");
  const { id } = await product.idle(await product.save(site.address(reply.article(), notice).url));
  await product.act(id, "reprocess");
  const page = await visit(`/items/${id}`);
  await page.getByText(/The link now gives a different text/).waitFor();
  await button(page, "Keep it anyway").click();
  await page.locator(".prose", { hasText: "moved house" }).waitFor();
});

test("a locked replacement is still shown after Read again, and can be discarded", async () => {
  const { id } = await product.idle(await product.upload("lease.txt", "The lease of the orchard."));
  await product.ok("PUT", `/api/items/${id}/file`, form("sealed.pdf", pdf(["Sealed"], { locked: true })));
  await product.idle(id);
  await product.act(id, "read-again");
  const page = await visit(`/items/${id}`);
  const notice = page.locator(".notice", { hasText: "sealed.pdf is kept" });
  await notice.getByRole("button", { name: /password|unlock/i }).waitFor();
  await expectAccessible(page);
  await button(notice, "Discard it").click();
  await notice.waitFor({ state: "detached" });
});

test("a swapped cover does not take a photo's place, and can be removed", async () => {
  const { id, coverUrl } = await product.idle(await product.upload("hive.jpg", await photo()));
  const page = await visit(`/items/${id}`);
  await choose(page, "Swap the cover…", "cover.jpg", await photo({ width: 300, height: 200 }));
  await page.getByAltText("The cover").waitFor();
  await expect.poll(() => page.getByAltText("The saved original").evaluate((image) => image.naturalWidth)).toBe(640);
  await button(page, "Remove your cover").click();
  await page.getByAltText("The cover").waitFor({ state: "detached" });
  expect((await product.item(id)).coverUrl).toBe(coverUrl);
});

test("the history shows each attempt and its disposition, and links a failed step with its requeue", async () => {
  const id = await product.save(site.address(reply.status(503), reply.status(404), reply.article()).url);
  const page = await visit(`/items/${id}`);
  await page.getByText("Not retried: another attempt would not help.").waitFor();
  await shows(page, "Failed");
  const { steps } = await product.item(id);
  const first = page.locator(".step").first();
  expect(await first.textContent()).toMatch(
    /Attempt 1 failed.*HTTP 503.*Next attempt after.*Attempt 2 failed.*HTTP 404/,
  );
  expect(await first.textContent()).toContain(steps[0].runId);
  await first.getByText("All fields").click();
  await expect.poll(() => first.locator("dt").allTextContents()).toEqual([...Object.keys(steps[0]), "events"]);
  await expectAccessible(page);

  await button(page, "Retry").dblclick();
  await shows(page, "Completed");
  await page.getByRole("link", { name: "Go to its requeue" }).click();
  await page.locator(".step[aria-current]").getByRole("link", { name: "Requeued from an earlier step" }).click();
  await first.and(page.locator("[aria-current]")).waitFor();
});

test("processing can be cancelled, and another's Retry shows with no reload", async () => {
  const { url, requests } = site.address(reply.never(), reply.article());
  const id = await product.save(url);
  const page = await visit(`/items/${id}`);
  await page.getByText("Fetching the page").waitFor();
  await expect.poll(() => requests.length).toBe(1);
  await button(page, "Cancel processing").click();
  await shows(page, "Failed");
  await product.act(id, "retry");
  await shows(page, "Completed");
});

test("a failed reprocess shows on the item's page and among the failures, and never on its card", async () => {
  const { id } = await product.settled(await product.save(site.address(reply.article(), reply.status(410)).url));
  const page = await visit(`/items/${id}`);
  await button(page, "Reprocess").click();
  await page.getByText("Reprocessing failed").waitFor();
  await shows(page, "Completed");

  await button(page, "Library").click();
  expect(await cardOf(page, id).getAttribute("data-status")).toBe("completed");
  await page.getByRole("link", { name: "Failures" }).click();
  await page.locator("section", { hasText: "Failed background steps" }).getByRole("link").click();
  await page.locator(".step[aria-current]").getByText("HTTP 410").waitFor();
});

test("a scan of 2,000 pages shows its progress, and a few of its 500 children at a time", async () => {
  await product.set("ocr-pages", { paused: true });
  const picture = { jpeg: await photo({ width: 8, height: 8 }), width: 8, height: 8 };
  const id = await product.upload("scan.pdf", pdf(Array(2000).fill({ picture })));
  const page = await visit(`/items/${id}`);
  await page.getByText("Reading page 1 of 2,000").waitFor();
  await button(page, "All children 500").waitFor();
  expect(await page.locator(".children .step").count()).toBe(8);
  await button(page, "Show more (492 left)").click();
  expect(await page.locator(".children .step").count()).toBe(24);
  await expectAccessible(page);

  await page.goto(`/items/${id}?step=${(await product.item(id)).steps.at(-1).id}`);
  await page.locator(".step[aria-current]").getByText("pages 1997, 1998, 1999, 2000").waitFor();
});
