// Pages from POST to completed, beside bare Readability on jsdom.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { until } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { DATABASES, drained, inParallel, median, report, secondsOf, variablesFor, withProduct } from "./measuring.js";

const TARGETS = { PostgreSQL: 2.75, embedded: 1.75 };

/** The median of three passes over the pages, after one that warms up. */
async function pagesASecond(pages: Buffer[], pass: () => Promise<unknown>, rest = async () => {}) {
  const seconds = [];
  while (seconds.length < 4) {
    seconds.push(await secondsOf(pass));
    await rest();
  }
  return pages.length / median(seconds.slice(1));
}

async function readabilityRate(pages: Buffer[]) {
  const script = new URL("readability-process.js", import.meta.url);
  const processes = Array.from({ length: availableParallelism() }, () => fork(script, { serialization: "advanced" }));
  const pass = () => {
    const left = pages.values();
    return Promise.all(
      processes.map(async (child) => {
        for (const page of left) {
          child.send(page.toString());
          await once(child, "message");
        }
      }),
    );
  };
  return pagesASecond(pages, pass).finally(() => processes.map((child) => child.kill()));
}

export async function measure({ folder, cluster }) {
  const pages = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.html?(\.gz)?$/.test(name))
    .map((name) => (name.endsWith(".gz") ? gunzipSync : Buffer.from)(readFileSync(join(folder, name))));
  if (pages.length === 0) throw new Error(`There are no .html or .html.gz pages in ${folder}.`);
  const baseline = await readabilityRate(pages);

  const site = await startSite();
  for (const database of DATABASES) {
    await withProduct(await variablesFor(database, cluster), async (product) => {
      const pass = async () => {
        await inParallel(pages, (page) => product.save(site.address(reply.body(page, "text/html; charset=utf-8")).url));
        await drained(product);
      };
      // Covers come after their items have completed, and must not run into the next pass.
      const coversEnded = () =>
        until(
          "the covers",
          async () => (await product.sql("select from intake.steps where closed_at is null limit 1")).length === 0,
        );
      const rate = await pagesASecond(pages, pass, coversEnded);
      const { completed, failed } = await product.get("/api/stats");
      const detail = `${rate.toFixed(1)} beside ${baseline.toFixed(1)} pages/s; ${completed} completed, ${failed} failed`;
      report(`Pages on ${database}, times Readability's rate`, rate / baseline, { atLeast: TARGETS[database] }, detail);
    });
  }
  site.close();
}
