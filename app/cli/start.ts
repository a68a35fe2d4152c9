import { resolve } from "node:path";
import { describeEngine } from "../../db/ledger/engine-id.js";
import { type Config, readConfig } from "../server/config.js";
import type { Development } from "../server/start-engine.js";
import { catchSignals } from "./signals.js";

export const start = () => serve(readConfig());

/** Runs the server until a signal ends it. `postscript` adds to what it prints once it is running. */
export async function serve(config: Config, development?: Development, postscript?: () => string): Promise<void> {
  // Only now, because these modules act on the variables as they load.
  const [{ startServer }, { engineOf }] = await Promise.all([
    import("../server/server.js"),
    import("../server/open-ledger.js"),
  ]);

  const { ended, end } = catchSignals();
  const server = await startServer(config, end, development);
  console.log(`
  Intake is running at ${config.publicUrl ? `${config.publicUrl.origin} (${server.url})` : server.url}

  Tasks     ${server.project.hasOwnTasks ? "Intake's own" : server.project.configFile}, on ${describeEngine(engineOf(config))}
  Database  ${config.databaseUrl ? "PostgreSQL, at DATABASE_URL" : `embedded, in ${resolve(config.dataDir)}`}
`);
  if (postscript) console.log(postscript());
  const error = await ended;
  await server.stop();
  if (error) throw error;
}
