// The part of `intake doctor` that needs no server.

import { schemaMismatch } from "../../db/connection/errors.js";
import { describeEngine, engineMismatch } from "../../db/ledger/engine-id.js";
import type { LedgerFacts } from "../../db/migrations/migrate.js";
import { getHealth, getSettings, type Health } from "../../trigger/index.js";
import { EngineLink } from "../../trigger/server.js";
import type { Config } from "../server/config.js";
import { engineOf } from "../server/open-ledger.js";
import {
  type Finding,
  findingsOf,
  judgeDisk,
  judgeEngine,
  judgeObservers,
  judgeReaper,
  judgeSettings,
} from "./findings.js";
import { describeDatabase, withDatabase } from "./local-database.js";

const database = findingsOf("database");

export function examineDatabase(config: Config): Promise<Finding[]> {
  const remedy = config.databaseUrl && "Check DATABASE_URL, and that PostgreSQL is running.";
  return withDatabase(config, {}, (ledger) => examineLedger(config, ledger)).catch((error: Error) => [
    database.problem(error.message, remedy),
  ]);
}

async function examineLedger(config: Config, ledger: LedgerFacts): Promise<Finding[]> {
  const { schemaVersion, engine, hasOtherEngine } = ledger;
  if (ledger.mismatch) return [database.problem(schemaMismatch(ledger.mismatch).message)];
  const mismatch = engine && hasOtherEngine && engineMismatch(engine, engineOf(config));
  const health = await getHealth();
  const { records } = await getSettings();
  const scopes = [...records].map(([scope, { warnings }]) => ({ scope, warnings }));
  return [
    database.ok(`Opened ${describeDatabase(config)}, at schema version ${schemaVersion}.`),
    ...judgeDisk(health),
    ...(mismatch
      ? [findingsOf("engine").problem(mismatch)]
      : judgeEngine({ ...health, ...(await askTriggerDev(config)) }, false)),
    ...judgeReaper(health, false),
    ...(await judgeObservers(health, getHealth)),
    ...judgeSettings(health, scopes),
  ];
}

/** With no server sweeping, what the ledger last heard of the engine may be old. */
async function askTriggerDev({ triggerDev }: Config): Promise<Partial<Health>> {
  if (!triggerDev) return {};
  const engine = new EngineLink(triggerDev);
  const problem = await engine.findProblem();
  const name = describeEngine(engine.id);
  return problem ? { name, reachable: false, problem } : { name };
}
