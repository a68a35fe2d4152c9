import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type Database, openDatabase } from "../../db/connect.js";
import { inspectLedger, runMigrations } from "../../db/migrate.js";
import { MIGRATIONS } from "../../db/migrations/index.js";
import { SCHEMA_VERSION } from "../../db/schema-version.js";
import { transition } from "../../db/transition.js";
import { createTestDatabase, onPostgres } from "../support/database.js";
import { until } from "../support/product.js";
import { DISPATCHER } from "./ledger.js";

const read = (name: string) => readFileSync(`db/migrations/${name}`, "utf8");
const { entries } = JSON.parse(read("meta/_journal.json"));

let database: Awaited<ReturnType<typeof createTestDatabase>>;
let db: Database;
beforeAll(async () => {
  database = await createTestDatabase();
  db = openDatabase(database.url, 2);
});
beforeEach(() => db.$client`drop schema if exists intake cascade`.then(() => {}));
afterAll(async () => {
  await db.$client.end();
  await database.drop();
});

const anyTransition = () => transition(db, DISPATCHER, [], async () => {});

test("SCHEMA_VERSION is the number of migrations", () => {
  expect(entries).toHaveLength(SCHEMA_VERSION);
});

test("the migrations are what the drizzle schema generates", async () => {
  const modules = await Promise.all(Object.values(import.meta.glob("../../db/*/schema/*.ts")).map((load) => load()));
  const snapshots = entries.map(({ tag }) => JSON.parse(read(`meta/${tag.slice(0, 4)}_snapshot.json`)));
  expect(await generateMigration(snapshots.at(-1), generateDrizzleJson(Object.assign({}, ...modules)))).toEqual([]);

  // A migration may hold more, such as an update of stored rows.
  for (const [index, snapshot] of snapshots.entries()) {
    const generated = await generateMigration(snapshots[index - 1] ?? generateDrizzleJson({}), snapshot);
    for (const statement of generated.filter((text) => !text.startsWith("CREATE SCHEMA")))
      expect(MIGRATIONS[index].sql).toContain(statement.trim());
  }
});

test("a second run finds nothing to do", async () => {
  expect(await runMigrations(db)).toBe(SCHEMA_VERSION);
  expect(await runMigrations(db)).toBe(0);
  expect(await inspectLedger(db)).toEqual({ schemaVersion: SCHEMA_VERSION, engine: null });
});

test("a transition refuses a database with no schema or an older one, and names the command", async () => {
  await expect(anyTransition()).rejects.toThrow(/older.*intake migrate/);

  await runMigrations(db);
  await db.$client`update intake.ledger set schema_version = schema_version - 1`;
  await expect(anyTransition()).rejects.toThrow(/older.*intake migrate/);
});

test("a newer schema is refused and left as it is", async () => {
  await runMigrations(db);
  await db.$client`update intake.ledger set schema_version = schema_version + 1`;

  await expect(runMigrations(db)).rejects.toThrow(/newer.*Upgrade Intake/);
  await expect(anyTransition()).rejects.toThrow(/newer.*Upgrade Intake/);
  expect(await inspectLedger(db)).toEqual({ schemaVersion: SCHEMA_VERSION + 1, engine: null });
});

test.runIf(onPostgres)("of two processes that migrate at once, one does the work", async () => {
  const script = `
    import { openDatabase } from "./dist/db/connect.js";
    import { runMigrations } from "./dist/db/migrate.js";
    console.log(await runMigrations(openDatabase(process.argv[1], 1)));`;
  const migrate = () => promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, database.url]);

  // An uncommitted schema of the same name holds both back until they are inside their transactions.
  const gate = await db.$client.reserve();
  await gate.unsafe("begin; create schema intake");
  const both = Promise.all([migrate(), migrate()]);
  await until("both to wait", async () => {
    const waiting =
      await db.$client`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
    return waiting.length === 2;
  });
  await gate`rollback`;
  gate.release();

  expect((await both).map(({ stdout }) => Number(stdout)).sort()).toEqual([0, SCHEMA_VERSION]);
});
