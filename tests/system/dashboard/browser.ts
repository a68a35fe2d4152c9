import axe from "axe-core";
import { chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "./find-program.js";

export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM_PATH || findProgram("chromium"),
    // No name resolves, so neither a page nor Chromium's own services can reach out.
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
}

/** A page for one test, which fails if it throws, breaks the CSP, opens an alert or asks another origin for anything. */
export async function openPage(browser, origin: string, options = {}): Promise<Page> {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1280, height: 900 },
    locale: "en-GB",
    timezoneId: "UTC",
    reducedMotion: "reduce",
    ...options,
  });
  context.setDefaultTimeout(45_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`A dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== origin && faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export function cardOf(page: Page, id: string) {
  const path = `/items/${encodeURIComponent(id)}`;
  return page.locator(".card", { has: page.locator(`a[href="${path}"], a[href^="${path}?"]`) });
}

export const button = (within, name: string | RegExp) => within.getByRole("button", { name, exact: true });

/** No axe violation in light or dark, and nothing wider than a phone. */
export async function expectAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const violations = await page.evaluate(async () =>
      (await window.axe.run({ resultTypes: ["violations"] })).violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      ),
    );
    expect(violations, `${page.url()} in ${colorScheme}`).toEqual([]);
  }

  const size = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  await page.setViewportSize(size);
}

/** Drops generated files on the page, as if dragged from the desktop. */
export async function drop(page: Page, files: Record<string, string | Buffer>) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const data = new DataTransfer();
      for (const [name, bytes] of entries) data.items.add(new File([new Uint8Array(bytes)], name));
      return data;
    },
    Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]),
  );
  await page.dispatchEvent("main", "dragover", { dataTransfer });
  await page.getByText("Drop to save").waitFor();
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

export async function paste(page: Page, text: string) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.keyboard.press("ControlOrMeta+V");
}
