import { beforeEach, expect, test } from "vitest";
import { form } from "../../support/product.js";
import { reply } from "../../support/site.js";
import { button, cardOf, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, visit } = await setStage();

beforeEach(async () => {
  await product.sql("delete from intake.items");
  await product.set("all", { paused: true });
});

/** Items titled "Item 0" and so on, in the order of their cards. */
async function fill(count, tagsOf = (_n) => []) {
  const rows = Array.from({ length: count }, (_, n) => ({
    url: `${site.origin}/missing/${n}`,
    title: `Item ${n}`,
    tags: tagsOf(n),
    createdAt: new Date(Date.UTC(2024, 0, 1, 12) - n * 60_000),
  }));
  const { id } = await product.ok("POST", "/api/imports", form("links.json", JSON.stringify(rows)));
  await expect.poll(async () => (await product.get(`/api/imports/${id}`)).added).toBe(count);
}

const titles = (page) => page.locator(".card h2").allTextContents();
const listed = async (query) =>
  (await product.list({ limit: 200, ...query })).map(({ title }) => title.slice(5)).join();
const link = (page, n) => page.getByRole("link", { name: `Item ${n}`, exact: true });
const card = (page, n) => page.locator(".grid > li", { has: link(page, n) });
const bar = (page) => page.getByRole("region", { name: "Selection" });
const focused = (page) => page.evaluate(() => document.activeElement.textContent);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

test("a card is starred and archived, leaves the library, and is still found by search", async () => {
  await product.set("all", {});
  const { id, tags } = await product.settled(await product.save(site.address(reply.article({ word: "quince" })).url));
  const page = await visit("/");
  await cardOf(page, id).hover();
  await button(cardOf(page, id), "Star").click();
  await page.locator('.card [aria-label="Star"][aria-pressed="true"]').waitFor();
  expect(await product.item(id)).toMatchObject({ ownTags: ["favorite"], tags: ["favorite", ...tags] });
  await expectAccessible(page);

  await cardOf(page, id).hover();
  await button(cardOf(page, id), "Archive").click();
  await page.getByText("Everything is archived").waitFor();
  await button(page, "Show the archive").click();
  await cardOf(page, id).waitFor();

  await page.goto("/?q=quince");
  await cardOf(page, id).getByRole("heading").click();
  await button(page.locator(".item-heading"), "Unarchive").click();
  await button(page.locator(".item-heading"), "Archive").waitFor();
  expect((await product.item(id)).ownTags).toEqual(["favorite"]);
  await expectAccessible(page);
});

test("cards are selected with the mouse, in ranges, and tagged in one request that can be undone", async () => {
  await fill(8, (n) => (n === 2 ? ["Boats", "old"] : []));
  const page = await visit("/");
  const changes = [];
  page.on("request", (request) => request.method() !== "GET" && changes.push(request.url()));
  await card(page, 1).getByRole("checkbox").click();
  await link(page, 5).click({ modifiers: ["Shift"] });
  await link(page, 4).click({ modifiers: ["Shift"] });
  await link(page, 3).click();
  await bar(page).getByText("3 selected").waitFor();
  await expectAccessible(page);

  await button(bar(page), "Tag").click();
  await page.getByLabel("Add tags").fill("new, boa");
  await button(page.getByRole("dialog"), "Boats").click();
  await page.getByRole("dialog").getByRole("checkbox", { name: "old" }).check();
  await expectAccessible(page);
  await button(page, "Save").click();
  await button(page, "Undo").waitFor();
  expect(changes).toHaveLength(1);
  await press(page, "Escape");
  const tagged = () => Promise.all(["boats", "new", "old"].map((tag) => listed({ tag })));
  expect(await tagged()).toEqual(["1,2,4", "1,2,4", ""]);

  await press(page, "z");
  await expect.poll(tagged).toEqual(["2", "", "2"]);
});

test("cards are selected, archived and deleted with the keyboard, whose focus stays among them", async () => {
  await fill(6);
  const page = await visit("/");
  await link(page, 0).focus();
  await press(page, "x", "ArrowRight", "ArrowRight", "Shift+ArrowRight");
  await bar(page).getByText("3 selected").waitFor();
  await press(page, "a");
  await expect.poll(() => titles(page)).toEqual(["Item 1", "Item 4", "Item 5"]);
  await bar(page).waitFor({ state: "detached" });
  expect(await focused(page)).toBe("Item 5");

  await press(page, "Delete");
  await expect.poll(() => focused(page)).toBe("Item 4");
  expect([await listed({ archived: true }), await listed({ trash: true })]).toEqual(["0,2,3", "5"]);
});

test("Select all takes the cards that were never shown, and Undo brings all of them back", async () => {
  await fill(130);
  const page = await visit("/");
  await link(page, 0).focus();
  await press(page, "ControlOrMeta+a");
  await bar(page).getByText("130 selected").waitFor();
  await button(bar(page), "Delete").click();
  await page.getByText("Moved 130 items to the trash.").waitFor();
  expect(await product.list()).toEqual([]);
  await press(page, "z");
  await link(page, 0).waitFor();
  expect(await product.list({ limit: 200 })).toHaveLength(130);
});

const tick = (page, n) => card(page, n).getByRole("checkbox").click();

test("a card that leaves the view leaves the selection, whoever made it leave", async () => {
  await fill(8, () => ["favorite"]);
  const page = await visit("/?starred=true");
  for (const n of [0, 1, 2, 3, 4]) await tick(page, n);
  await button(bar(page), "Unstar").click();
  await bar(page).waitFor({ state: "detached" });

  for (const n of [5, 6]) await tick(page, n);
  const itemIds = [await card(page, 6).getAttribute("data-id")];
  await product.ok("POST", "/api/tag", { itemIds, removeTags: ["favorite"] });
  await bar(page).getByText("1 selected").waitFor();
  await product.ok("POST", "/api/tag", { itemIds, addTags: ["favorite"] });
  await link(page, 6).waitFor();
  await button(bar(page), "Delete").click();
  await expect.poll(() => listed({ trash: true })).toBe("5");
});

test("the selected cards that were never shown follow a change, and stay selected when a new card comes", async () => {
  await fill(130, () => ["sea"]);
  const page = await visit("/?tag=sea");
  await tick(page, 0);
  await button(bar(page), "Select all").click();
  await bar(page).getByText("130 selected").waitFor();
  await button(bar(page), "Star").click();
  await button(bar(page), "Unstar").waitFor();

  await product.save(`${site.origin}/missing/new`, { title: "Item 130", tags: ["sea"] });
  await link(page, 130).waitFor();
  await button(bar(page), "Tag").click();
  await page.getByRole("dialog", { name: "Tag 130 items" }).getByRole("checkbox", { name: "sea" }).check();
  await button(page, "Save").click();
  await expect.poll(() => titles(page)).toEqual(["Item 130"]);
  expect(await bar(page).count()).toBe(0);
});

test("z undoes the last change and no other", async () => {
  await fill(4);
  const page = await visit("/");
  await link(page, 0).focus();
  await press(page, "a");
  await expect.poll(() => focused(page)).toBe("Item 1");
  await page.getByText("Archived 1 item.").waitFor();
  await press(page, "s", "z");
  await page.getByText("Undone: Starred 1 item.").waitFor();
  expect([await listed({ archived: true }), await listed({ starred: true })]).toEqual(["0", ""]);

  await press(page, "Delete");
  await expect.poll(() => focused(page)).toBe("Item 2");
  await press(page, "Enter");
  await button(page, "Edit").click();
  await page.getByLabel("Note").fill("An edit has no Undo.");
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await press(page, "z");
  await page.getByText("There is nothing to undo.").waitFor();
  expect(await listed({ trash: true })).toBe("1");
});

test("an Undo that fails is offered again, by its button and by its key", async () => {
  await fill(2);
  const page = await visit("/");
  await page.clock.install();
  await link(page, 0).focus();
  await press(page, "Delete");
  await page.route("/api/untrash", (route) => route.abort());
  await button(page, "Undo").click();
  const notice = page.locator(".toast", { hasText: "Not undone: Moved 1 item to the trash." });
  await button(notice, "Undo").waitFor();
  await page.unrouteAll();
  await page.clock.fastForward("00:10");
  await notice.getByText("not answering").waitFor({ state: "detached" });
  await button(notice, "Undo").waitFor();
  await press(page, "z");
  await link(page, 0).waitFor();
  expect(await notice.count()).toBe(0);
});

test("a key that is held acts once", async () => {
  await fill(4);
  const page = await visit("/");
  const changes = [];
  page.on("request", (request) => request.method() !== "GET" && changes.push(new URL(request.url()).pathname));
  await link(page, 0).focus();
  await page.keyboard.down("Backspace");
  await expect.poll(() => focused(page)).toBe("Item 1");
  await page.getByText("Moved 1 item to the trash.").waitFor();
  await page.keyboard.down("Backspace");
  await page.keyboard.up("Backspace");

  const star = button(card(page, 1), "Star");
  await card(page, 1).hover();
  await star.focus();
  await page.keyboard.down("Enter");
  await page.locator('[aria-pressed="true"][aria-disabled="false"]').waitFor();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await press(page, "a");
  await page.getByText("Archived 1 item.").waitFor();
  expect(changes).toEqual(["/api/trash", "/api/tag", "/api/tag"]);
});

test("an automatic tag whose removal is undone is automatic again", async () => {
  await product.set("all", {});
  const { id, tags } = await product.idle(await product.save(site.address(reply.article()).url));
  const page = await visit("/");
  await page.locator(".card h2 a").focus();
  await press(page, "t");
  await page.getByRole("dialog").getByRole("checkbox", { name: tags[0], exact: true }).check();
  await button(page, "Save").click();
  await button(page, "Undo").click();
  await page.getByText("Undone").waitFor();
  expect(await product.item(id)).toMatchObject({ tags, ownTags: [] });
});

test("a tag cannot be renamed into the archive, and typing that tag says what it does", async () => {
  await fill(1, () => ["old"]);
  const page = await visit("/");
  await link(page, 0).focus();
  await press(page, "t");
  await page.getByLabel("Add tags").fill("Archive");
  await page.getByText("The tag “Archive” archives an item.").waitFor();
  await press(page, "Escape");

  await button(page, "Tags").click();
  await button(page, "Rename or merge old").click();
  await page.getByLabel("New name").fill("Archive");
  await button(page, "Rename").click();
  expect(await page.getByRole("alert").textContent()).toBe("The tag “Archive” archives an item. Choose another name.");
  expect(await listed({ archived: true })).toBe("");
});

test("the failed cards of a selection are retried or dismissed", async () => {
  await product.set("all", {});
  const save = async (...replies) => (await product.settled(await product.save(site.address(...replies).url))).id;
  const [gone, done] = [await save(reply.status(404)), await save(reply.article())];
  const refused = await save(reply.status(403), reply.article());
  const page = await visit("/");
  const select = (id) => page.locator(`.grid > [data-id="${id}"]`).getByRole("checkbox").click();

  for (const id of [refused, done]) await select(id);
  await button(bar(page), "Retry").click();
  await product.when(refused, ({ status }) => status === "completed");
  await bar(page).waitFor({ state: "detached" });
  for (const id of [gone, done]) await select(id);
  await button(bar(page), "Dismiss").click();
  await cardOf(page, gone).getByText("Not read").waitFor();
  expect(await page.locator('.toast[data-tone="bad"]').count()).toBe(0);
});

test("any of many tags can be chosen, renamed, merged and removed", async () => {
  await fill(250, (n) => [`tag ${n}`, ...(n < 2 ? ["Zebra"] : [])]);
  const page = await visit("/");
  const tags = page.getByRole("dialog", { name: "Tags" });
  await button(page, "Tags").click();
  await button(tags, "Show more").click();
  await button(tags, "tag 99 1").click();
  await expect.poll(() => titles(page)).toEqual(["Item 99"]);

  await button(page, "Tags").click();
  await page.getByLabel("Find a tag").fill("TAG 99");
  await button(tags, "Rename or merge tag 99").click();
  await page.getByLabel("New name").fill("zebra");
  await page.getByText("“Zebra” is already on 2 items").waitFor();
  await expectAccessible(page);
  await button(page, "Merge").click();
  await expect.poll(() => titles(page)).toEqual(["Item 0", "Item 1", "Item 99"]);

  await page.getByLabel("Find a tag").fill("zeb");
  await button(tags, "Remove Zebra").click();
  await button(page, "Remove").click();
  await tags.getByText("No tag has that in its name.").waitFor();
  await expectAccessible(page);
  expect(await listed({ tag: "zebra" })).toBe("");
});

test("a value past a limit is refused in plain words, and what was typed stays", async () => {
  await fill(1);
  const page = await visit(`/items/${(await product.list())[0].id}`);
  await button(page, "Edit").click();
  await page.getByLabel("Tags", { exact: true }).fill(`${"x".repeat(201)}, ${"y".repeat(201)}`);
  await page.getByLabel("Title").fill("t".repeat(2001));
  await button(page, "Save").click();
  expect(await page.getByRole("alert").textContent()).toBe(
    "A title can have at most 2,000 characters. A tag can have at most 200 characters.",
  );
  expect(await page.getByLabel("Title").inputValue()).toHaveLength(2001);
});

test("the status tabs fit a narrow phone, with large counts", async () => {
  const page = await visit("/", { viewport: { width: 340, height: 700 } });
  const stats = { ...(await product.get("/api/stats")), processing: 12_345, completed: 123_456, failed: 12_345 };
  await page.route("**/api/stats", (route) => route.fulfill({ json: stats }));
  await page.getByText("123,456").waitFor();
  const overflow = await page
    .getByRole("group", { name: "Status" })
    .evaluate((tabs) => tabs.scrollWidth - tabs.clientWidth);
  expect(overflow).toBe(0);
});

/** Goes far down the library and opens a card. Resolves to what checks that the page is as it was left. */
async function openFarDown(page) {
  await fill(150);
  await page.goto("/");
  await expect.poll(() => press(page, "End").then(() => link(page, 149).count())).toBe(1);
  await link(page, 149).focus();
  for (let n = 145; n >= 121; n -= 4) {
    await link(page, n).waitFor();
    await link(page, n).focus();
  }
  const placeOf = async () => Math.round((await card(page, 121).boundingBox()).y);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const place = await placeOf();
  await press(page, "Enter");
  await page.locator("h1", { hasText: "Item 121" }).waitFor();

  return async () => {
    await expect.poll(() => focused(page)).toBe("Item 121");
    await expect.poll(placeOf).toBe(place);
  };
}

test("after six minutes on an item, Back returns to the same place and the same card", async () => {
  const page = await visit("/failures");
  await page.clock.install();
  const expectSamePlace = await openFarDown(page);
  await page.clock.fastForward("06:00");
  await page.goBack();
  await expectSamePlace();
});

test("so does Back after a reload, and a reload of the library, but a link starts at the top", async () => {
  const page = await visit("/failures");
  const expectSamePlace = await openFarDown(page);
  await page.reload();
  await button(page, "Library").click();
  await expectSamePlace();
  await page.reload();
  await expectSamePlace();

  await page.getByRole("link", { name: "Failures" }).click();
  await page.getByRole("link", { name: "Library" }).click();
  await link(page, 0).waitFor();
});

test("a phone that is turned shows the same card, also if it was turned on an item's page", async () => {
  await fill(45);
  const [upright, sideways] = [
    { width: 390, height: 740 },
    { width: 740, height: 390 },
  ];
  const page = await visit("/", { viewport: upright });
  await link(page, 0).waitFor();
  await page.evaluate(() => scrollTo(0, document.querySelector(".grid").getBoundingClientRect().top + 31 * 336));
  const topOf = async () => Math.round((await card(page, 31).boundingBox()).y);
  const expectAtTop = () => expect.poll(async () => Math.abs(await topOf())).toBeLessThan(100);
  await expectAtTop();
  const before = await topOf();

  await page.setViewportSize(sideways);
  await expect.poll(async () => (await card(page, 31).boundingBox()).x).toBeGreaterThan(300);
  await expectAtTop();
  await page.setViewportSize(upright);
  await expect.poll(topOf).toBe(before);

  await link(page, 31).click();
  await page.locator("h1", { hasText: "Item 31" }).waitFor();
  await page.setViewportSize(sideways);
  await page.goBack();
  await expectAtTop();
});
