import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startEmbeddedDatabase } from "../../../../db/embedded/start.js";
import { createTestDatabase, onPostgres } from "../../../support/database.js";
import { pdf } from "../../../support/files.js";
import { Product, until } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";
import { intakeOf, NO_SERVER, runIntake } from "../../cli/intake.js";
import { digestTables, query } from "./tables.js";

// The source is always embedded. The target is PostgreSQL in that mode, and embedded otherwise.
const source = new Product({ DATABASE_URL: "" });
const target = new Product();
const file = join(source.folder, "backup.jsonl.gz");
const original = Buffer.concat([pdf(["The harbour pilots' almanac"]), randomBytes(6 * 2 ** 20)]);
const offline = (args, env = target.env) => runIntake(args, { cwd: target.folder, env: { ...env, ...NO_SERVER } });
const site = await startSite();
const targetDatabase = onPostgres ? await createTestDatabase() : undefined;
let documentId: string;
let runningId: string;
let tablesAtBackup: Record<string, string[]>;
let indexesAtBackup: unknown[];

const INDEXES = "select indexname from pg_indexes where schemaname = 'intake' order by indexname::text collate \"C\"";

/** Leaves out what a restore changes on purpose: the ledger's own row, and the open step with its dispatch and history. */
const digest = (run) =>
  digestTables((statement) =>
    run(
      statement
        .replace(/("(steps|events)" t)/, `$1 where item_id <> '${runningId}'`)
        .replace(/"(ledger|dispatches)" t/, "$& where false"),
    ),
  );

async function digestEmbedded(dataDir: string) {
  const { url, stop } = await startEmbeddedDatabase({ dataDir });
  return digest((statement) => query(url, statement)).finally(stop);
}

beforeAll(async () => {
  target.env.DATABASE_URL = targetDatabase?.url ?? "";
  await source.start();

  documentId = await source.upload("almanac.pdf", original, { tags: "sea" });
  const others = [reply.article({ title: "Bienen – 蜂" }), reply.status(404)].map((each) =>
    source.save(site.address(each).url),
  );
  for (const id of [documentId, ...(await Promise.all(others))]) await source.idle(id);
  // With one attempt, the item would fail if the restore held the interrupted one against it.
  await source.set("classify-url", { maxAttempts: 1 });
  const slow = site.address(reply.never(), reply.article());
  runningId = await source.save(slow.url);
  await until("the attempt to begin", () => slow.requests.length);
  await until("the observers to be told", async () => (await source.sql("select from intake.deliveries")).length === 0);
  await until(
    "the tallies to be folded",
    async () => (await source.sql("select from intake.tag_tallies")).length === 0,
  );
  tablesAtBackup = await digest((statement) => source.sql(statement));
  indexesAtBackup = await source.sql(INDEXES);

  const { code, out } = await intakeOf(source)(["backup", file]);
  expect([code, out]).toEqual([0, expect.stringContaining("Backed up 4 items and 3 files from http")]);
});
afterAll(async () => {
  site.close();
  await Promise.all([source.remove(), target.remove()]);
  await targetDatabase?.drop();
});

test("a backup is private, and leaves nothing else behind", () => {
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(source.folder).sort()).toEqual(["backup.jsonl.gz", "data"]);
  expect(readdirSync(source.env.INTAKE_DATA_DIR).sort()).toEqual(["pgdata", "pgdata.reserve", "sockets"]);
});

test("a client that stops reading does not hold the database", async () => {
  const [response] = await once(request(`${source.url}/api/backup`, { method: "POST" }).end(), "response");
  // More than the heartbeats, so the tables are on their way.
  await expect.poll(() => response.readableLength).toBeGreaterThan(1000);
  await source.set("all", {});
  response.destroy();
  await source.kill();
});

test("a reply that ends early replaces no earlier backup", async () => {
  const whole = readFileSync(file);
  const proxy = createServer((_, response) => response.end(whole.subarray(0, whole.length >> 1))).listen(
    0,
    "127.0.0.1",
  );
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());

  const { code, err } = await offline(["backup", file, "--force", "--url", `127.0.0.1:${proxy.address().port}`]);
  expect([code, err]).toEqual([1, expect.stringContaining("cut short")]);
  expect(readFileSync(file).equals(whole)).toBe(true);
  expect(readdirSync(source.folder).sort()).toEqual(["backup.jsonl.gz", "data"]);
});

test("a damaged backup is refused before a database is made", async () => {
  writeFileSync(join(target.folder, "cut.gz"), readFileSync(file).subarray(0, -100));
  expect(await offline(["restore", "cut.gz"])).toMatchObject({ code: 1, err: expect.stringContaining("damaged") });
  expect(existsSync(target.env.INTAKE_DATA_DIR)).toBe(false);
});

describe("once restored", () => {
  beforeAll(async () => expect(await offline(["restore", file])).toMatchObject({ code: 0 }));

  test("every table is as it was", async () => {
    const restored = onPostgres
      ? digest((statement) => target.sql(statement))
      : digestEmbedded(target.env.INTAKE_DATA_DIR);
    expect(await restored).toEqual(tablesAtBackup);
    expect(tablesAtBackup.file_chunks.length).toBeGreaterThan(6);
  });

  test.runIf(onPostgres)("it moves back from PostgreSQL, with no server running and bound to no engine", async () => {
    expect(await target.sql("select engine from intake.ledger")).toEqual([{ engine: null }]);
    const INTAKE_DATA_DIR = join(target.folder, "back");
    expect((await offline(["backup", "back.gz"])).out).toContain("from PostgreSQL at");
    await offline(["restore", "back.gz"], { INTAKE_DATA_DIR });
    expect(await digestEmbedded(INTAKE_DATA_DIR)).toEqual(tablesAtBackup);
  });

  test("originals download, searches find, the open step carries on, and new items come first", async () => {
    await target.start();
    expect(await target.sql(INDEXES)).toEqual(indexesAtBackup);
    const download = await fetch(`${target.url}/api/items/${documentId}/file`);
    expect(Buffer.from(await download.arrayBuffer()).equals(original)).toBe(true);
    expect(await target.list({ q: "harbour pilots" })).toMatchObject([{ id: documentId }]);
    const { status, steps } = await target.settled(runningId);
    expect(status).toBe("completed");
    expect(steps[0].attempts).toBe(1);
    expect((await target.events(runningId)).at(-1).type).toBe("item_completed");

    const id = await target.save(site.address(reply.article()).url);
    expect(await target.sql("select id from intake.items order by seq desc limit 1")).toEqual([{ id }]);
  });
});
