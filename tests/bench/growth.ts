// List, search, save and sweep in a library of 100,000 items, beside one of 10,000.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { readConfig } from "../../app/server/config.js";
import { startServer } from "../../app/server/server.js";
import { database, setSettings, sweep } from "../../trigger/index.js";
import { until } from "../support/product.js";
import { reply, startSite } from "../support/site.js";
import { DATABASES, report, typicalMs, variablesFor } from "./measuring.js";

const MATCHES = 50;
const OPEN_RUNS = 50;
const BATCH = 2500;

/** Copies a completed item with its content, steps and events. Each copy has a word of its own, and the first few share one. */
async function copy(itemId: string, from: number, to: number) {
  const fresh = (column: string) => `md5(${column}::text || n)::uuid`;
  const changes = {
    items: `'id', 'copy' || n, 'seq', -n, 'created_at', created_at - n * interval '1 minute'`,
    contents: `'item_id', 'copy' || n, 'source_key', 'copy' || n,
      'text_terms', text_terms || array_to_tsvector(array['word' || n, case when n <= ${MATCHES} then 'needle' else 'hay' end])`,
    steps: `'item_id', 'copy' || n, 'id', ${fresh("id")}`,
    events: `'item_id', 'copy' || n, 'id', ${fresh("id")}, 'step_id', ${fresh("step_id")}, 'at', at - n * interval '1 minute'`,
  };
  for (let n = from; n < to; n += BATCH) {
    for (const [table, changed] of Object.entries(changes)) {
      await database().execute(
        sql.raw(`insert into intake.${table} select copied.* from intake.${table} original, generate_series(${n + 1}, ${n + BATCH}) n,
          jsonb_populate_record(original, jsonb_build_object(${changed})) copied
          where original.${table === "items" ? "id" : "item_id"} = '${itemId}'`),
      );
    }
  }
  for (const table of Object.keys(changes)) await database().execute(sql.raw(`vacuum analyze intake.${table}`));
}

async function timesAt(server: string, site) {
  const call = async (path: string, body?) => {
    const options = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(`${server}/api/${path}`, options);
    if (!response.ok) throw new Error(`${path} gave ${response.status}.`);
    return response.json();
  };
  const save = (answer) => call("items", { url: site.address(answer).url });
  const { id } = await save(reply.article());
  for (let n = 0; n < OPEN_RUNS; n++) await save(reply.status(429, { "retry-after": "3600" }));
  await until("the first item", async () => (await call(`items/${id}`)).status === "completed");
  // What is saved from now on waits, so that no worker competes with what is timed.
  await setSettings("all", { paused: true });

  const expecting = (wanted: number, found: number) => {
    if (found !== wanted) throw new Error(`Expected ${wanted}, and found ${found}.`);
  };
  const times = [];
  for (const [from, to] of [
    [0, 10_000],
    [10_000, 100_000],
  ]) {
    await copy(id, from, to);
    times.push({
      List: await typicalMs(100, async () => expecting(50, (await call("items?status=completed")).items.length)),
      Search: await typicalMs(100, async () =>
        expecting(MATCHES, (await call("items?q=needle&limit=200")).items.length),
      ),
      Save: await typicalMs(100, () => save(reply.article())),
      Sweep: await typicalMs(30, () => sweep()),
    });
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
      report(`${work} on ${name}, 100,000 items beside 10,000`, large[work] / small[work], { atMost: 2 }, detail);
    }
  }
  site.close();
}
