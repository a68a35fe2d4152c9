import { afterAll } from "vitest";
import { Product } from "../../support/product.js";
import { startSite } from "../../support/site.js";
import { launchChromium, openPage } from "./browser.js";

/** Intake, a site to save from and a browser, for one file of tests. */
export async function setStage({ env = {}, project = undefined } = {}) {
  const product = new Product({ INTAKE_WORKERS: "2", ...env }, project);
  afterAll(() => product.remove());
  const [site, browser] = await Promise.all([startSite(), launchChromium(), product.start()]);
  afterAll(async () => {
    await browser.close();
    site.close();
  });

  async function visit(path: string, options = {}) {
    const page = await openPage(browser, product.url, options);
    await page.goto(path);
    await page.locator("h1").waitFor({ state: "attached" });
    return page;
  }
  return { product, site, browser, visit };
}
