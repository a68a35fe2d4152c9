import { sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { analyzeGrownTables } from "../../db/connection/analyze.js";
import { openDatabase } from "../../db/connection/connect.js";
import { createTestDatabase, onPostgres } from "../support/database.js";

// The embedded database analyzes its tables by itself.
describe.runIf(onPostgres)("on PostgreSQL", () => {
  test("a table that has outgrown its statistics is analyzed, and no other", async () => {
    const { url, drop } = await createTestDatabase();
    const db = openDatabase(url, 1);
    onTestFinished(() => db.$client.end({ timeout: 0 }).then(drop));
    await db.execute(sql`create schema intake;
      create table intake.grown with (autovacuum_enabled = off) as select generate_series(1, 20000) n;
      create table intake.small with (autovacuum_enabled = off) as select generate_series(1, 20) n`);

    await analyzeGrownTables(db);
    const counts = await db.execute(
      sql`select reltuples from pg_class where relname in ('grown', 'small') order by relname`,
    );
    expect(counts.map(({ reltuples }) => reltuples)).toEqual([20_000, -1]);
  });
});
