// Release 0.1.0 wrote both fixtures from one database: the first with `pg_dump --inserts`, the second with `intake backup`.
// It has an article and a picture, and an application's orders with a step in every state, mirrored in its own table.
import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { pgTable, text } from "drizzle-orm/pg-core";
import { expect, onTestFinished, test } from "vitest";
import { readBackup } from "../../app/server/backup/format.js";
import { restoreBackup } from "../../app/server/backup/restore.js";
import { openDatabase } from "../../db/connection/connect.js";
import { installMirror } from "../../db/ledger/mirror.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { claimFailedRetry, getItem, listEvents, registerObservers, reprocessItem } from "../../trigger/index.js";
import { startTestKit } from "../../trigger/testing/index.js";
import { createTestDatabase } from "../support/database.js";
import { ship } from "./project/trigger/ship.js";

const fixture = (name: string) => join(import.meta.dirname, name);
const dump = gunzipSync(readFileSync(fixture("schema-1.sql.gz"))).toString();
const backup = () => createReadStream(fixture("schema-1.backup.gz"));

const ORDERS = "done private failed running retrying parent queued bulk1 bulk2 bulk3 pending".split(" ");

const heard = [];
const hear = ({ itemId, type }) => heard.push(`${itemId} ${type}`);
registerObservers({ audit: { task: "ship", onItemCompleted: hear, onItemFailed: hear } });

async function migrateInPlace(db) {
  await db.$client.unsafe(`begin; set local check_function_bodies = off; ${dump}; commit`);
  await runMigrations(db);
}

/** As an application would: it starts on the new database, and the backup is then restored into that. */
async function restoreBesideMirror(db) {
  await runMigrations(db);
  await db.$client`create table orders (id text primary key, state text, problem text)`;
  for (const id of ORDERS) await db.$client`insert into orders (id) values (${id})`;
  const { id, state, problem } = pgTable("orders", { id: text("id"), state: text("state"), problem: text("problem") });
  await installMirror(db, {
    startsAt: [ship],
    id,
    idPrefix: "order:",
    status: state,
    values: { completed: "shipped" },
    failure: problem,
  });
  await restoreBackup(db, await readBackup(backup()), backup());
}

/** The rows of the backup, which has every value as text, by table. */
async function releasedRows() {
  const tables = new Map();
  await readBackup(backup(), async ({ table, columns }, rows) => void tables.set(table, { columns, rows }));
  return tables;
}

test.for([
  ["a database", migrateInPlace],
  ["a backup", restoreBesideMirror],
])("%s of schema 1 opens whole, its open steps go on, and its mirror follows", async ([, upgrade]) => {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  const db = openDatabase(url, 1);
  onTestFinished(() => db.$client.end());
  await upgrade(db);

  const released = await releasedRows();
  const KEPT = {
    items: ["id", "owner", "status", "failure_message", "info"],
    steps: ["id", "state", "input", "attempts", "result", "policy", "parent_id", "successor", "settings"],
    events: ["id", "type", "message", "disposition"],
    settings: ["scope", "value"],
    contents: ["item_id", "url", "own_tags", "note"],
    file_chunks: ["file_id", "bytes"],
  };
  for (const [table, names] of Object.entries(KEPT)) {
    const { columns, rows } = released.get(table);
    const now = await db.$client.unsafe(`select ${names.map((name) => `${name}::text`)} from intake.${table}`).values();
    expect([...now].sort(), table).toEqual(rows.map((row) => names.map((name) => row[columns.indexOf(name)])).sort());
  }
  const { columns, rows } = released.get("contents");
  const texts = await db.$client`
    select item_id, text from intake.contents left join (select item_id, number as version, text from intake.readings) its using (item_id, version)`.values();
  expect([...texts].sort()).toEqual(
    rows.map((row) => ["item_id", "text"].map((name) => row[columns.indexOf(name)])).sort(),
  );
  const orders = async () => [...(await db.$client`select id, state, problem from orders where state <> 'shipped'`)];
  expect(await orders()).toContainEqual({ id: "failed", state: "failed", problem: "There is no address." });

  heard.length = 0;
  const kit = await startTestKit({ configFile: fixture("project/trigger.config.ts"), databaseUrl: url });
  onTestFinished(() => kit.stop());
  await kit.sweep();
  expect(await claimFailedRetry("order:failed")).toBe(true);
  const { steps } = await kit.settle("order:parent");

  expect(await orders()).toEqual([]);
  expect(steps.map(({ result }) => result)).toEqual([null, null, "b", "successor"]);
  expect((await listEvents("order:running")).map(({ type }) => type)).toContain("warning");
  expect(new Set(heard)).toEqual(
    new Set(["order:failed item_failed", ...ORDERS.map((id) => `order:${id} item_completed`)]),
  );
  expect((await getItem("order:private")).firstStep.input).toBeUndefined();
  expect(await reprocessItem("order:done")).toBe(true);
  await kit.settle("order:done");
});
