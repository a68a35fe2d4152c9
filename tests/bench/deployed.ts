// The ledger as deployed tasks meet it: behind pgbouncer, at the far end of a slow line.
import { setTimeout as sleep } from "node:timers/promises";
import { startDistantPooler } from "../support/pooler.js";
import { form } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { drained, newDatabase, report, secondsOf, withProduct } from "./measuring.js";

const HOSTS = 30;
const ARTICLES = 40;
const QUIET_SECONDS = 30;

export async function measure({ cluster }) {
  const line = await startDistantPooler(cluster);
  const sites = await Promise.all(Array.from({ length: HOSTS }, (_, n) => startSite(`127.0.0.${n + 2}`)));
  const links = (count: number) =>
    Array.from({ length: count }, (_, n) => sites[n % HOSTS].address(reply.article()).url);
  const importLinks = (product, count: number) =>
    product.ok("POST", "/api/imports", form("links.txt", links(count).join("\n")));

  /** A server whose workers have all started. */
  async function whenWarm(workers: number, use) {
    line.delayMs = 0;
    return withProduct(
      { DATABASE_URL: line.urlOf(await newDatabase(cluster)), INTAKE_WORKERS: String(workers) },
      async (product) => {
        await importLinks(product, 4 * workers);
        await drained(product);
        return use(product);
      },
    );
  }

  await whenWarm(4, async (product) => {
    line.delayMs = 5;
    // A fixed time and no polling, which would be counted too.
    async function roundTripsOf(urls: string[]) {
      const before = line.roundTrips;
      await Promise.all([...urls.map((url) => product.save(url)), sleep(QUIET_SECONDS * 1000)]);
      return line.roundTrips - before;
    }
    await sleep(3000);
    const [idle, busy] = [await roundTripsOf([]), await roundTripsOf(links(ARTICLES))];
    if ((await product.get("/api/stats")).processing > 0)
      throw new Error("The machine is too busy to count round trips.");
    report(
      "Round trips an article, through pgbouncer",
      (busy - idle) / ARTICLES,
      { atMost: 36 },
      "from its save to completed",
    );
    report("Round trips a second of an idle server", idle / QUIET_SECONDS, { atMost: 1.4 }, "");
  });

  const importRate = (workers: number) =>
    whenWarm(workers, async (product) => {
      await product.set("all", { paused: true });
      await importLinks(product, 15 * workers);
      line.delayMs = 60;
      return (15 * workers) / (await secondsOf(() => product.set("all", {}).then(() => drained(product))));
    });
  const [few, many] = [await importRate(3), await importRate(12)];
  report(
    "An import at 60 ms, 12 workers beside 3",
    many / few,
    { atLeast: 3 },
    `${many.toFixed(1)} beside ${few.toFixed(1)} a second`,
  );

  for (const site of sites) site.close();
  line.stop();
}
