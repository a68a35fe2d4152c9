// For the commands that work on the database itself, with or without a server.
import { Console } from "node:console";
import { resolve } from "node:path";
import { holdRunnerLock } from "../../db/connection/runner-lock.js";
import { hasCluster } from "../../db/embedded/data-dir.js";
import { findEmbeddedDatabase, startEmbeddedDatabase } from "../../db/embedded/start.js";
import { inspectLedger, type LedgerFacts } from "../../db/migrations/migrate.js";
import { connect, database, disconnect } from "../../trigger/index.js";
import { hideSecrets } from "../../trigger/server.js";
import type { Config } from "../server/config.js";
import { engineOf } from "../server/open-ledger.js";

type Needs = {
  /** An embedded database is made if the folder has none. */
  create?: boolean;
  /** No embedded runner may be live on the database, and none can start meanwhile. */
  alone?: boolean;
};

const RUNNER_IS_LIVE = "Intake is running on this database. Stop it first.";

export function describeDatabase({ databaseUrl, dataDir }: Config): string {
  if (!databaseUrl) return `the embedded database in ${resolve(dataDir)}`;
  const url = URL.parse(databaseUrl);
  return `PostgreSQL at ${url?.host ? url.host + url.pathname : "DATABASE_URL"}`;
}

/** Connects to the database that the variables name, with no engine, so that nothing is dispatched from here. */
export async function withDatabase<Result>(
  config: Config,
  { create, alone }: Needs,
  work: (ledger: LedgerFacts) => Promise<Result>,
): Promise<Result> {
  // The library logs through `console`, and standard output is for the command's result.
  globalThis.console = new Console(process.stderr);
  const stops: (() => unknown)[] = [];
  try {
    let databaseUrl = config.databaseUrl ?? (await findEmbeddedDatabase(config.dataDir));
    if (!databaseUrl) {
      if (!create && !hasCluster(config.dataDir))
        throw new Error(`There is no database in ${resolve(config.dataDir)}. Check INTAKE_DATA_DIR and DATABASE_URL.`);
      const embedded = await startEmbeddedDatabase({ dataDir: config.dataDir });
      stops.unshift(embedded.stop);
      databaseUrl = embedded.url;
    } else if (alone && !config.databaseUrl) throw new Error(RUNNER_IS_LIVE);

    connect({ databaseUrl, engine: null });
    stops.unshift(disconnect);
    const ledger = await inspectLedger(database(), engineOf(config)).catch((error: Error) => {
      const { message, code } = Object(error.cause ?? error);
      throw new Error(`Cannot use ${describeDatabase(config)}: ${hideSecrets(message || code)}.`);
    });
    if (alone && config.databaseUrl) {
      const release = await holdRunnerLock(databaseUrl, () => {});
      if (!release) throw new Error(RUNNER_IS_LIVE);
      stops.unshift(release);
    }
    return await work(ledger);
  } finally {
    for (const stop of stops) await stop();
  }
}
