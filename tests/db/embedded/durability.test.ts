import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { POSTGRES_MAJOR } from "../../../db/embedded/data-dir.js";
import { openPGlite } from "../../../db/embedded/open.js";
import { connect, start, temporaryFolder } from "./fixtures.js";

test("each commit syncs the WAL, and a checkpoint syncs tables and folders", async () => {
  const dataDir = temporaryFolder();
  const pglite = await openPGlite(dataDir, expect.unreachable);
  onTestFinished(() => pglite.close());
  await pglite.exec("create table notes (id int)");
  const inode = async (path) =>
    fs.statSync(join(dataDir, "pgdata", (await pglite.query(`select ${path} as path`)).rows[0].path)).ino;
  const wal = await inode("'pg_wal/' || pg_walfile_name(pg_current_wal_insert_lsn())");
  const synced = [];
  const spy = vi.spyOn(fs, "fsyncSync").mockImplementation((file) => void synced.push(fs.fstatSync(file).ino));
  onTestFinished(() => spy.mockRestore());

  for (let id = 0; id < 20; id++) await pglite.query("insert into notes values ($1)", [id]);
  expect(synced).toEqual(Array(20).fill(wal));

  await pglite.exec("checkpoint");
  expect(synced).toContain(await inode("pg_relation_filepath('notes')"));
  expect(synced).toContain(await inode("'pg_xact'"));
  expect(fs.readFileSync(join(dataDir, "pgdata/PG_VERSION"), "utf8").trim()).toBe(POSTGRES_MAJOR);
});

test("a killed database comes back at the same URL with every acknowledged commit", async () => {
  const database = await start(temporaryFolder());
  const sql = connect(database.url);
  await sql`create table notes (id int primary key)`;
  const acknowledged = [];
  let next = 0;
  let writing = true;
  const writers = [1, 2, 3].map(async () => {
    while (writing) {
      const id = next++;
      await sql`insert into notes values (${id})`.then(
        () => acknowledged.push(id),
        () => {},
      );
    }
  });

  for (let kills = 0; kills <= 4; kills++) {
    const before = acknowledged.length;
    await expect.poll(() => acknowledged.length).toBeGreaterThan(before + 100);
    if (kills === 4) break;
    process.kill(database.pid, "SIGKILL");
    await expect.poll(() => database.problems).toHaveLength(kills + 1);
  }
  writing = false;
  await Promise.all(writers);

  const stored = new Set((await sql`select id from notes`).map((row) => row.id));
  expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  expect(database.problems[0]).toContain("SIGKILL");
});

test("a PANIC ends the process, which is started again with growing pauses until the cause is gone", async () => {
  const dataDir = temporaryFolder();
  const database = await start(dataDir);
  const sql = connect(database.url);
  await sql`create table notes as select 1 as id`;
  const control = join(dataDir, "pgdata/global/pg_control");
  fs.renameSync(control, `${control}.away`);

  await expect(sql`checkpoint`).rejects.toThrow();
  const restarts = () => database.problems.filter((problem) => problem.includes("Starting it again"));
  await expect.poll(() => restarts().length).toBeGreaterThan(1);
  expect(restarts()[0]).toMatch(/PANIC.*pg_control.*in 0\.1 s/);
  expect(restarts()[1]).toMatch(/could not open.*in 0\.2 s/);

  fs.renameSync(`${control}.away`, control);
  await expect.poll(() => sql`select id from notes`).toEqual([{ id: 1 }]);
});
