// An item starts in the transaction of each major version of Prisma, as it comes from npm's registry.
import { cp, mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openDatabase } from "../../db/connection/connect.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { startItems } from "../../trigger/index.js";
import { spec } from "../db/ledger.js";
import { npmInstall, run } from "../support/commands.js";
import { startPostgres } from "../support/postgres.js";
import { cleanEnv } from "../support/product.js";

const top = await realpath(await mkdtemp(join(tmpdir(), "intake-prisma-")));
const cluster = await startPostgres({ fsync: "off" });
const admin = openDatabase(cluster.url, 1).$client;
// Prisma's CLI would download its engines, which these clients do not use, unless it is given paths to them.
const env = cleanEnv({
  PRISMA_SCHEMA_ENGINE_BINARY: "/usr/bin/false",
  PRISMA_QUERY_ENGINE_LIBRARY: "/usr/bin/false",
  CHECKPOINT_DISABLE: "1",
});

const schemaWith = (datasource: string) => `generator client {
  provider   = "prisma-client"
  engineType = "client"
  output     = "generated"
}
datasource db {
  provider = "postgresql"
  ${datasource}
}
model Note {
  id String @id
}
`;
const generated = (version: string, datasource = "") => ({
  packages: ["prisma", "@prisma/client", "@prisma/adapter-pg"].map((name) => `${name}@${version}`),
  source: "prisma-6-or-7.ts",
  schema: schemaWith(datasource),
});
const VERSIONS = {
  6: generated("6.19", 'url = env("DATABASE_URL")'),
  7: generated("7.10"),
  8: { packages: ["@prisma/orm-postgres@8.0"], source: "prisma-8.ts" },
};

async function install([major, { packages, source, schema }]) {
  const folder = join(top, major);
  await mkdir(folder);
  await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));
  await npmInstall(folder, "--ignore-scripts", ...packages);
  if (schema) {
    await writeFile(join(folder, "schema.prisma"), schema);
    await run(folder, [join(folder, "node_modules/.bin/prisma"), "generate"], env);
  }
  await cp(join("tests/examples/prisma-clients", source), join(folder, "app.ts"));
  // Under node_modules, the test runner leaves it to Node to load.
  const outfile = join(folder, "node_modules/app.mjs");
  await build({ entryPoints: [join(folder, "app.ts")], outfile, bundle: true, packages: "external", format: "esm" });
}

beforeAll(() => Promise.all(Object.entries(VERSIONS).map(install)), 600_000);
afterAll(async () => {
  await admin.end();
  await cluster.remove();
  await rm(top, { recursive: true, force: true });
});

describe.each(Object.keys(VERSIONS))("Prisma %s", (major) => {
  const folder = join(top, major);
  const url = Object.assign(new URL(cluster.url), { pathname: `prisma_${major}` }).href;
  const db = openDatabase(url, 1);
  let app: { addNote(id: string, then: (tx) => Promise<unknown>): Promise<void>; close(): Promise<void> };
  const start = (id: string, tx) => startItems([{ id, step: spec("work", { input: { text: `"é" $1 ?` } }) }], { tx });

  beforeAll(async () => {
    await admin.unsafe(`create database prisma_${major}`);
    await db.$client`create table "Note" (id text primary key)`;
    app = (await import(pathToFileURL(join(folder, "node_modules/app.mjs")).href)).open(url);
  });
  afterAll(() => Promise.all([app?.close(), db.$client.end()]));

  test("a database without a ledger asks for a migration", async () => {
    await db.$client`drop schema if exists intake cascade`;
    await expect(app.addNote("early", (tx) => start("early", tx))).rejects.toThrow("intake migrate");
  });

  test("a row and its item commit together, and roll back together", async () => {
    await runMigrations(db, { content: false });
    await app.addNote("kept", async (tx) => expect(await start("kept", tx)).toEqual(["kept"]));
    const undone = app.addNote("undone", (tx) => start("undone", tx).then(() => Promise.reject(new Error("undo"))));
    await expect(undone).rejects.toThrow("undo");

    expect(await db.$client`select id from "Note"`).toEqual([{ id: "kept" }]);
    expect(await db.$client`select id from intake.items`).toEqual([{ id: "kept" }]);
  });

  test("its transaction has the type that `tx` asks for", async () => {
    const compilerOptions = {
      ...{ target: "ES2023", module: "NodeNext", strict: true, skipLibCheck: true, noEmit: true, types: ["node"] },
      paths: { intake: [resolve("db/connection/clients.ts")] },
      typeRoots: [resolve("node_modules/@types")],
    };
    await writeFile(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["app.ts"] }));
    expect(await run(folder, [resolve("node_modules/.bin/tsc")], env)).toBe("");
  });
});
