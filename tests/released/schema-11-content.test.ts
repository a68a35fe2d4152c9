// Release 0.2.0 wrote these fixtures from one database: with `pg_dump --inserts`, with `intake backup`, and from what its
// API showed of each item. It has versions, pictures and covers, and paused steps at each stage of a reading.
import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { readBackup } from "../../app/server/backup/format.js";
import { restoreBackup } from "../../app/server/backup/restore.js";
import { openDatabase } from "../../db/connection/connect.js";
import { startEmbeddedDatabase } from "../../db/embedded/start.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { createTestDatabase, onPostgres } from "../support/database.js";
import { Product } from "../support/product.js";
import { shownOf } from "../support/shown.js";

const fixture = (ending: string) => join(import.meta.dirname, `schema-11-content.${ending}.gz`);
const unzipped = (ending: string) => gunzipSync(readFileSync(fixture(ending))).toString();
const backup = () => createReadStream(fixture("backup"));
const released = JSON.parse(unzipped("json"));

const PAUSED = ["read-file", "enrich-item", "store-pictures", "restore-version", "analyze-media-cover"];

async function migrateInPlace(db) {
  await db.$client.unsafe(`begin; set local check_function_bodies = off; ${unzipped("sql")}; commit`);
  await runMigrations(db);
}

const restore = async (db) => restoreBackup(db, await readBackup(backup()), backup());

/** The database that the server will start on. An embedded one must be closed first, because the server opens its own. */
async function databaseOf(product: Product) {
  if (!onPostgres) {
    const { url, stop } = await startEmbeddedDatabase({ dataDir: product.env.INTAKE_DATA_DIR });
    return { url, close: stop };
  }
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  product.env.DATABASE_URL = url;
  return { url, close: () => {} };
}

test.for([
  ["a database", migrateInPlace],
  ["a backup", restore],
])("%s of schema 11 shows each item as it did, and each reading goes on", { timeout: 240_000 }, async ([, upgrade]) => {
  const product = new Product({ INTAKE_WORKERS: "1" });
  const { url, close } = await databaseOf(product);
  onTestFinished(() => product.remove());
  const db = openDatabase(url, 1);
  await upgrade(db).finally(() => db.$client.end().then(close));
  await product.start();

  const { ids, shown: before } = released;
  for (const name of Object.keys(ids)) expect(await shownOf(product, ids[name]), name).toEqual(before[name]);

  for (const task of PAUSED) await product.set(task, {});
  await product.act(ids.locked, "retry", { password: "open up" });
  for (const name of ["refused", "refusedRefetch"]) await product.act(ids[name], "keep");
  const now = {};
  for (const name of Object.keys(ids)) {
    const { steps } = await product.idle(ids[name]);
    expect(
      steps.filter(({ failure, replaced }) => failure && !replaced),
      name,
    ).toEqual([]);
    now[name] = await shownOf(product, ids[name]);
  }
  const having = (word: string) => expect.stringContaining(word);
  const another = (hash: string) => expect.stringMatching(`^(?!${hash})`);
  expect(now).toMatchObject({
    first: { status: "completed", version: 1, text: having("borage"), original: before.first.original },
    refetched: { version: 2, text: having("bramble"), original: another(before.refetched.original) },
    readAgain: before.readAgain,
    pdfReadAgain: before.pdfReadAgain,
    replaced: { version: 2, text: having("new lease"), fileName: "new.pdf", cover: another(before.replaced.cover) },
    replacedUnread: {
      version: 1,
      text: having("final"),
      fileName: "final.pdf",
      cover: another(before.replacedUnread.cover),
    },
    unreadReplacement: { version: 2, text: having("after"), fileName: "after.txt" },
    locked: { version: 2, text: having("sealed"), fileName: "locked.pdf" },
    refused: { status: "completed", version: 1, title: "Just a moment..." },
    refusedRefetch: { version: 2, title: "Just a moment..." },
    kept: { version: 2, title: "Just a moment..." },
    restoring: { version: 1, text: having("first will"), fileName: "one.txt" },
    covering: { cover: expect.any(String) },
    embedded: { pictures: [expect.any(String)], missingPictures: 0 },
  });

  for (const version of [1, 3]) {
    await product.act(ids.versions, `versions/${version}/restore`);
    await product.idle(ids.versions);
    expect(await shownOf(product, ids.versions)).toMatchObject(released.versions[version]);
  }
});
