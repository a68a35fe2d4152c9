// Documents: saving them, reading a PDF in the page, and opening a hit at its place.
import { beforeAll, describe, expect, test } from "vitest";
import { pdf, scannedPdf } from "../../support/files.js";
import { lockPdf } from "../../support/locked-pdf.js";
import { docx } from "../../support/word.js";
import { button, drop, expectAccessible } from "./browser.js";
import { setStage } from "./stage.js";

const { product, visit } = await setStage();
const added = async (name, content) => (await product.idle(await product.upload(name, content))).id;
const asReleased = (id) => product.sql("update intake.readings set layout = null where item_id = $1", [id]);

const sheet = (page, number) => page.locator(`.sheet[data-page="${number}"]`);
const pageField = (page) => page.getByRole("textbox", { name: "Page", exact: true });
const expectPage = (page, number) => expect.poll(() => pageField(page).inputValue()).toBe(String(number));

const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));
const isInView = (block) =>
  block.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });

/** The current hit has these words, and nothing covers it. */
async function expectHit(within, words) {
  const seen = (marks) =>
    marks.map((mark) => {
      const { x, y, width, height } = mark.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === mark ? mark.textContent : "(unseen)";
    });
  await expect.poll(async () => (await within.locator("mark[aria-current]").evaluateAll(seen)).join("")).toBe(words);
}

/** Whether the page's picture has ink where this word of its text layer lies. */
const isOverInk = (word) =>
  word.evaluate((span) => {
    const canvas = span.closest(".sheet").querySelector("canvas");
    const [box, paper] = [span.getBoundingClientRect(), canvas.getBoundingClientRect()];
    const { data } = canvas.getContext("2d").getImageData(box.x - paper.x, box.y - paper.y, box.width, box.height);
    return data.some((value, at) => at % 4 === 0 && value < 100 && data[at + 3] === 255);
  });

test("a dropped document is saved, and a list of links can be saved as one too", async () => {
  const page = await visit("/");
  await drop(page, {
    "stores.md": "# Stores\n\nOrder paraffin.",
    "letter.docx": docx("Dear keeper"),
    "links.txt": "https://example.invalid/a\nhttps://example.invalid/b",
  });
  await page.getByText("Saved 2 items").waitFor();
  await expectAccessible(page);
  await button(page.getByRole("dialog"), "Save it as a document instead").click();
  await expect
    .poll(async () => (await product.list({ status: "completed" })).map(({ title }) => title))
    .toEqual(expect.arrayContaining(["Stores", "letter.docx", "links.txt"]));
});

describe("a PDF of 2,000 pages", async () => {
  const lines = (number) => `This is page ${number}.${"\n".repeat(30)}${number % 700 ? "Calm." : "The walrus came."}`;
  const id = await added("log.pdf", pdf(Array.from({ length: 2000 }, (_, index) => lines(index + 1))));

  test("draws only the pages in view, and keeps its place through a zoom and a reload", async () => {
    const page = await visit(`/items/${id}`);
    await expect.poll(() => isOverInk(sheet(page, 1).getByText("This"))).toBe(true);
    await pageField(page).fill("1500");
    await page.keyboard.press("Enter");
    await sheet(page, 1500).getByText("1500.").waitFor();
    expect(await page.locator(".sheet").count()).toBeLessThan(6);

    await page.getByRole("region", { name: "Pages" }).focus();
    await page.keyboard.press("ArrowRight");
    await expectPage(page, 1501);
    await page.keyboard.press("+");
    await button(page, "125%").waitFor();
    await expect.poll(() => isOverInk(sheet(page, 1501).getByText("1501."))).toBe(true);
    await page.waitForURL(/page=1501/);
    await page.reload();
    await expectPage(page, 1501);
    await expectAccessible(page);
  });

  test("opens where it was left, in its pages and in its text", async () => {
    const page = await visit(`/items/${id}?page=1500`);
    await expectPage(page, 1500);
    await page.goto(`/items/${id}?view=text&q=walrus`);
    await expectHit(page, "walrus");
    await nextFrame(page);
    await page.goto(`/items/${id}`);
    await expectPage(page, 1500);
    await button(page, "Text").click();
    await expect.poll(() => isInView(page.getByText("This is page 700."))).toBe(true);
  });

  test.each(["/assets/pdf-worker.js", "/assets/pdfium.wasm"])(
    "opens by itself once %s can be had again",
    async (path) => {
      const page = await visit(`/items/${id}?view=versions`);
      await page.context().route(path, (route) => route.abort());
      await button(page, "Pages").click();
      await page.getByText("Intake is not answering").waitFor();
      await page.context().unrouteAll();
      await sheet(page, 1).getByText("This").waitFor();
    },
  );

  test("has text to select, and its extracted text a click away", async () => {
    const page = await visit(`/items/${id}`);
    const [from, to] = await Promise.all(["This", "1."].map((word) => sheet(page, 1).getByText(word).boundingBox()));
    await page.mouse.move(from.x + 1, from.y + from.height / 2);
    await page.mouse.down();
    await page.mouse.move(to.x + to.width - 1, to.y + to.height / 2, { steps: 5 });
    expect(await page.evaluate(() => String(getSelection()))).toBe("This is page 1.");
    await page.mouse.up();
    await button(page, "Text").click();
    await page.locator(".prose").getByText("This is page 2.").waitFor();
  });

  test("opens from a search, even a mistyped one, on the hit's page, and is the first thing to load the viewer", async () => {
    const page = await visit("/?q=walrsu");
    const loaded = () =>
      page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => /pdf/.test(name)));
    const link = page.getByRole("link", { name: "log.pdf" });
    await link.waitFor();
    expect(await loaded()).toBe(false);
    await link.click();
    await expectHit(sheet(page, 700), "walrus");
    await page.keyboard.press("j");
    await expectHit(sheet(page, 1400), "walrus");
    await page.getByText("2 of 2", { exact: true }).waitFor();

    await page.getByRole("searchbox", { name: "Find in the text" }).fill('"page 1234"');
    await page.keyboard.press("Enter");
    await expectHit(sheet(page, 1234), "page 1234");
  });

  test("shows a hit far down in its extracted text", async () => {
    const page = await visit(`/items/${id}?view=text&q=walrus`);
    await expectHit(page, "walrus");
    expect(await page.locator(".prose p").count()).toBe(400);
    await button(page, /Show earlier/).click();
    await expect.poll(() => page.locator(".prose p").count()).toBe(800);
  });

  test("that was stored without its pages still opens on the hit's", async () => {
    await asReleased(id);
    await expectHit(sheet(await visit(`/items/${id}?q=walrus`), 700), "walrus");
  });
});

test("a hit in a scan is quoted on its page, or above the pages if they were not stored", async () => {
  const id = await added("scan.pdf", await scannedPdf(["apple", "bridge", "candle"], { textPages: [1] }));
  await expectHit(sheet(await visit(`/items/${id}?q=candle`), 3), "candle");

  await asReleased(id);
  const page = await visit(`/items/${id}?q=candle`);
  await page.getByText("Its page is not known").waitFor();
  await expectHit(page, "candle");
  await button(page, "Read again").click();
  await expectHit(sheet(page, 3), "candle");
});

test("a locked PDF asks for its password, which stays in the browser", async () => {
  const id = await added("locked.pdf", await lockPdf(pdf(["Secret harbour"]), "sesame"));
  const page = await visit(`/items/${id}?view=content`);
  for (const password of ["wrong", "sesame"]) {
    await page.getByLabel("The PDF's password").fill(password);
    await page.keyboard.press("Enter");
    await page.getByText(password === "wrong" ? "That password is wrong." : "harbour").waitFor();
  }
  expect((await product.item(id)).steps).toHaveLength(1);
});

test("only the viewer's worker may compile WebAssembly, which is served whole every time", async () => {
  const policyOf = async (path) => (await product.call("GET", path)).headers.get("content-security-policy");
  expect(await policyOf("/")).not.toContain("unsafe");
  expect(await policyOf("/assets/pdf-worker.js")).toContain("script-src 'wasm-unsafe-eval';");
  for (let round = 0; round < 10; round++) {
    const response = await fetch(`${product.url}/assets/pdfium.wasm`, { headers: { "accept-encoding": "identity" } });
    expect((await response.arrayBuffer()).byteLength).toBeGreaterThan(1e6);
  }
});

test("a PDF's links lead to its pages and to the web, and run no script", async () => {
  const link = (top, target) => `/Subtype/Link/Rect[30 ${top} 200 ${top + 20}]${target}`;
  const annotations = [
    link(800, "/Dest[2/Fit]"),
    link(760, "/A<</S/URI/URI(https://example.invalid/)>>"),
    link(720, "/A<</S/URI/URI(javascript:alert\\(1\\))>>"),
  ];
  const page = await visit(`/items/${await added("links.pdf", pdf([{ text: "One", annotations }, "Two", "Three"]))}`);
  await button(page, "Page 3").waitFor();
  const targets = await page.locator(".sheet a").evaluateAll((links) => links.map(({ href }) => href));
  expect(targets).toEqual(["https://example.invalid/"]);
  await button(page, "Page 3").click();
  await expectPage(page, 3);
});

test("the reader opens at a hit, also one that spans its markup, and steps through them", async () => {
  const filler = "The lamp burned all night.\n\n".repeat(80);
  const id = await added("a.md", `# Log\n\n${filler}An **oil** drum & a <b>wick</b>.\n\n${filler}- One more oil drum`);
  const page = await visit(`/items/${id}?${new URLSearchParams({ q: '"oil drum"' })}`);
  await expectHit(page.locator(".prose p"), "oil drum");
  await button(page, "Previous match").click();
  await expectHit(page.locator(".prose li"), "oil drum");
  await page.getByText("2 of 2").waitFor();
  await expectAccessible(page);
});

describe("the reader of a long text", () => {
  const entry = (n) => `Entry ${n}. ${"The lamp burned all night, and the keeper trimmed its wick. ".repeat(5)}`;
  let id: string;
  // Only now, so that it is the library's newest, and in view there.
  beforeAll(async () => {
    id = await added("long.md", `# Lamp log\n\n${Array.from({ length: 90 }, (_, n) => entry(n)).join("\n\n")}`);
  });
  const paragraph = (page) => page.locator(".prose p", { hasText: "Entry 60." });

  async function scrollTo(page, block) {
    await block.evaluate((element) => scrollBy(0, element.getBoundingClientRect().top + 10));
    await nextFrame(page);
  }

  test("keeps its place when a phone is turned, and opens there after it was left by its top", async () => {
    const page = await visit(`/items/${id}`, { viewport: { width: 390, height: 740 } });
    const expectPlace = () =>
      expect.poll(async () => Math.abs((await paragraph(page).boundingBox()).y)).toBeLessThan(20);
    await scrollTo(page, paragraph(page));
    await page.setViewportSize({ width: 740, height: 390 });
    await nextFrame(page);
    await expectPlace();

    await scrollTo(page, page.locator(".prose p", { hasText: "Entry 20." }));
    await button(page, "Library").click();
    await page.getByRole("link", { name: "Lamp log" }).click();
    await expectPlace();
    await page.goto(`/items/${id}?q="Entry 5"`);
    await expectHit(page, "Entry 5");
  });

  test("shows a summary only if it says more than the opening", async () => {
    const summarise = (summary) =>
      product.sql(
        "update intake.contents set facts = facts || jsonb_build_object('summary', $1::text) where item_id = $2",
        [summary, id],
      );
    await summarise("A keeper's nights.");
    const page = await visit(`/items/${id}`);
    await page.getByText("A keeper's nights.").waitFor();
    await summarise("The lamp burned all night, and the keeper trimmed its wick.");
    await page.getByRole("heading", { name: "Summary" }).waitFor({ state: "detached" });
  });
});
