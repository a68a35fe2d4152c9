import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { createTestDatabase, onPostgres } from "./database.js";
import { startPostgres } from "./postgres.js";

test("the suite runs on the database that it says it does", async () => {
  const database = await createTestDatabase();
  onTestFinished(database.drop);
  const sql = postgres(database.url, { prepare: false });
  const [{ version }] = await sql`select version()`.finally(() => sql.end());
  expect(/emcc|wasm/.test(version)).toBe(!onPostgres);
  if (import.meta.env.MODE === "postgres") expect(onPostgres).toBe(true);
});

test.runIf(onPostgres)("a cluster of one's own comes back from a stop with its data", async () => {
  const cluster = await startPostgres();
  onTestFinished(cluster.remove);
  const sql = postgres(cluster.url);
  onTestFinished(() => sql.end());
  await sql`create table notes as select current_setting('fsync') as fsync`;
  await cluster.stop();
  await expect(sql`select 1`).rejects.toThrow();
  await cluster.start();
  await expect.poll(() => sql`select fsync from notes`).toEqual([{ fsync: "on" }]);
});
