// Release 0.2.0 wrote both fixtures from one database: the first with `pg_dump --inserts`, the second with `intake backup`.
// It has an application's orders, mirrored in its own table, whose steps are held, paused, delayed, running and failed.
import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { readBackup } from "../../app/server/backup/format.js";
import { restoreBackup } from "../../app/server/backup/restore.js";
import { openDatabase } from "../../db/connection/connect.js";
import { installMirror } from "../../db/ledger/mirror.js";
import { readHolds } from "../../db/ledger/reads/holds.js";
import { readItem } from "../../db/ledger/reads/item.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { claimFailedRetry, getItem, listItems, setSettings } from "../../trigger/index.js";
import { startTestKit } from "../../trigger/testing/index.js";
import { createTestDatabase } from "../support/database.js";

const fixture = (name: string) => join(import.meta.dirname, name);
const backup = () => createReadStream(fixture("schema-11.backup.gz"));

const ORDERS = "old held1 held2 held3 held4 bulk1 bulk2 bulk3 delayed dated running failed done paused".split(" ");
const WEEK_MS = 7 * 86_400_000;

async function migrateInPlace(db) {
  const dump = gunzipSync(readFileSync(fixture("schema-11.sql.gz"))).toString();
  await db.$client.unsafe(`begin; set local check_function_bodies = off; ${dump}; commit`);
  await runMigrations(db);
}

async function restoreBesideMirror(db) {
  await runMigrations(db);
  await db.$client`create table orders (id text primary key, status text not null)`;
  for (const id of ORDERS) await db.$client`insert into orders values (${id}, 'failed')`;
  await installMirror(db, { table: "orders", existing: { task: "pack", payload: { itemId: "id" } } });
  await restoreBackup(db, await readBackup(backup()), backup());
}

test.for([
  ["a database", migrateInPlace],
  ["a backup", restoreBesideMirror],
])("%s of schema 11 opens whole, each step waits as it did, and all then go on", async ([, upgrade]) => {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  const db = openDatabase(url, 1);
  onTestFinished(() => db.$client.end());
  await upgrade(db);

  const released = new Map();
  await readBackup(backup(), async ({ table, columns }, rows) => void released.set(table, { columns, rows }));
  const KEPT = {
    items: ["id", "owner", "status", "failure_message", "first_step"],
    steps: ["id", "input", "memo", "attempts", "result", "policy", "parent_id", "dependency", "bulk"],
    events: ["id", "type", "message", "disposition", "error"],
    settings: ["scope", "value"],
  };
  for (const [table, names] of Object.entries(KEPT)) {
    const { columns, rows } = released.get(table);
    const now = await db.$client.unsafe(`select ${names.map((name) => `${name}::text`)} from intake.${table}`).values();
    expect([...now].sort(), table).toEqual(rows.map((row) => names.map((name) => row[columns.indexOf(name)])).sort());
  }
  expect(await readHolds(db)).toMatchObject([{ dependency: "down.example", message: "It answered 503.", steps: 4 }]);
  const [delayed] = (await readItem(db, "delayed", {})).steps;
  expect(Math.round((delayed.nextRunAt.getTime() - delayed.createdAt.getTime()) / WEEK_MS)).toBe(5200);
  expect((await readItem(db, "dated", {})).steps[0].nextRunAt).toEqual(new Date("2200-01-01"));

  const kit = await startTestKit({ configFile: fixture("project/trigger.config.ts"), databaseUrl: url });
  onTestFinished(() => kit.stop());
  await kit.sweep();
  const processing = async () => (await listItems({ status: "processing" })).items.map(({ id }) => id).sort();
  expect(await processing()).toEqual(["dated", "delayed", "paused", "running"]);

  await setSettings("pack", {});
  expect([await claimFailedRetry("failed"), await claimFailedRetry("old")]).toEqual([true, true]);
  await kit.settle("running");
  expect([...(await db.$client`select id from orders where status <> 'completed'`)]).toEqual([]);
  for (const id of ["running", "failed"])
    expect((await getItem(id)).steps.map(({ result }) => result)).toContainEqual([true, "weighed once"]);
});
