import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import { maintain } from "../../../db/embedded/maintenance.js";
import { openPGlite } from "../../../db/embedded/open.js";
import { Session } from "../../../db/embedded/session.js";
import { INSTALL } from "../../../db/embedded/triggers.js";
import { WalMeter } from "../../../db/embedded/wal.js";
import { connect, start, temporaryFolder } from "./fixtures.js";

const statsOf = async (sql, table) =>
  (
    await sql`
      select reltuples::int as rows, analyze_count::int as analyzes, vacuum_count::int as vacuums
      from pg_class join pg_stat_all_tables on relid = oid where oid = ${table}::regclass`
  )[0];

test("a bulk import gets statistics and a checkpoint, and tables that did not change are left alone", async () => {
  const database = await start();
  const sql = connect(database.url);
  await sql`create table quiet as select 1 as id`;
  const [{ before }] = await sql`select pg_current_wal_insert_lsn()::text as before`;
  await sql`create table items as select id, repeat('x', 400) as body from generate_series(1, 100000) id`;

  await expect.poll(() => sql`select from pg_stats where tablename = 'items'`).toHaveLength(2);
  expect((await statsOf(sql, "items")).rows).toBeCloseTo(100_000, -3);
  expect(await sql`select from pg_control_checkpoint() where redo_lsn > ${before}::pg_lsn`).toHaveLength(1);
  expect(await statsOf(sql, "quiet")).toMatchObject({ analyzes: 0, vacuums: 0 });
  expect(database.problems).toEqual([]);
});

test("the space of a churning queue and of deleted files is given back", async () => {
  const sql = connect((await start()).url);
  await sql`
    create table queue as select generate_series(1, 5000) as id;
    create table files (bytes text storage external);
    insert into files values (repeat('x', 5000000))`.simple();
  await sql`update queue set id = id + 1; delete from queue; delete from files`.simple();
  const size = async () => (await sql`select (pg_table_size('queue') + pg_table_size('files'))::int as size`)[0].size;
  await expect.poll(size).toBeLessThan(200_000);
});

test("deleting files keeps the WAL small, and shortens their table although later files stay", async () => {
  const database = await start();
  const sql = connect(database.url);
  await sql`create schema intake; create table intake.file_chunks (number int, bytes bytea)`.simple();
  await expect.poll(() => sql`select from pg_trigger where tgname = 'bound_wal_by_row'`).toHaveLength(1);
  const bytes = randomBytes(1_000_000);
  await sql`insert into intake.file_chunks select generate_series(1, 120), ${bytes}::bytea`;

  const [, [wal]] = await sql`
    delete from intake.file_chunks where number <= 110; select sum(size)::int as size from pg_ls_waldir()`.simple();
  expect(wal.size).toBeLessThan(70_000_000);
  const size = async () => (await sql`select pg_table_size('intake.file_chunks')::int as size`)[0].size;
  await expect.poll(size).toBeLessThan(15_000_000);
  expect(await sql`select from intake.file_chunks where bytes = ${bytes}`).toHaveLength(10);
  expect(database.problems).toEqual([]);
});

test.each([
  ["read", "select sum(length(bytes || '')) from intake.file_chunks where number = $1"],
  ["deleted", "delete from intake.file_chunks where number = $1"],
])("the WAL stays small while files are %s, and through the VACUUM after it", async (_, statement) => {
  const pglite = await openPGlite(undefined, expect.unreachable);
  const session = new Session(pglite);
  await pglite.exec(`${INSTALL} create schema intake; create table intake.file_chunks (number int, bytes bytea)`);
  await pglite.exec("select embedded.add_triggers()");

  let largestWal = 0;
  const query = pglite.query.bind(pglite);
  vi.spyOn(pglite, "query").mockImplementation((text, values) =>
    query(text, values).finally(async () => {
      largestWal = Math.max(largestWal, (await query("select sum(size)::int from pg_ls_waldir()")).rows[0].sum);
    }),
  );
  onTestFinished(maintain(session, expect.unreachable));
  const asClient = (text, values?) => session.borrow(() => pglite.query(text, values));
  const vacuums = async () =>
    (await asClient("select pg_stat_get_vacuum_count(reltoastrelid)::int from pg_class where relname = 'file_chunks'"))
      .rows[0].pg_stat_get_vacuum_count;

  // Once the first round is over, no other begins until the session is said to have been used.
  await expect.poll(() => vi.mocked(pglite.query).mock.calls.some(([text]) => /select command/.test(text))).toBe(true);
  await asClient("insert into intake.file_chunks select generate_series(1, 120), $1", [randomBytes(1_000_000)]);
  for (let number = 1; number <= 120; number++) {
    await asClient(statement, [number]);
    await new Promise(setImmediate);
  }
  session.onUsed();
  await expect.poll(vacuums).toBeGreaterThan(0);
  expect(largestWal).toBeLessThan(70_000_000);
});

test("VACUUM ends although the pending entries of a search index take more than one step's WAL", async () => {
  const database = await start();
  const sql = connect(database.url);
  // In a large library, each entry goes to another page. Long words do the same to a small index.
  await sql`
    create table texts (words text[]);
    create index on texts using gin (words) with (gin_pending_list_limit = 100000);
    insert into texts select array[string_agg(md5(n || '.' || part), '')]
    from generate_series(1, 6000) n, generate_series(1, 60) part group by n`.simple();
  await expect.poll(async () => (await statsOf(sql, "texts")).vacuums).toBe(1);
  expect(database.problems).toEqual([]);
});

test("a VACUUM that gets no further while a client writes gives way to other tables, and ends afterwards", async () => {
  const pglite = await openPGlite(undefined, expect.unreachable);
  const session = new Session(pglite);
  const asClient = async (text) => (await session.borrow(() => pglite.exec(text))).at(-1).rows;
  const vacuumed = async () => (await asClient("select from pg_stat_user_tables where vacuum_count > 0")).length;
  await asClient(`
    create table "day's busy" as select generate_series(1, 5000) as id;
    create table quiet as table "day's busy";
    delete from "day's busy" where id > 1; delete from quiet`);

  const { runOneStep } = WalMeter.prototype;
  const steps = vi.spyOn(WalMeter.prototype, "runOneStep").mockImplementation(async function (command) {
    if (!/^vacuum.*busy/.test(command)) return runOneStep.call(this, command);
    void asClient(`update "day's busy" set id = 1 where id = 1`);
    return false;
  });
  onTestFinished(() => steps.mockRestore());
  onTestFinished(maintain(session, expect.unreachable));
  await expect.poll(() => steps.mock.calls.filter(([text]) => /^vacuum.*busy/.test(text)).length).toBeGreaterThan(20);
  expect(await vacuumed()).toBe(1);
  steps.mockRestore();
  await expect.poll(vacuumed).toBe(2);
});

test("on a full disk, only a table with a search index waits for its VACUUM", async () => {
  const sql = connect((await start()).url);
  await sql`
    set intake.disk_full = true;
    create table texts as select array[n] as words from generate_series(1, 5000) n;
    create index on texts using gin (words);
    create table others as table texts;
    delete from texts; delete from others`.simple();
  await expect.poll(() => statsOf(sql, "others")).toMatchObject({ vacuums: 1 });
  expect(await statsOf(sql, "texts")).toMatchObject({ vacuums: 0 });
  await sql`set intake.disk_full = false; insert into others default values`.simple();
  await expect.poll(() => statsOf(sql, "texts")).toMatchObject({ vacuums: 1 });
});

test("a table that grew just before a crash is analyzed after it", async () => {
  const database = await start(temporaryFolder());
  const sql = connect(database.url);
  // The open transaction keeps maintenance out until the kill.
  const holder = await connect(database.url).reserve();
  await holder`create table items as select generate_series(1, 20000) as id; commit; begin`.simple();
  process.kill(database.pid, "SIGKILL");
  await expect.poll(() => statsOf(sql, "items")).toMatchObject({ rows: 20_000 });
});

test("a small change is checkpointed within a minute, and then reads alone cause no more", async () => {
  const pglite = await openPGlite(undefined, expect.unreachable);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const session = new Session(pglite);
  const query = vi.spyOn(pglite, "query");
  maintain(session, expect.unreachable);
  await session.borrow(() => pglite.exec("create table notes (id int)"));
  session.onUsed();

  const checkpoints = () => query.mock.calls.filter(([text]) => text === "checkpoint").length;
  // A round waits for the real event loop between its statements.
  async function pass(seconds) {
    for (let turn = 0; turn < seconds * 10; turn++) {
      vi.advanceTimersByTime(100);
      await new Promise(setImmediate);
    }
  }
  await pass(65);
  expect(checkpoints()).toBe(1);
  session.onUsed();
  await pass(65);
  expect([checkpoints(), vi.getTimerCount()]).toEqual([1, 0]);
});
