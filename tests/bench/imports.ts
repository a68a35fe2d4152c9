// An import of 100,000 rows into an empty, paused library: beside one of 10,000, and beside the last release's if
// RELEASED names an installed clone of that.
import { resolve } from "node:path";
import { form, MAIN, Product } from "../support/product.js";
import { cpuMsOf, DATABASES, postmasterOf, report, secondsOf, variablesFor } from "./measuring.js";

/** Its time, and the CPU time of the server's processes and the cluster's. */
async function timeImport(main: string, database: string, cluster: string, rows: number) {
  const lines = Array.from(
    { length: rows },
    (_, n) => `https://site${n % 500}.example/page/${n},Page number ${n},reading|topic ${n % 40},${1_600_000_000 + n}`,
  );
  const file = form("links.csv", ["url,title,tags,time_added", ...lines].join("\n"));
  const postmaster = await postmasterOf(cluster);
  const product = Object.assign(new Product(await variablesFor(database, cluster)), { main });
  const cpuSeconds = () => (cpuMsOf(product.process.pid) + cpuMsOf(postmaster)) / 1000;
  try {
    await product.start();
    await product.set("all", { paused: true });
    const before = cpuSeconds();
    const seconds = await secondsOf(() => product.ok("POST", "/api/imports", file));
    const cpu = cpuSeconds() - before;
    const { processing } = await product.get("/api/stats");
    if (processing !== rows) throw new Error(`Only ${processing} of ${rows} rows became items.`);
    return { seconds, detail: `${seconds.toFixed(1)} s (${cpu.toFixed(1)} s of CPU)` };
  } finally {
    await product.remove();
  }
}

export async function measure({ cluster }) {
  const { RELEASED } = process.env;
  for (const database of DATABASES) {
    const large = await timeImport(MAIN, database, cluster, 100_000);
    const beside = (what: string, other: typeof large, atMost: number) =>
      report(
        `Import on ${database}, ${what}`,
        large.seconds / other.seconds,
        { atMost },
        `${large.detail} beside ${other.detail}`,
      );

    beside("100,000 rows beside 10,000", await timeImport(MAIN, database, cluster, 10_000), 12);
    if (!RELEASED) continue;
    const released = await timeImport(resolve(RELEASED, "dist/app/cli/main.js"), database, cluster, 100_000);
    beside("times the last release's", released, 0.67);
  }
}
