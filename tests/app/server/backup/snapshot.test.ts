import { tmpdir } from "node:os";
import { Readable } from "node:stream";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { takeBackup } from "../../../../app/server/backup/back-up.js";
import { BATCH_BYTES, readBackup } from "../../../../app/server/backup/format.js";
import { restoreBackup } from "../../../../app/server/backup/restore.js";
import { openDatabase } from "../../../../db/connection/connect.js";
import { MIGRATIONS } from "../../../../db/migrations/index.js";
import { runMigrations } from "../../../../db/migrations/migrate.js";
import { createTestDatabase } from "../../../support/database.js";
import { digestTables, query } from "./tables.js";

const LATER_TABLE = `create table intake."Later table" (
  id bigint generated always as identity primary key, "odd ""name""" jsonb, bytes bytea, words text[],
  twice bigint generated always as (id * 2) stored)`;

const ITEMS = (from: number, to: number) => `
  insert into intake.items (id, status, first_step, info, created_at, status_changed_at)
  select n, 'completed', '{}', '{}', now(), now() from generate_series(${from}, ${to}) n`;

async function openTestDatabase() {
  const { url, drop } = await createTestDatabase();
  const db = openDatabase(url, 2);
  return { db, run: (statement) => query(url, statement), close: () => db.$client.end().then(drop) };
}

const [source, target] = await Promise.all([openTestDatabase(), openTestDatabase()]);
let members: Buffer[];

async function backUp(db = source.db) {
  const backup = await takeBackup(db, tmpdir());
  return Readable.from(backup.bytes()).toArray().finally(backup.close);
}

async function restore(parts: Buffer[], migrations?) {
  const header = JSON.parse(gunzipSync(parts[0]).toString());
  await restoreBackup(target.db, header, Readable.from(parts), migrations);
}

async function prepareTarget() {
  await runMigrations(target.db);
  await target.run(LATER_TABLE);
}

beforeAll(async () => {
  await runMigrations(source.db);
  await source.run(ITEMS(1, 6000));
  members = await backUp();
});
beforeEach(() => target.run("drop schema if exists intake cascade"));
afterAll(() => Promise.all([source.close(), target.close()]));

describe("a restore", () => {
  test("runs later migrations over an older backup's rows, also where they have already run", async () => {
    const later = [
      "alter table intake.items rename concurrency_key to tenant",
      "update intake.items set tenant = 'first'",
    ];
    const migrations = [...MIGRATIONS, { ledger: later.join(";") }];
    await runMigrations(target.db);
    for (const statement of [...later, `update intake.ledger set schema_version = ${migrations.length}`])
      await target.run(statement);

    await restore(members, migrations);
    expect(await target.run("select tenant, count(*)::int from intake.items group by 1")).toEqual([
      { tenant: "first", count: 6000 },
    ]);
    expect(await target.run("select schema_version from intake.ledger")).toEqual([
      { schema_version: migrations.length },
    ]);
  });

  test("adds the content's tables to a backup of the ledger alone", async () => {
    await runMigrations(target.db, { content: false });
    await target.run(ITEMS(1, 2));
    const parts = await backUp(target.db);
    await target.run("drop schema intake cascade");
    await runMigrations(target.db);

    await restore(parts);
    expect(
      await target.run("select count(*)::int from intake.items left join intake.contents on item_id = id"),
    ).toEqual([{ count: 2 }]);
  });

  test("refuses a newer backup, and a database that has items", async () => {
    await expect(restore(members, MIGRATIONS.slice(0, -1))).rejects.toThrow("from a newer Intake");
    await runMigrations(target.db);
    await target.run(ITEMS(0, 0));
    await expect(restore(members)).rejects.toThrow("already has an item");
  });

  test("leaves nothing of a backup whose end is missing", async () => {
    await expect(restore(members.slice(0, -1))).rejects.toThrow("cut short");
    expect(await digestTables(target.run)).toEqual({});
  });

  test("keeps the foreign keys", async () => {
    const keys = "select conname, convalidated from pg_constraint where contype = 'f' order by 1";
    await restore(members);
    expect(await target.run(keys)).toEqual(await source.run(keys));
  });
});

test("every kind of damage is noticed", async () => {
  const whole = Buffer.concat(members);
  const largest = members.toSorted((a, b) => b.length - a.length)[0];
  const read = (...parts) => readBackup(Readable.from(parts));

  expect((await read(whole)).rows.items).toBe(6000);
  for (const end of [20, whole.length >> 1, whole.length - 1])
    await expect(read(whole.subarray(0, end))).rejects.toThrow("cut short");
  for (const share of [0.1, 0.5, 0.9]) {
    const flipped = Buffer.from(whole);
    flipped[Math.floor(whole.length * share)] ^= 0xff;
    await expect(read(flipped)).rejects.toThrow("damaged");
  }
  await expect(read(...members.filter((member) => member !== largest))).rejects.toThrow("the table items");
  await expect(read(whole, whole)).rejects.toThrow("damaged");
  for (const other of [Buffer.from("url,title\n"), gzipSync('{"items":[]}\n')])
    await expect(read(other)).rejects.toThrow("not a backup");
});

describe("a backup", () => {
  beforeAll(async () => {
    await source.run(LATER_TABLE);
    await source.run(`insert into intake."Later table" ("odd ""name""", bytes, words) values
      ('null', '', '{}'), (null, null, null), ('[12345678901234567890.10, "\\u2028"]', '\\x00ff', '{"a\\\\b","é\n",NULL}')`);
    await source.run(
      `insert into intake."Later table" (bytes) select repeat('x', 1 << 20)::bytea from generate_series(1, 9)`,
    );
  });

  /** Backs up with `change` made after the tables were first copied, just before the snapshot. */
  async function backUpAround(change: string[]) {
    let rowsInSnapshot = 0;
    const db = Object.create(source.db);
    db.transaction = async (work, options) => {
      for (const statement of change) await source.run(statement);
      return source.db.transaction(async (tx) => {
        const counting = Object.create(tx);
        counting.execute = async (statement) => {
          const rows = await tx.execute(statement);
          rowsInSnapshot += rows.filter((row) => "v0" in row).length;
          return rows;
        };
        return work(counting);
      }, options);
    };
    return { parts: await backUp(db), rowsInSnapshot };
  }

  async function expectExact(parts: Buffer[]) {
    await prepareTarget();
    await restore(parts);
    expect(await digestTables(target.run)).toEqual(await digestTables(source.run));
  }

  test("carries a table that it has never heard of, in small parts, with its sequence", async () => {
    const { parts, rowsInSnapshot } = await backUpAround([]);
    await expectExact(parts);
    expect(rowsInSnapshot).toBe(0);
    // Bytes take twice their size in hex.
    expect(Math.max(...parts.map((part) => gunzipSync(part).length))).toBeLessThan(2.1 * BATCH_BYTES);
    expect(await target.run(`insert into intake."Later table" default values returning id::int`)).toEqual([{ id: 13 }]);
  });

  test("has what changed during the copy, and reads only that part in its snapshot", async () => {
    const { parts, rowsInSnapshot } = await backUpAround([
      "delete from intake.items where id in ('5990', '5991')",
      "vacuum intake.items",
      // These take the places of the deleted ones.
      ITEMS(7001, 7002),
      "update intake.items set owner = 'another' where id = '5992'",
      `delete from intake."Later table" where id = 5`,
      `insert into intake.settings values ('all', '{}')`,
    ]);
    await expectExact(parts);
    expect(rowsInSnapshot).toBeGreaterThan(0);
    expect(rowsInSnapshot).toBeLessThan(6000);
  });

  test("is not misled by rows that VACUUM FULL has moved", async () => {
    await expectExact(
      (await backUpAround(["delete from intake.items where id = '100'", "vacuum full intake.items"])).parts,
    );
  });

  test("is of one moment while others write", async () => {
    await source.run("update intake.settings set value = '0'");
    let isBackingUp = true;
    const writing = (async () => {
      for (let count = 1; isBackingUp; count++)
        await source.run(`${ITEMS(10_000 + count, 10_000 + count)}; update intake.settings set value = '${count}'`);
    })();
    const parts = await backUp().finally(() => {
      isBackingUp = false;
    });
    await writing;

    await prepareTarget();
    await restore(parts);
    const [{ added, noted }] = await target.run(`
      select (select count(*)::int from intake.items where id::int > 10000) as added, value as noted from intake.settings`);
    expect(added).toBeGreaterThan(0);
    expect(added).toBe(noted);
  });
});
