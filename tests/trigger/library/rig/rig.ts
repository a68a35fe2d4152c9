import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { afterAll, afterEach, expect } from "vitest";
import { database, deleteItems, getItem, items, listEvents } from "../../../../trigger/index.js";
import { startTestKit } from "../../../../trigger/testing/index.js";
import { createTestDatabase } from "../../../support/database.js";
import { startDirector } from "./director.js";

export const configFile = join(import.meta.dirname, "../project/trigger.config.ts");

/** All that one file's tests need but an engine: a database, a director, and the log of every process. */
export async function prepareRig() {
  const [testDatabase, director] = await Promise.all([createTestDatabase(), startDirector()]);
  const folder = mkdtempSync(join(tmpdir(), "lifecycle-"));
  const logFile = join(folder, "log");
  const print = console.log;
  console.log = (line) => writeFileSync(logFile, `${line}\n`, { flag: "a" });
  writeFileSync(logFile, "");

  afterEach(async ({ task }) => {
    if (task.result.state === "fail") print(readFileSync(logFile, "utf8"));
    const all = await database().select({ id: items.id }).from(items);
    await deleteItems(all.map(({ id }) => id));
    await query(sql`delete from intake.settings`);
    await query(sql`delete from intake.breakers`);
    writeFileSync(logFile, "");
    expect(director.errors.splice(0)).toEqual([]);
  });
  afterAll(async () => {
    console.log = print;
    director.close();
    await testDatabase.drop();
    rmSync(folder, { recursive: true });
  });

  const logText = () => readFileSync(logFile, "utf8");
  return {
    databaseUrl: testDatabase.url,
    env: { DIRECTOR_PORT: String(director.port), LOG_FILE: logFile },
    step: director.step,
    logText,
    logged: () => (logText().match(/^\{.*/gm) ?? []).map((line) => JSON.parse(line)),
  };
}

/** The scripted project on the test kit, for one file. Each test begins with no items and no settings. */
export async function startRig({ workers = 3, env = {}, rig = undefined } = {}) {
  const { databaseUrl, env: own, ...rest } = rig ?? (await prepareRig());
  const kit = await startTestKit({ configFile, databaseUrl, workers, env: { ...own, ...env } });
  afterAll(() => kit.stop());
  await query(sql`create table notes (item_id text not null, note text)`);
  return { kit, ...rest };
}

export const query = (statement) => database().execute(statement);

/** The item as it is now, with no waiting for runs. */
export const peek = async (id) => ({ ...(await getItem(id)), events: await listEvents(id) });

/** What the tasks' own writes have left for an item. */
export const notesOf = async (id) =>
  (await query(sql`select note from notes where item_id = ${id}`)).map(({ note }) => note);

/** As if every lease and back-off of the outbox had run out. */
export async function lapseWaits() {
  await query(sql`update intake.dispatches set due_at = created_at where not accepted`);
  await query(sql`update intake.deliveries set due_at = now() - interval '1 second'`);
  await query(sql`update intake.observers set resume_at = now() - interval '1 second'`);
  await query(sql`update intake.cancellations set due_at = now() - interval '1 second'`);
}

/** One line an event, such as "failed 3 busy attempts_exhausted". */
export const history = ({ events }) =>
  events.map(({ type, attempt, reason, disposition }) =>
    [type, attempt, reason, disposition?.reason].filter(Boolean).join(" "),
  );
