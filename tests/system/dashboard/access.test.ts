import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { photo } from "../../support/files.js";
import { reply } from "../../support/site.js";
import { holderOf, OPERATOR_TOKEN } from "../../support/tokens.js";
import { button, cardOf, expectAccessible, openPage, paste } from "./browser.js";
import { setStage } from "./stage.js";

const { product, site, browser } = await setStage({ env: { INTAKE_TOKEN: OPERATOR_TOKEN } });
const [home, office] = [await holderOf(product, { owner: "home" }), await holderOf(product, { owner: "office" })];
const ids = {
  article: await home.save(site.address(reply.article()).url, { tags: ["bees"] }),
  failed: await home.save(site.address(reply.status(404)).url),
  trashed: await home.save(site.address(reply.article()).url),
  others: await office.save(site.address(reply.article({ title: "Minutes" })).url),
};
for (const id of Object.values(ids)) await product.idle(id);
await home.act(ids.trashed, "trash");

async function enter(page, token: string) {
  await page.getByLabel("token").fill(token);
  await button(page, "Sign in").click();
  await button(page, "Sign out").waitFor();
}

/** The test fails if the page makes a request that is forbidden or invalid. */
async function signIn(token: string, path = "/") {
  const page = await openPage(browser, product.url);
  const refused = [];
  page.on("response", (response) => [400, 403].includes(response.status()) && refused.push(response.url()));
  onTestFinished(() => expect(refused).toEqual([]));
  await page.goto(path);
  await enter(page, token);
  return page;
}

const linkTo = (page, name: string) => page.getByRole("link", { name });

test("the operator makes a token, sees that it was used, and revokes it, which signs its browser out", async () => {
  const page = await signIn(OPERATOR_TOKEN, "/settings");
  await button(page, "New token").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name").fill("Tablet <b>");
  await dialog.getByLabel("Owner").fill("home");
  await expectAccessible(page);
  await button(page, "Make the token").click();
  await page.context().grantPermissions(["clipboard-read"]);
  await button(page, "Copy").click();
  const token = await page.evaluate(() => navigator.clipboard.readText());
  await expectAccessible(page);
  await button(page, "Done").click();
  const row = page.getByRole("listitem").filter({ hasText: "Tablet <b>" });
  await row.getByText("Never used").waitFor();

  const tablet = await signIn(token);
  await tablet.getByText("Signed in as Tablet <b>").waitFor();
  await page.reload();
  await row.getByText("Last used").waitFor();
  await expectAccessible(page);
  await button(page, "Revoke Tablet <b>").click();
  await button(page, "Revoke").click();
  await row.waitFor({ state: "detached" });
  await button(tablet, "Sign in").waitFor();
});

test("the operator sees whose an item is, and keeps to one owner on every page", async () => {
  const page = await signIn(OPERATOR_TOKEN);
  await cardOf(page, ids.others).getByText("office").waitFor();
  await page.getByLabel("Owner", { exact: true }).selectOption("office");
  await page.waitForURL("/?owner=office");
  await cardOf(page, ids.others).waitFor();
  expect(await page.locator(".card").count()).toBe(1);
  await expectAccessible(page);

  const { url } = site.address(reply.article());
  await paste(page, url);
  await expect.poll(() => office.list()).toMatchObject([{ url }, { id: ids.others }]);
  await linkTo(page, "Failures").click();
  await page.waitForURL("/failures?owner=office");
  await page.reload();
  await page.getByText("Nothing is failing").waitFor();
  await linkTo(page, "Import & export").click();
  expect(await linkTo(page, "CSV").getAttribute("href")).toContain("owner=office");
  await linkTo(page, "Settings").click();
  await button(page, "New token").waitFor();
});

test("an owner gets a library of their own, and nothing of the operator's", async () => {
  await product.set("all", { paused: true });
  onTestFinished(() => product.set("all", {}));
  const page = await signIn(home.env.INTAKE_TOKEN, "/?owner=office");
  await cardOf(page, ids.article).waitFor();
  await page.getByText("Processing is paused").waitFor();
  await button(page, "Add").waitFor();
  expect(await cardOf(page, ids.others).or(linkTo(page, "Settings")).or(page.getByLabel("Owner")).count()).toBe(0);
  await expectAccessible(page);

  await page.goto("/settings");
  await page.getByText("Settings are the operator's").waitFor();
});

test("a read-only token is offered no change on any page", async () => {
  const reader = await holderOf(product, { owner: "home", readOnly: true });
  const page = await signIn(reader.env.INTAKE_TOKEN);
  const pages = {
    "/": ".card",
    "/?trash=true": ".card",
    "/failures": ".failure-list",
    "/imports": ".exports",
    "/add?url=https://example.com": ".empty",
    [`/items/${ids.article}`]: ".item",
    [`/items/${ids.article}?view=versions`]: ".versions",
    [`/items/${ids.failed}`]: ".item",
    [`/items/${ids.trashed}`]: ".item",
  };
  const offered = new Set();
  for (const [path, content] of Object.entries(pages)) {
    await page.goto(path);
    await page.locator(content).first().waitFor();
    for (const key of "ne") await page.keyboard.press(key);
    // Choices and disclosures only change what is shown.
    const controls = page.locator(
      "main :is(button:not(.choices *, [aria-expanded]), input[type=checkbox], input[type=file], dialog)",
    );
    const names = await controls.evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent.trim()));
    for (const name of names) offered.add(name);
  }
  expect([...offered].sort()).toEqual([
    "Filter and sort by date",
    "Library",
    "Remove the filter Trash",
    "Show the archive",
    "Show the trash",
    "Show what is starred",
    "Tags",
  ]);
});

test("the next person at a browser gets nothing that it kept for the last", async () => {
  const first = await holderOf(product, { owner: "first" });
  const { id, coverUrl } = await first.idle(await first.upload("photo.jpg", await photo()));
  const page = await signIn(first.env.INTAKE_TOKEN, "/?q=photo");
  const statusOfCover = () =>
    page.evaluate(async (path) => {
      const response = await fetch(path);
      await response.blob();
      return response.status;
    }, coverUrl);
  await cardOf(page, id).waitFor();
  expect(await statusOfCover()).toBe(200);

  await button(page, "Sign out").click();
  await enter(page, office.env.INTAKE_TOKEN);
  expect.soft(await statusOfCover()).toBe(404);
  await cardOf(page, ids.others).waitFor();
  await linkTo(page, "Failures").click();
  await page.getByText("Nothing is failing").waitFor();
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(id);
});

test("when someone else signs in, another window shows and changes nothing of theirs under the old name", async () => {
  const page = await signIn(home.env.INTAKE_TOKEN);
  await cardOf(page, ids.article).waitFor();
  // The reload is held back, so that the old page can be looked at.
  const reloads = [];
  await page.exposeFunction("noteReload", () => reloads.push(true));
  await page.evaluate(() =>
    navigation.addEventListener(
      "navigate",
      (event) => {
        event.preventDefault();
        window.noteReload();
      },
      { once: true },
    ),
  );
  const other = await page.context().newPage();
  await other.goto("/sign-in");
  await enter(other, office.env.INTAKE_TOKEN);
  await other.close();
  await expect.poll(() => reloads).toHaveLength(1);

  const before = await office.list();
  await paste(page, site.address(reply.article()).url);
  await page.getByText("was not saved. Someone else has signed in").waitFor();
  expect([await cardOf(page, ids.others).count(), (await office.list()).length]).toEqual([0, before.length]);
  await page.reload();
  await page.getByText("Items of office").waitFor();
});

test("a link that is not encoded keeps its fragment through signing in, and through a wrong token", async () => {
  const page = await openPage(browser, product.url);
  const url = `${site.origin}/page?a=1&b=2#part`;
  await page.goto(`/add?url=${url}`);
  await page.getByLabel("token").fill("wrong");
  await button(page, "Sign in").click();
  await page.getByRole("alert").waitFor();
  await enter(page, home.env.INTAKE_TOKEN);
  expect(await page.getByLabel("Link", { exact: true }).inputValue()).toBe(url);
});

test("the manifest has the PNG icons that Android asks for, which need no signing in", async () => {
  const { icons } = await product.get("/assets/manifest.webmanifest");
  const served = icons.map(async ({ src }) => {
    const { format, width, height } = await sharp(await (await fetch(product.url + src)).arrayBuffer()).metadata();
    return { src, type: `image/${format}`, sizes: `${width}x${height}` };
  });
  expect(await Promise.all(served)).toEqual(icons);
  expect(icons.map(({ type, sizes }) => `${type} ${sizes}`)).toEqual(["image/png 192x192", "image/png 512x512"]);
});
