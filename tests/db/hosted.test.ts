// What hosted databases, and the applications that use them, do differently.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDatabase, withoutForeignOptions } from "../../db/connection/connect.js";
import { isDatabaseOutage } from "../../db/connection/errors.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { readItem } from "../../db/ledger/reads/item.js";
import { call } from "../../db/ledger/transition.js";
import { SCHEMA_VERSION } from "../../db/migrations/index.js";
import { runMigrations } from "../../db/migrations/migrate.js";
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

test.each([
  ["?pgbouncer=true&schema=public&connection_limit=1", ""],
  ["?sslmode=require&supa=base-pooler.x&pool_timeout=0&options=-c%20a%3Db", "?sslmode=require&options=-c%20a%3Db"],
  ["?sslmode=require&sslaccept=strict", "?sslmode=require&sslmode=verify-full"],
])("the options %s are given to the driver as %j", (given, kept) => {
  expect(withoutForeignOptions(`postgres://u:p@a:1,b:2/db${given}`)).toBe(`postgres://u:p@a:1,b:2/db${kept}`);
});

test.each([
  ["XX000", "(EMAXCONN) max client connections reached, limit: 200", true],
  ["XX000", "(EMAXCONNSESSION) max clients reached in session mode", true],
  ["XX000", "(ECHECKOUTTIMEOUT) unable to check out connection from the pool after 15000ms", true],
  ["25006", "cannot execute UPDATE in a read-only transaction", true],
  ["XX000", "cache lookup failed for type 1", false],
])("%s %s is an outage: %s", (code, message, expected) => {
  const cause = Object.assign(new Error(message), { code });
  expect(isDatabaseOutage(new Error("Failed query", { cause }))).toBe(expected);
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
    expect((await call(db, CALLER, startItems, newItem)).result).toEqual(["a"]);
  });

  test("times are right under another DateStyle and time zone", async () => {
    const url = await emptyDatabase();
    const name = new URL(url).pathname.slice(1);
    await open(url).$client.unsafe(
      `alter database ${name} set DateStyle = 'SQL, DMY'; alter database ${name} set timezone = 'Asia/Kolkata'`,
    );

    const db = open(url);
    await runMigrations(db);
    await call(db, CALLER, startItems, newItem);
    expect(await readItem(db, "a", {})).toMatchObject({ createdAt });
  });

  test("a database that cannot hold Unicode is refused", async () => {
    const url = new URL(await emptyDatabase());
    const pathname = uniqueName();
    await open(url.href).$client.unsafe(`create database ${pathname} encoding 'LATIN1' locale 'C' template template0`);
    await expect(runMigrations(open(Object.assign(url, { pathname }).href))).rejects.toThrow(/LATIN1.*UTF8/);
  });
});
