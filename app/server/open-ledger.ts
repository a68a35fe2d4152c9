import { startEmbeddedDatabase } from "../../db/embedded/start.js";
import { type EngineId, engineMismatch } from "../../db/ledger/engine-id.js";
import { inspectLedger } from "../../db/migrations/migrate.js";
import { connect, database, disconnect, LedgerMismatchError, log } from "../../trigger/index.js";
import { hideSecrets, identifyEngine } from "../../trigger/server.js";
import type { Config } from "./config.js";
import { DatabaseWatch, type Ping, pingPostgres } from "./database-watch.js";

/** Registers what undoes a part of the start. They run in reverse. */
export type OnStop = (stop: () => unknown) => void;

export const engineOf = ({ triggerDev }: Config): EngineId =>
  triggerDev ? identifyEngine(triggerDev) : { kind: "embedded" };

async function findDatabase({ databaseUrl, dataDir }: Config, onStop: OnStop): Promise<{ url: string; ping: Ping }> {
  if (databaseUrl) return { url: databaseUrl, ping: () => pingPostgres(databaseUrl) };
  const embedded = await startEmbeddedDatabase({ dataDir, onProblem: (message) => log.error(message) });
  onStop(embedded.stop);
  return embedded;
}

/** Connects to the database, starting the embedded one if need be. It changes nothing in it. */
export async function openLedger(
  config: Config,
  onStop: OnStop,
): Promise<{ databaseUrl: string; watch: DatabaseWatch }> {
  const { url: databaseUrl, ping } = await findDatabase(config, onStop);
  // The embedded database serves one transaction at a time, so more connections would only lengthen its queue.
  connect({ databaseUrl, engine: null, poolSize: config.databaseUrl ? 10 : 4, longLived: true });
  onStop(disconnect);

  const { engine, hasOtherEngine } = await inspectLedger(database(), engineOf(config)).catch((error: Error) => {
    const { message, code } = Object(error.cause ?? error);
    throw new Error(`Cannot use the database at DATABASE_URL: ${hideSecrets(message || code)}`);
  });
  if (engine && hasOtherEngine) throw new LedgerMismatchError(engineMismatch(engine, engineOf(config)));
  return { databaseUrl, watch: new DatabaseWatch(ping) };
}
