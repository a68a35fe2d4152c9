import { startEmbeddedDatabase } from "../../db/embedded/start.js";
import { type EngineId, engineMismatch } from "../../db/ledger/engine-id.js";
import { inspectLedger } from "../../db/migrate.js";
import { connect, database, disconnect, LedgerMismatchError, log } from "../../trigger/index.js";
import { identifyEngine } from "../../trigger/lifecycle/engine.js";
import { hideSecrets } from "../../trigger/lifecycle/log.js";
import type { Config } from "./config.js";

/** Registers what undoes a part of the start. They run in reverse. */
export type OnStop = (stop: () => unknown) => void;

export const engineOf = ({ triggerDev }: Config): EngineId =>
  triggerDev ? identifyEngine(triggerDev) : { kind: "embedded" };

/** Connects to the database, starting the embedded one if need be, and returns its URL. It changes nothing in it. */
export async function openLedger(config: Config, onStop: OnStop): Promise<string> {
  let databaseUrl = config.databaseUrl;
  if (!databaseUrl) {
    const embedded = await startEmbeddedDatabase({
      dataDir: config.dataDir,
      onProblem: (message) => log.error(message),
    });
    onStop(embedded.stop);
    databaseUrl = embedded.url;
  }
  // The embedded database serves one transaction at a time, so more connections would only lengthen its queue.
  connect({ databaseUrl, engine: null, poolSize: config.databaseUrl ? 10 : 4, longLived: true });
  onStop(disconnect);

  const { engine, hasOtherEngine } = await inspectLedger(database(), engineOf(config)).catch((error: Error) => {
    const { message, code } = Object(error.cause ?? error);
    throw new Error(`Cannot use the database at DATABASE_URL: ${hideSecrets(message || code)}`);
  });
  if (engine && hasOtherEngine) throw new LedgerMismatchError(engineMismatch(engine, engineOf(config)));
  return databaseUrl;
}
