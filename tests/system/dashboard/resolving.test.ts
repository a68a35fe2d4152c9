import { expect, test } from "vitest";
import { pdf } from "../../support/files.js";
import { lockPdf } from "../../support/locked-pdf.js";
import { until } from "../../support/product.js";
import { articleHtml, reply } from "../../support/site.js";
import { button, cardOf, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

const saved = async (...replies) => product.idle(await product.save(site.address(...replies).url));
const completed = (id) => product.when(id, ({ status }) => status === "completed");

test("each failed card offers what can mend it: a link, a password, or the page dropped on it", async () => {
  const [moved, blocked, gone] = await Promise.all([404, 403, 410].map((status) => saved(reply.status(status))));
  const locked = await product.idle(await product.upload("locked.pdf", await lockPdf(pdf(["Minutes"]), "sesame")));
  const page = await visit("/");

  await button(cardOf(page, gone.id), "Dismiss").click();
  await cardOf(page, gone.id).getByText("Not read").waitFor();
  await expectAccessible(page);

  await button(cardOf(page, moved.id), "Correct…").click();
  await page.getByLabel("Link", { exact: true }).fill(blocked.url);
  await product.ok("PATCH", `/api/items/${blocked.id}`, { title: "Tides", addTags: ["archive"] });
  await button(page, "Fetch it").click();
  await page.getByRole("alert").getByText("That link is already saved, as “Tides”, and is in the archive.").waitFor();
  await product.ok("PATCH", `/api/items/${blocked.id}`, { removeTags: ["archive"] });
  await page.getByLabel("Link", { exact: true }).fill(site.address(reply.article()).url);
  await button(page, "Fetch it").click();
  await completed(moved.id);

  await button(cardOf(page, locked.id), "Unlock…").click();
  await page.getByLabel("Password").fill("sesame");
  await button(page, "Unlock").click();
  expect((await completed(locked.id)).text).toBe("Minutes");

  const dataTransfer = await page.evaluateHandle(
    (html) => {
      const data = new DataTransfer();
      data.items.add(new File([html], "page.html", { type: "text/html" }));
      return data;
    },
    articleHtml({ word: "guillemots" }),
  );
  await cardOf(page, blocked.id).dispatchEvent("dragover", { dataTransfer });
  await page.locator('[data-drop="over"]').dispatchEvent("drop", { dataTransfer });
  expect((await completed(blocked.id)).text).toContain("guillemots");
  expect([await page.getByRole("dialog").count(), (await product.list()).length]).toEqual([0, 4]);
});

test("a dead link's page leads to the Wayback Machine without its password, and can be dismissed", async () => {
  const { url } = site.address(reply.status(404));
  const { id, createdAt } = await product.idle(await product.save(url.replace("//", "//me:secret@")));
  const page = await visit(`/items/${id}`);
  const day = createdAt.slice(0, 10).replaceAll("-", "");
  expect(await page.getByRole("link", { name: "Wayback Machine" }).getAttribute("href")).toBe(
    `https://web.archive.org/web/${day}/${url}`,
  );
  await expectAccessible(page);
  await button(page, "Dismiss").click();
  await page.getByText("Dismissed: Nothing at this link").waitFor();
});

test("a blocked item's page takes the saved page", async () => {
  const { id } = await saved(reply.status(403));
  const page = await visit(`/items/${id}`);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Hand over the page…").click()]);
  await chooser.setFiles({
    name: "page.html",
    mimeType: "text/html",
    buffer: Buffer.from(articleHtml({ word: "puffins" })),
  });
  expect((await completed(id)).text).toContain("puffins");
});

test("a failed cover's notice can be dismissed, and a hanging reprocess cancelled", async () => {
  const head = `<meta property="og:image" content="${site.address(reply.status(404)).url}">`;
  const { id } = await saved(reply.article({ head }), reply.never());
  const page = await visit(`/items/${id}`);
  const notice = page.locator(".notice", { hasText: "Making the cover failed" });
  await button(notice, "Dismiss").click();
  await notice.waitFor({ state: "detached" });

  await button(page, "Reprocess").click();
  await button(page, "Cancel reprocessing").click();
  expect(await product.idle(id)).toMatchObject({ status: "completed", activity: null });
});

test("after a clean restart the history says that the attempt was interrupted", async () => {
  const { url, requests } = site.address(reply.never(), reply.article());
  const id = await product.save(url);
  await until("the first request", () => requests.length === 1);
  await product.kill("SIGTERM");
  await product.start();
  await completed(id);
  const page = await visit(`/items/${id}?view=history`);
  const events = page.locator(".events").first();
  await expect
    .poll(() => events.textContent())
    .toMatch(/Attempt 1 started.*Attempt 1 was interrupted.*Attempt 1 started/);
});

test("a time-out leads to the settings of the task that took too long", async () => {
  await product.set("classify-url", { maxDuration: 5, maxAttempts: 1 });
  const { id, failure } = await saved(reply.never());
  await product.set("classify-url", {});
  expect(failure.reason).toBe("timed_out");
  const page = await visit(`/items/${id}`);
  await page.getByRole("link", { name: "Open Settings" }).click();
  await page.waitForURL("**/settings?scope=classify-url");
});
