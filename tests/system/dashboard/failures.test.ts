import { expect, test } from "vitest";
import { intakeOf } from "../../app/cli/intake.js";
import { form } from "../../support/product.js";
import { reply } from "../../support/site.js";
import { button, cardOf, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();
const intake = intakeOf(product);
await product.set("all", { maxAttempts: 1 });

const fail = async (status, ...later) =>
  (await product.settled(await product.save(site.address(reply.status(status), ...later).url))).id;
const groupOf = (page, text) => page.locator(".failure-list li").filter({ hasText: text });
const listed = async (page) =>
  (await page.locator(".card h2 a").evaluateAll((links) => links.map((link) => link.href.split("/").at(-1)))).sort();

test("a group counts each of its messages, and dismissing it clears the badge and keeps the items", async () => {
  const ids = await Promise.all([503, 503, 500].map((status) => fail(status)));
  await fail(400);
  const page = await visit("/failures");
  const group = groupOf(page, "source_unreachable");
  expect(await group.textContent()).toMatch(/^3.*2 × .*HTTP 503.*1 × .*HTTP 500/);
  const badge = page.getByRole("navigation", { name: "Pages" }).locator(".pill");
  expect(await badge.textContent()).toBe("4");

  await button(group, /^Dismiss/).click();
  await group.waitFor({ state: "detached" });
  await expect.poll(() => badge.textContent()).toBe("1");
  expect(await page.locator(".chart").textContent()).toMatch(/4 failed.*since retried, dismissed.*: 1 item\./);
  expect(await groupOf(page, "source_rejected").count()).toBe(1);
  expect(await product.list({ status: "failed", reason: "source_unreachable" })).toHaveLength(3);
  expect((await product.ok("POST", "/api/requeue", { reason: "source_unreachable" })).requeued).toEqual([]);
  expect((await product.item(ids[0])).status).toBe("failed");
});

test("a group's link keeps to its task, its period and its lack of a host", async () => {
  const uploads = await Promise.all([1, 2, 3, 4].map((n) => product.upload("cut.pdf", `%PDF-1.4 ${n}`)));
  await Promise.all(uploads.map(product.settled));
  const [wanted, old, otherTask, withHost] = uploads;
  await product.sql("update intake.steps set closed_at = now() - interval '3 days' where item_id = $1", [old]);
  await product.sql("update intake.steps set task = 'ocr-pages' where item_id = $1", [otherTask]);
  await product.sql("update intake.items set host = 'files.example' where id = $1", [withHost]);

  const page = await visit("/failures");
  await groupOf(page, "No hostanalyze-document").getByRole("link").click();
  await expect.poll(() => listed(page)).toEqual([wanted]);
  await button(page, "Remove the filter One group of failures").click();
  await cardOf(page, old).waitFor();
});

test("a group's Retry starts items over whose input was not kept", async () => {
  await product.set("classify-url", { keepInput: false });
  const id = await fail(404, reply.article());
  await product.set("classify-url", {});
  const page = await visit("/failures");
  await button(groupOf(page, "source_not_found"), /^Retry/).click();
  await page.getByText("Retrying 1 item.").waitFor();
  expect((await product.settled(id)).status).toBe("completed");
});

test("a bug is shown with its source line, and grouped by it", async () => {
  const save = async () => (await product.settled(await product.save(site.address(reply.article()).url))).id;
  // With a number where a draft lists its pictures, the task's own code throws.
  await product.sql(`
    create function public.spoil() returns trigger language plpgsql as $$ begin new.draft := new.draft || '{"layout": {"pictures": 7}}'; return new; end $$;
    create trigger spoil before insert or update on intake.readings for each row execute function public.spoil()`);
  const [first, second, elsewhere] = await Promise.all([save(), save(), save()]);
  await product.sql("drop function public.spoil cascade");
  await product.sql("update intake.items set host = 'other.example' where id = $1", [second]);
  await product.sql(`update intake.steps set error = error || '{"thrownAt": "/app/other.ts:1"}' where item_id = $1`, [
    elsewhere,
  ]);
  expect((await intake(["show", first])).out).toMatch(/TypeError: .*\n +at .*tasks\/shared\/picture-steps\.ts:\d+/);

  const page = await visit(`/items/${first}`);
  await page.locator("summary", { hasText: "TypeError" }).click();
  expect(await page.locator(".thrown").textContent()).toMatch(/tasks\/shared\/picture-steps\.ts:\d+/);
  await expectAccessible(page);

  await page.goto("/failures");
  const group = groupOf(page, "shared/picture-steps.ts:");
  expect(await group.textContent()).toMatch(/^2.*TypeError: .*First seen just now, last seen just now/);
  await expectAccessible(page);
  await group.getByRole("link").click();
  await expect.poll(() => listed(page)).toEqual([first, second].sort());
  await page.goBack();
  await button(group, /^Retry/).click();
  await page.getByText("Retrying 2 items.").waitFor();
});

test("an outage is named wherever work waits for it, and can be tried or given up", async () => {
  const busy = site.address(reply.status(503, { "retry-after": "1800" }));
  const { id } = await product.ok("POST", "/api/imports", form("links.txt", busy.url));
  const waiting = /Waiting for 127\.0\.0\.1\.? ?Next try at \d\d:\d\d/;

  const page = await visit("/imports");
  await page.locator(".import").getByText(waiting).waitFor();
  await page.goto("/failures");
  await page.getByText(waiting).waitFor();
  await expectAccessible(page);
  expect((await product.call("GET", "/metrics")).body).toContain('intake_held_steps{dependency="127.0.0.1"} 1');
  for (const command of ["holds", "doctor"]) {
    expect((await intake([command])).out).toMatch(/1 step held for 127\.0\.0\.1 since .*, next try at .*HTTP 503/);
  }

  const [held] = await product.list({ import: id });
  await product.act(held.id, "trash");
  await page.getByText(waiting).waitFor({ state: "detached" });
  expect((await product.get(`/api/imports/${id}`)).waitsFor).toEqual([]);
  expect((await product.call("GET", "/metrics")).body).not.toContain("intake_held_steps{");
  await product.act(held.id, "untrash");

  await page.goto(`/?import=${id}`);
  await page.locator(".banners").getByText("Waiting for 127.0.0.1.").waitFor();
  const card = page.locator(".card");
  await card.getByText(waiting).waitFor();
  await expectAccessible(page);
  await button(card, /^Try now/).click();
  await expect.poll(() => busy.requests.length).toBe(2);
  await card.getByText(waiting).waitFor();

  await button(card, /^Give up/).click();
  await button(page.getByRole("dialog"), "Give up").click();
  await card.getByText("The site is not answering").waitFor();
  expect(await intake(["holds", "try", "127.0.0.1"])).toMatchObject({
    code: 1,
    err: expect.stringContaining("Nothing is waiting"),
  });
});

test("the notice that Intake is not answering clears after a Retry that it missed, and hides no other", async () => {
  const id = await fail(404);
  await product.set("all", { paused: true });
  const page = await visit("/");
  await cardOf(page, id).waitFor();
  await page.context().setOffline(true);
  const described = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/api/server"));
  await button(cardOf(page, id), "Retry").click();
  await described;
  const notice = page.getByText("What you see may be out of date.");
  await notice.waitFor();

  await page.route("/api/server", (route) => route.abort());
  await page.context().setOffline(false);
  await page.getByText("Processing is paused.").waitFor();
  expect(await notice.count()).toBe(1);
  await page.unrouteAll();
  await notice.waitFor({ state: "detached" });
});
