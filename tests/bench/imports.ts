// An import of 100,000 rows beside one of 10,000, each into an empty, paused library.
import { form } from "../support/product.js";
import { DATABASES, report, secondsOf, variablesFor, withProduct } from "./measuring.js";

async function importSeconds(env, rows: number) {
  const lines = Array.from(
    { length: rows },
    (_, n) => `https://site${n % 500}.example/page/${n},Page number ${n},reading|topic ${n % 40},${1_600_000_000 + n}`,
  );
  const file = form("links.csv", ["url,title,tags,time_added", ...lines].join("\n"));
  return withProduct(env, async (product) => {
    await product.set("all", { paused: true });
    const seconds = await secondsOf(() => product.ok("POST", "/api/imports", file));
    const { processing } = await product.get("/api/stats");
    if (processing !== rows) throw new Error(`Only ${processing} of ${rows} rows became items.`);
    return seconds;
  });
}

export async function measure({ cluster }) {
  for (const database of DATABASES) {
    const small = await importSeconds(await variablesFor(database, cluster), 10_000);
    const large = await importSeconds(await variablesFor(database, cluster), 100_000);
    report(
      `Import on ${database}, 100,000 rows beside 10,000`,
      large / small,
      { atMost: 12 },
      `${large.toFixed(1)} beside ${small.toFixed(1)} s`,
    );
  }
}
