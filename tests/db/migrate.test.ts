import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { generateDrizzleJson, generateMigration } from "drizzle-kit/api";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { type Database, openDatabase } from "../../db/connection/connect.js";
import { recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { FUNCTIONS_DIGEST } from "../../db/ledger/functions/index.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { call } from "../../db/ledger/transition.js";
import { MIGRATIONS, SCHEMA_VERSION } from "../../db/migrations/index.js";
import {
  applyMigrations,
  inspectLedger,
  migrationScript,
  recordVersion,
  runMigrations,
} from "../../db/migrations/migrate.js";
import { createTestDatabase, onPostgres } from "../support/database.js";
import { until } from "../support/product.js";
import { CALLER, spec } from "./ledger.js";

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

const anyTransition = () => call(db.$client, CALLER, recordAnswers, {});

test("SCHEMA_VERSION is the number of migrations", () => {
  expect([entries.length, MIGRATIONS.length]).toEqual([SCHEMA_VERSION, SCHEMA_VERSION]);
});

test("the migrations are what the drizzle schema generates", async () => {
  const modules = await Promise.all(Object.values(import.meta.glob("../../db/*/schema/*.ts")).map((load) => load()));
  const snapshots = entries.map(({ tag }) => JSON.parse(read(`meta/${tag.slice(0, 4)}_snapshot.json`)));
  expect(await generateMigration(snapshots.at(-1), generateDrizzleJson(Object.assign({}, ...modules)))).toEqual([]);

  const describeSchema = () => db.$client`
    select table_name || '.' || column_name || ' ' || data_type || is_nullable || coalesce(column_default, '') as line
    from information_schema.columns where table_schema = 'intake'
    union select indexdef from pg_indexes where schemaname = 'intake'
    union select conrelid::regclass || pg_get_constraintdef(oid) from pg_constraint where connamespace = 'intake'::regnamespace
    order by 1`;
  await runMigrations(db);
  const migrated = [...(await describeSchema())];
  await db.$client`drop schema intake cascade`;
  await db.$client.unsafe((await generateMigration(generateDrizzleJson({}), snapshots.at(-1))).join(";"));
  expect(migrated).toEqual([...(await describeSchema())]);
});

/** Leaves the database as code with one function changed and one more would have. */
async function installOtherFunctions(digests: string[]) {
  await db.$client.unsafe(`
    create or replace function intake.iso(moment timestamptz) returns text language sql return 'other';
    create function intake.gone() returns integer language sql return 1;
    update intake.ledger set functions = '${JSON.stringify(digests)}'`);
}
const installed = async () =>
  (await db.$client`select intake.iso('2030-01-02 03:04Z'), to_regproc('intake.gone') is not null as "hasOthers"`)[0];

test.each([
  ["migrating", () => runMigrations(db)],
  ["the printed script", () => db.$client.unsafe(migrationScript())],
])("functions that differ are replaced by %s, with no number to raise", async (_, migrate) => {
  await runMigrations(db);
  await installOtherFunctions(["earlier"]);
  await expect(anyTransition()).rejects.toThrow(/older.*intake migrate/);

  await migrate();
  expect(await installed()).toEqual({ iso: "2030-01-02T03:04:00.000Z", hasOthers: false });
  await anyTransition();
});

test("code whose functions have been replaced goes on working, and does not put its own back", async () => {
  await runMigrations(db);
  await installOtherFunctions([FUNCTIONS_DIGEST, "later"]);
  await anyTransition();
  await runMigrations(db);
  expect(await installed()).toEqual({ iso: "other", hasOthers: true });
});

test.each([
  ["this schema", MIGRATIONS, false],
  ["a later one", [...MIGRATIONS, {}], true],
])("it puts them back when asked, over those of %s, only if that is its own", async (_, migrations, hasOthers) => {
  await runMigrations(db);
  await installOtherFunctions([FUNCTIONS_DIGEST, "later"]);
  await db.transaction((tx) => recordVersion(tx, migrations));
  await runMigrations(db, { reinstall: true });
  expect(await installed()).toMatchObject({ hasOthers });
});

test("a second run finds nothing to do", async () => {
  expect(await runMigrations(db)).toBe(SCHEMA_VERSION);
  expect(await runMigrations(db)).toBe(0);
  expect(await inspectLedger(db)).toMatchObject({ schemaVersion: SCHEMA_VERSION, mismatch: undefined, engine: null });
});

const tables = async () =>
  (await db.$client`select tablename from pg_tables where schemaname = 'intake' order by 1`).map(
    (row) => row.tablename,
  );

test.each([
  ["migrating", (options) => runMigrations(db, options)],
  ["the printed script", (options) => db.$client.unsafe(migrationScript(options))],
])("%s can leave out the content's tables, and add them later", async (_, migrate) => {
  await runMigrations(db);
  const all = await tables();
  await db.$client`drop schema intake cascade`;

  await migrate({ content: false });
  await migrate({ content: false });
  expect((await tables()).join(" ")).toBe(
    "breakers cancellations deliveries dispatches doubtful_rows events items ledger line_changes lines observers settings steps turns",
  );
  await anyTransition();
  await migrate({});
  expect(await tables()).toEqual(all);
  expect(await runMigrations(db)).toBe(0);

  // The first release made both parts, and kept one number.
  await db.$client`drop schema intake cascade`;
  await db.transaction((tx) => applyMigrations(tx, MIGRATIONS.slice(0, 1)));
  await db.$client`insert into intake.ledger (schema_version) values (1)`;
  await migrate({ content: false });
  expect(await inspectLedger(db)).toMatchObject({ contentVersion: 1, mismatch: undefined });
  await migrate({});
  expect(await tables()).toEqual(all);
});

test("a transition refuses a database with no schema or an older one, and names the command", async () => {
  await expect(anyTransition()).rejects.toThrow(/older.*intake migrate/);

  await runMigrations(db);
  await db.$client`update intake.ledger set schema_version = schema_version - 1`;
  await expect(anyTransition()).rejects.toThrow(/older.*intake migrate/);
});

test("a newer schema is used as it is, unless one of its migrations is marked as breaking", async () => {
  await runMigrations(db);
  await db.transaction(async (tx) => {
    const later = { ledger: "alter table intake.steps add column later text" };
    await applyMigrations(tx, [later]);
    await recordVersion(tx, [...MIGRATIONS, later]);
  });
  expect(await runMigrations(db)).toBe(0);
  expect(
    (await call(db.$client, CALLER, startItems, { items: [{ id: "a", step: spec("work") }], bulk: false })).result,
  ).toEqual(["a"]);

  await db.transaction((tx) => recordVersion(tx, [...MIGRATIONS, { breaking: true }]));
  await expect(runMigrations(db)).rejects.toThrow(/newer.*Upgrade Intake/);
  await expect(anyTransition()).rejects.toThrow(/newer.*Upgrade Intake/);
  expect(await inspectLedger(db)).toMatchObject({ schemaVersion: SCHEMA_VERSION + 1, mismatch: "newer" });
});

test.runIf(onPostgres)("of two processes that migrate at once, one does the work", async () => {
  const script = `
    import { openDatabase } from "./dist/db/connection/connect.js";
    import { runMigrations } from "./dist/db/migrations/migrate.js";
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
