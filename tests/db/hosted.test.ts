// What hosted databases, and the applications that use them, do differently.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { sql } from "drizzle-orm";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { takeBackup } from "../../app/server/backup/back-up.js";
import { readBackup } from "../../app/server/backup/format.js";
import { restoreBackup } from "../../app/server/backup/restore.js";
import { longTransaction, openDatabase } from "../../db/connection/connect.js";
import { errorCode, isDatabaseOutage } from "../../db/connection/errors.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { readItem } from "../../db/ledger/reads/item.js";
import { call } from "../../db/ledger/transition.js";
import { SCHEMA_VERSION } from "../../db/migrations/index.js";
import { lockSchema, migrationScript, runMigrations } from "../../db/migrations/migrate.js";
import { createTestDatabase, onPostgres } from "../support/database.js";
import { CALLER, spec } from "./ledger.js";

function open(url: string) {
  const db = openDatabase(url, 1);
  onTestFinished(() => db.$client.end());
  return db;
}

async function emptyDatabase() {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  return url;
}

const createdAt = new Date("2030-02-01T03:04:05.678Z");
const newItem = { items: [{ id: "a", step: spec("work"), createdAt }], bulk: false };

const failedQuery = (message: string, fields: object) =>
  new Error("Failed query", { cause: Object.assign(new Error(message), fields) });

test.each([
  ["(EMAXCONN) max client connections reached, limit: 200", true],
  ["(EMAXCONNSESSION) max clients reached in session mode", true],
  ["(ECHECKOUTTIMEOUT) unable to check out connection from the pool after 15000ms", true],
  ["(EDBHANDLEREXITED) DbHandler exited. Check logs for more information", true],
  ["(ECIRCUITBREAKER) too many authentication errors", true],
  ["(ENOTYETINVENTED) something else is down", true],
  ["Couldn't connect to compute node", true],
  ["Failed to acquire permit to connect to the database.", true],
  ["Control plane request failed", true],
  ["(ENOTFOUND) tenant/user postgres.abc not found", false],
  ["(ESSLREQUIRED) SSL connection is required for user: postgres", false],
  ["connection is insecure (try using `sslmode=require`)", false],
  ["cache lookup failed for type 1", false],
])("the internal error %j is an outage: %s", (message, expected) => {
  expect(isDatabaseOutage(failedQuery(message, { code: "XX000" }))).toBe(expected);
});

test("a server that is read-only is an outage", () => {
  expect(isDatabaseOutage(failedQuery("cannot execute UPDATE", { code: "25006" }))).toBe(true);
});

test("an internal error of PostgreSQL's own is no outage, whatever it says", async () => {
  const raise = sql`do $$ begin raise 'could not connect' using errcode = 'XX000'; end $$`;
  const error = await open(await emptyDatabase())
    .execute(raise)
    .catch((thrown) => thrown);
  expect([error.cause.code, isDatabaseOutage(error)]).toEqual(["XX000", false]);
});

test("a URL with other clients' options and no sslmode works on a server without TLS", async () => {
  const url = new URL(await emptyDatabase());
  url.searchParams.delete("sslmode");
  const db = open(`${url}${url.search ? "&" : "?"}uselibpqcompat=true&gssencmode=disable&keepalives=1`);
  expect(await db.execute(sql`select 1 as one`)).toEqual([{ one: 1 }]);
});

test("a ledger that was migrated with its schema on the search path works without", async () => {
  const db = open(await emptyDatabase());
  await db.transaction(async (tx) => {
    await tx.execute(sql`set local search_path = intake, public`);
    await tx.execute(sql.raw(migrationScript()));
    expect(await tx.execute(sql`show search_path`)).toEqual([{ search_path: "intake, public" }]);
  });
  expect((await call(db.$client, CALLER, startItems, newItem)).result).toEqual(["a"]);
});

class EntityManager {
  query = vi.fn();
}
const knex = Object.assign(function knex() {}, { select: vi.fn(), raw: vi.fn() });

test.each([
  ["EntityManager", new EntityManager()],
  ["knex", knex],
  ["{ query, password }", { query: vi.fn(), password: "secret" }],
  ["a string", "postgres://user:secret@localhost"],
])("the unknown client %s is refused by name", async (name, tx) => {
  await expect(call(tx, { ...CALLER, within: "application" }, startItems, newItem)).rejects.toThrow(`it is ${name}.`);
});

describe("the time limit of a query", () => {
  async function restoring(url: string) {
    const source = open(url);
    await runMigrations(source);
    const backup = await takeBackup(source, tmpdir());
    const parts = await Readable.from(backup.bytes()).toArray().finally(backup.close);
    const header = await readBackup(Readable.from(parts));
    return (db) => restoreBackup(db, header, Readable.from(parts));
  }

  test.each([
    ["a migration", async () => runMigrations],
    ["a restore", restoring],
  ])("does not bind %s", async (_, prepare) => {
    const url = await emptyDatabase();
    const work = await prepare(url);
    const db = openDatabase(url, 2);
    onTestFinished(() => db.$client.end());
    db.$client.options.query_timeout = 0.2;

    let working: Promise<unknown>;
    await open(url).transaction(async (tx) => {
      await lockSchema(tx);
      working = work(db).then(
        () => "done",
        (error) => error,
      );
      // The work waits for the same lock, for longer than these are allowed to.
      for (let count = 0; count < 3; count++)
        await expect(db.transaction(lockSchema)).rejects.toSatisfy((error) => errorCode(error) === "QUERY_TIMEOUT");
    });
    expect(await working).toBe("done");
  });
});

test("a bundled server migrates, with none of the package's files beside it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "intake-bundled-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const contents = 'import("./dist/trigger/index.js").then(async ({ migrate }) => console.log(await migrate()))';
  const outfile = join(folder, "server.cjs");
  await build({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", outfile, logLevel: "error" });

  const env = { DATABASE_URL: await emptyDatabase() };
  const { stdout } = await promisify(execFile)(process.execPath, [outfile], { cwd: folder, env });
  expect(Number(stdout)).toBe(SCHEMA_VERSION);
});

describe.runIf(onPostgres)("on PostgreSQL", () => {
  const uniqueName = () => `hosted_${randomUUID().slice(0, 8)}`;

  test("a role that cannot create a schema uses the one that was made for it", async () => {
    const url = new URL(await emptyDatabase());
    const username = uniqueName();
    await open(url.href).$client.unsafe(
      `create role ${username} login password 'secret'; create schema intake authorization ${username}`,
    );

    const db = open(Object.assign(url, { username, password: "secret" }).href);
    expect(await runMigrations(db)).toBe(SCHEMA_VERSION);
    expect((await call(db.$client, CALLER, startItems, newItem)).result).toEqual(["a"]);
  });

  test("times are right under another DateStyle and time zone", async () => {
    const url = await emptyDatabase();
    const name = new URL(url).pathname.slice(1);
    await open(url).$client.unsafe(
      `alter database ${name} set DateStyle = 'SQL, DMY'; alter database ${name} set timezone = 'Asia/Kolkata'`,
    );

    const db = open(url);
    await runMigrations(db);
    await call(db.$client, CALLER, startItems, newItem);
    expect(await readItem(db, "a", {})).toMatchObject({ createdAt });
  });

  test("a migration's transaction is free of the server's time limit, and leaves it to others", async () => {
    const db = open(`${await emptyDatabase()}?statement_timeout=30s`);
    const limitIn = async (session) => (await session.execute(sql`show statement_timeout`))[0].statement_timeout;
    expect([await longTransaction(db, limitIn), await limitIn(db)]).toEqual(["0", "30s"]);
  });

  test("a database that cannot hold Unicode is refused", async () => {
    const url = new URL(await emptyDatabase());
    const pathname = uniqueName();
    await open(url.href).$client.unsafe(`create database ${pathname} encoding 'LATIN1' locale 'C' template template0`);
    await expect(runMigrations(open(Object.assign(url, { pathname }).href))).rejects.toThrow(/LATIN1.*UTF8/);
  });
});
