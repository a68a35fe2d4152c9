import { resolve } from "node:path";
import { describeEngine } from "../../db/ledger/engine-id.js";
import { readConfig } from "../server/config.js";
import { catchSignals } from "./signals.js";

/** Runs the server until a signal ends it. */
export async function start(): Promise<void> {
  const config = readConfig();
  // Only now, because these modules act on the variables as they load.
  const [{ startServer }, { engineOf }] = await Promise.all([
    import("../server/server.js"),
    import("../server/open-ledger.js"),
  ]);

  const { ended, end } = catchSignals();
  const server = await startServer(config, end);
  console.log(`
  Intake is running at ${config.publicUrl ? `${config.publicUrl.origin} (${server.url})` : server.url}

  Tasks     ${server.project.hasOwnTasks ? "Intake's own" : server.project.configFile}, on ${describeEngine(engineOf(config))}
  Database  ${config.databaseUrl ? "PostgreSQL, at DATABASE_URL" : `embedded, in ${resolve(config.dataDir)}`}
`);
  const error = await ended;
  await server.stop();
  if (error) throw error;
}
