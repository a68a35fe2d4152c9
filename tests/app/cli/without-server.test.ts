import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { moment } from "../../../app/cli/arguments.js";
import { startEmbeddedDatabase } from "../../../db/embedded/start.js";
import { createTestDatabase, onPostgres } from "../../support/database.js";
import { startTriggerDev } from "../../trigger/library/rig/trigger-dev.js";
import { query } from "../server/backup/tables.js";
import { NO_SERVER, runIntake } from "./intake.js";

const root = mkdtempSync(join(tmpdir(), "intake-test-"));
const newFolder = () => mkdtempSync(join(root, "cwd-"));
const intake = (args, env = {}, cwd = root) => runIntake(args, { cwd, env: { ...NO_SERVER, ...env } });
afterAll(() => rmSync(root, { recursive: true }));

test("says that the server is not running, and where it looked", async () => {
  expect(await intake(["list"], { INTAKE_HOST: "0.0.0.0" })).toEqual({
    code: 3,
    out: "",
    err: expect.stringMatching(/not running at http:\/\/127\.0\.0\.1:2\. Start it/),
  });
  expect((await intake(["list"], { INTAKE_URL: "127.0.0.1:3" })).err).toContain("http://127.0.0.1:3.");
});

test("prints its help and version", async () => {
  expect(await intake(["--version"])).toMatchObject({ code: 0, out: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
  expect(await intake(["add", "--help"])).toMatchObject({ code: 0, out: expect.stringContaining("Examples:") });
});

test.each([[["lsit"]], [["requeue", "--reason", ""]], [["restore", "a.gz", "--url", "127.0.0.1:3"]]])(
  "%j is wrong usage",
  async (args) => expect(await intake(args)).toMatchObject({ code: 2, out: "" }),
);

test("reads times as ago or local, and takes no day that does not exist", () => {
  const [before, twoHoursAgo, after] = [Date.now(), Date.parse(moment("2h")), Date.now()];
  expect(twoHoursAgo + 7_200_000).toBeGreaterThanOrEqual(before);
  expect(twoHoursAgo + 7_200_000).toBeLessThanOrEqual(after);
  expect(moment("2026-03-01 14:05")).toBe(new Date(2026, 2, 1, 14, 5).toISOString());
  expect(moment("2026-03-01T14:05:00+02:00")).toBe("2026-03-01T12:05:00.000Z");
  for (const wrong of ["2026-02-30", "01/02/2026", "5"]) expect(() => moment(wrong)).toThrow("Give a time ago");
});

test.each([
  ["with a BOM and CRLF", Buffer.from("\ufeffPORT=3\r\nINTAKE_HOST=127.0.0.9\r\n")],
  ["in UTF-16", Buffer.from("\ufeffPORT=3\r\n", "utf16le")],
  ["with stray spaces", Buffer.from("A=1\n   \n  PORT = 3 # mine\n")],
])("reads a .env %s, under the environment", async (_, bytes) => {
  const cwd = newFolder();
  writeFileSync(join(cwd, ".env"), bytes);
  expect((await runIntake(["list"], { cwd, env: { INTAKE_HOST: "127.0.0.1" } })).err).toContain("http://127.0.0.1:3.");
});

test(".env.example has exactly the variables that the source reads", () => {
  const namesIn = (text, pattern) => [...new Set(text.match(pattern))].sort();
  const source = ["app", "db", "trigger"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => path.endsWith(".ts"))
    .concat("trigger.config.ts")
    // That one is an error's code.
    .map((path) => readFileSync(path, "utf8").replace("TRIGGER_WAITPOINT_TIMEOUT", ""))
    // The SDK reads this one on Intake's behalf.
    .concat("TRIGGER_PREVIEW_BRANCH");
  expect(namesIn(readFileSync(".env.example", "utf8"), /(?<=^# )[A-Z_]+(?==)/gm)).toEqual(
    namesIn(source.join(), /\b((INTAKE|TRIGGER)_[A-Z_]+|DATABASE_URL|PORT)\b/g),
  );
});

test("doctor names bad variables and a database that is away, and creates nothing", async () => {
  const cwd = newFolder();
  expect((await intake(["doctor"], { INTAKE_WORKERS: "many" }, cwd)).out).toMatch(/problem +variables +INTAKE_WORKERS/);
  expect((await intake(["doctor"], {}, cwd)).out).toContain("There is no database in");
  const away = await intake(["doctor"], { DATABASE_URL: "postgres://me:hunter2@127.0.0.1:2/intake" }, cwd);
  expect(away).toMatchObject({
    code: 1,
    out: expect.stringMatching(/problem +database +Cannot use PostgreSQL at 127/),
  });
  expect(away.out).not.toContain("hunter2");
  expect(readdirSync(cwd)).toEqual([]);
});

test.skipIf(onPostgres)(
  "migrate makes an embedded database, and doctor finds that it is another engine's",
  async () => {
    const cwd = newFolder();
    expect((await intake(["migrate"], {}, cwd)).out).toContain("is now at version");
    const { url, stop } = await startEmbeddedDatabase({ dataDir: join(cwd, ".intake") });
    await query(url, `update intake.ledger set engine = '{"kind": "trigger.dev"}'`).finally(stop);

    expect((await intake(["doctor"], {}, cwd)).out).toMatch(/problem +engine .*intake switch-engine/);
    expect((await intake(["switch-engine"], {}, cwd)).out).toMatch(
      /belongs to the embedded runner.*belonged to Trigger/s,
    );
  },
);

test.runIf(onPostgres)("doctor leads from an empty database to one that works with Trigger.dev", async () => {
  const [{ url, drop }, engine] = await Promise.all([createTestDatabase(), startTriggerDev()]);
  onTestFinished(() => drop().then(engine.close));
  const env = { DATABASE_URL: url, TRIGGER_SECRET_KEY: "tr_prod_example", TRIGGER_API_URL: "http://127.0.0.1:2" };

  expect((await intake(["doctor"], env)).out).toContain("Run `intake migrate`");
  expect(JSON.parse((await intake(["migrate", "--json"], env)).out).migrations).toBeGreaterThan(0);
  await query(url, `update intake.ledger set engine = '{"kind": "embedded"}'`);
  expect((await intake(["switch-engine"], env)).out).toContain("It belonged to the embedded runner");
  expect((await intake(["doctor"], env)).out).toMatch(/problem +engine +Cannot use Trigger.dev.*problem +reaper/s);

  await query(url, "update intake.ledger set swept_at = now() - interval '1 hour'");
  expect((await intake(["doctor"], { ...env, TRIGGER_API_URL: engine.url })).code).toBe(0);
});
