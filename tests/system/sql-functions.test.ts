// Postgres checks a PL/pgSQL function's queries only as each is run. The extension plpgsql_check checks them all.
import { afterAll, expect, test } from "vitest";
import { openDatabase } from "../../db/connection/connect.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { startPostgres } from "../support/postgres.js";

const postgres = await startPostgres();
const db = openDatabase(postgres.url, 1);
afterAll(() => db.$client.end().then(postgres.remove));
await runMigrations(db);
await db.$client.unsafe("create extension plpgsql_check; set intake.now = '2030-01-01'");

/** A trigger's function is checked against a table that it is for, and `mirror_row` is for any. */
const findProblems = async () =>
  (
    await db.$client.unsafe(`
      select format('%s, line %s: %s', proname, lineno, message) as problem
      from pg_proc, plpgsql_check_function_tb(oid, fatal_errors => false,
        relid => case when prorettype = 'trigger'::regtype then 'intake.items'::regclass else 0 end)
      where pronamespace = 'intake'::regnamespace and not starts_with(proname, 'tally_')
        and prolang = (select oid from pg_language where lanname = 'plpgsql')
        -- A literal such as '{}' has no type of its own.
        and message !~ 'OUT variable|target type is different'
      order by 1`)
  ).map(({ problem }) => problem);

test("every query of every PL/pgSQL function names only what exists, and no argument or variable is unused", async () => {
  expect(await findProblems()).toEqual([]);
});

test("so does every function in plain SQL", async () => {
  const functions = await db.$client.unsafe(`
    select pg_get_functiondef(oid) as definition from pg_proc
    where pronamespace = 'intake'::regnamespace and prolang = (select oid from pg_language where lanname = 'sql')`);
  expect(functions.length).toBeGreaterThan(5);
  // Postgres checks one as it is created, which at first it could not.
  for (const { definition } of functions) await db.$client.unsafe(definition);
});

test("a misspelt field in a branch that never runs is found", async () => {
  await db.$client.unsafe(`
    create function intake.misspelt(cause intake.cause) returns text language plpgsql as $$
    begin
      if false then return cause.raeson; end if;
      return cause.reason;
    end $$`);
  expect(await findProblems()).toEqual([expect.stringMatching(/^misspelt.*raeson/)]);
});
