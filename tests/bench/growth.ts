// List, search, save, sweep and report in a library of 100,000 items, beside one of 10,000.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readConfig } from "../../app/server/config.js";
import { startServer } from "../../app/server/server.js";
import { setSettings, sweep } from "../../trigger/index.js";
import { until } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { FOLDER_SIZE, grow, NEEDLES, SHARES, writeTexts } from "./library.js";
import { DATABASES, median, report, secondsOf, typicalMs, variablesFor } from "./measuring.js";

const OPEN_RUNS = 50;
const PAGE = 50;

/**
 * Each with the least that it must find. A letter alone matches only itself, and two match all that begins with them.
 * OLDEST stands for the tag of the oldest thousand items.
 */
const SEARCHES = [
  ["q=needle", NEEDLES],
  ["q=the needle", NEEDLES],
  ["sort=date", PAGE],
  ["sort=date-ascending&owner=ada", PAGE],
  ["date=2023", PAGE],
  ["q=the&sort=date", PAGE],
  ["q=nedle", NEEDLES],
  ["q=nedles", NEEDLES],
  ["q=needle zeppelin", NEEDLES],
  ["q=the people zeppelin", PAGE],
  ["q=compass lantern zeppelin", 1],
  ["q=the", PAGE],
  ["q=the people", PAGE],
  ...Object.keys(SHARES).map((word) => [`q=${word}`, PAGE]),
  ["q=a", PAGE],
  ["q=p", 0],
  ["q=pe", PAGE],
  ['q="of the" -harbour', PAGE],
  ["q=the&owner=ada", PAGE],
  ["q=the&owner=bo", PAGE],
  ["q=the&owner=cy", 30],
  ["q=the tag:topic3", PAGE],
  ["q=lantern tag:topic3", 30],
  ["q=compass tag:archive", PAGE],
  ["q=the tag:pinned", NEEDLES],
  ["q=the tag:OLDEST", PAGE],
  ["q=compass tag:OLDEST", 10],
  ["tag=topic3", PAGE],
  ["tag=pinned", NEEDLES],
  ["tag=OLDEST", PAGE],
  ["q=the site:site5.example", PAGE],
] as [string, number][];

/** The last is for a part that no name has, as when a new tag is typed. */
const TAG_LISTS = ["tags", "tags?limit=15", "tags?limit=15&owner=ada", "tags?limit=15&q=to", "tags?limit=15&q=zz"];

async function timesAt(server: string, site) {
  const call = async (path: string, body?) => {
    const options = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(`${server}/${path}`, options);
    if (!response.ok) throw new Error(`${path} gave ${response.status}.`);
    return path === "metrics" ? response.text() : response.json();
  };
  const save = (answer) => call("api/items", { url: site.address(answer).url });
  const originals = { completed: (await save(reply.article())).id, failed: (await save(reply.status(404))).id };
  for (let n = 0; n < OPEN_RUNS; n++) await save(reply.status(429, { "retry-after": "3600" }));
  for (const [status, id] of Object.entries(originals))
    await until(`the ${status} item`, async () => (await call(`api/items/${id}`)).status === status);
  // What is saved from now on waits, so that no worker competes with what is timed.
  await setSettings("all", { paused: true });
  await writeTexts();

  const list = async (query: string, least: number) => {
    const { length } = (await call(`api/items?${query}`)).items;
    if (length < least) throw new Error(`Expected ${least} for ${query}, and found ${length}.`);
  };
  // Every item must be read for this phrase, and nobody waits for the answer.
  const saveAfterAbandoned = async () => {
    const slow = () => fetch(`${server}/api/items?q="to to to of of of"`, { signal: AbortSignal.timeout(30) });
    await Promise.allSettled(Array.from({ length: 10 }, slow));
    await Promise.all([save(reply.article()), call("healthz"), list("q=needle", NEEDLES)]);
  };
  const msAfterChange = async (path: string) => {
    const { items } = await call("api/items?status=failed&limit=50");
    const taken = [];
    for (const { id } of items.filter(({ dismissed }) => !dismissed).slice(0, 7)) {
      await call("api/dismiss", { itemIds: [id] });
      taken.push(1000 * (await secondsOf(() => call(path))));
    }
    return median(taken);
  };
  const times = [];
  for (const [from, to] of [
    [0, 10_000],
    [10_000, 100_000],
  ]) {
    await grow(originals, from, to);
    const taken = {
      List: await typicalMs(30, () => list("status=completed", PAGE)),
      Save: await typicalMs(30, () => save(reply.article())),
      "Save after abandoned searches": await typicalMs(7, saveAfterAbandoned),
      Sweep: await typicalMs(15, () => sweep()),
      "Failures, after a change": await msAfterChange("api/failures"),
      "Metrics, after a change": await msAfterChange("metrics"),
    };
    for (const path of TAG_LISTS) taken[path] = await typicalMs(9, () => call(`api/${path}`));
    const oldest = `folder${to / FOLDER_SIZE - 1}`;
    for (const [query, least] of SEARCHES)
      taken[query] = await typicalMs(7, () => list(query.replace("OLDEST", oldest), least));
    times.push(taken);
  }
  return times;
}

export async function measure({ cluster }) {
  const site = await startSite();
  // The server runs in this process, so that its sweep can be timed.
  process.env.INTAKE_FETCH_ALLOW = "127.0.0.0/8";
  for (const name of DATABASES) {
    const INTAKE_DATA_DIR = mkdtempSync(join(tmpdir(), "intake-bench-"));
    const server = await startServer(
      readConfig({ PORT: "0", INTAKE_DATA_DIR, ...(await variablesFor(name, cluster)) }),
      console.error,
    );
    const [small, large] = await timesAt(server.url, site).finally(server.stop);
    rmSync(INTAKE_DATA_DIR, { recursive: true });
    for (const work of Object.keys(small)) {
      const detail = `${large[work].toFixed(1)} beside ${small[work].toFixed(1)} ms`;
      report(`${work} on ${name}, 10 times the items`, large[work] / small[work], { atMost: 2 }, detail);
    }
  }
  site.close();
}
