// `intake migrate`, `intake switch-engine` and `intake forget-observer`.
import { describeEngine } from "../../db/ledger/engine-id.js";
import { SCHEMA_VERSION } from "../../db/migrations/index.js";
import { migrationScript, runMigrations } from "../../db/migrations/migrate.js";
import { database, forgetObserver, getSettings } from "../../trigger/index.js";
import { switchEngine } from "../../trigger/server.js";
import { readConfig } from "../server/config.js";
import { engineOf } from "../server/open-ledger.js";
import type { Globals } from "./client.js";
import { describeDatabase, withDatabase } from "./local-database.js";
import { report } from "./terminal.js";

export async function migrateDatabase(options: Globals & { sql?: boolean; library?: boolean }): Promise<void> {
  const parts = { content: !options.library };
  if (options.sql) {
    const sql = migrationScript(parts);
    await report(
      options,
      { sql },
      sql.split("\n").map((line) => line.replaceAll("\t", "  ")),
    );
    return;
  }
  const config = readConfig();
  const migrations = await withDatabase(config, { create: true }, () =>
    runMigrations(database(), { ...parts, reinstall: true }),
  );
  await report(options, { migrations, schemaVersion: SCHEMA_VERSION }, [
    `The schema of ${describeDatabase(config)} is ${migrations > 0 ? "now" : "already"} at version ${SCHEMA_VERSION}.`,
  ]);
}

export async function switchToOwnEngine(options: Globals): Promise<void> {
  const config = readConfig();
  const to = engineOf(config);
  const from = await withDatabase(config, { alone: true }, async ({ engine }) => {
    if (!engine || describeEngine(engine) !== describeEngine(to)) await switchEngine(to);
    return engine;
  });
  const isChange = from && describeEngine(from) !== describeEngine(to);
  await report(options, { from, to }, [
    `The ledger in ${describeDatabase(config)} belongs to ${describeEngine(to)}.`,
    ...(isChange ? [`It belonged to ${describeEngine(from)}. \`intake start\` dispatches its open steps again.`] : []),
  ]);
}

export async function forget(name: string, options: Globals): Promise<void> {
  await withDatabase(readConfig(), {}, async () => {
    const { observers } = await getSettings();
    if (await forgetObserver(name)) return;
    throw new Error(`No observer is named "${name}". The registered ones are: ${observers.join(", ") || "none"}.`);
  });
  await report(options, { forgotten: name }, [
    `Forgot the observer "${name}" and the events that it was owed. A process that still has it will register it again.`,
  ]);
}
