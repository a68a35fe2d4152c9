import { resolve } from "node:path";
import { scratchSocketDir, urlOf } from "../../db/embedded/socket.js";
import { startEmbeddedDatabase } from "../../db/embedded/start.js";
import { inspectLedger } from "../../db/migrations/migrate.js";
import { connect, database, disconnect, LedgerMismatchError, log, migrate } from "../index.js";
import { setEngine } from "../library/connection.js";
import { setWatched } from "../library/engine/sweep.js";
import { refuseSubscriptions } from "../runner/refusal.js";
import { type Runner, startRunner } from "../runner/runner.js";
import { TestKit } from "./kit.js";
import { toError } from "./test-run.js";
import { TestTime } from "./time.js";

export type TestKitOptions = {
  /** The default is `trigger.config.ts` in the working directory. */
  configFile?: string;
  /** A PostgreSQL database that only tests use. The default is a new one in memory, and never `DATABASE_URL`. */
  databaseUrl?: string;
  /** Added to the environment of the tasks, which run in other processes. */
  env?: Record<string, string>;
  /** The most attempts at work at once. Waiting ones do not count. The default is 6. */
  workers?: number;
  /** With `false`, waits, delays and backoffs take their real time. */
  skipWaits?: boolean;
  /** What the tasks see as `ctx.environment.type`. The default is `DEVELOPMENT`. */
  environment?: "DEVELOPMENT" | "PREVIEW" | "STAGING" | "PRODUCTION";
};

let isRunning = false;

/**
 * Runs a project's tasks through Trigger.dev's own executor, offline and with no waiting. Until `stop()`,
 * all of Intake's API in this process works on the kit's database.
 *
 * @example
 * const kit = await startTestKit();
 * afterAll(() => kit.stop());
 *
 * test("sends the invoice", async () => {
 *   const item = await kit.run(sendInvoice.with({ to: "ada@example.com" }));
 *   expect(item.status).toBe("completed");
 * });
 */
export async function startTestKit(options: TestKitOptions = {}): Promise<TestKit> {
  const { configFile = "trigger.config.ts", env, workers = 6, skipWaits = true, environment = "DEVELOPMENT" } = options;
  if (isRunning) throw new Error("A test kit is already running in this process. Stop it before starting another.");
  isRunning = true;

  const stops: (() => unknown)[] = [() => (isRunning = false)];
  async function stop(): Promise<void> {
    for (const stopPart of stops.splice(0).reverse()) await stopPart();
  }

  try {
    // The database starts while the tasks are bundled, so its address is chosen first.
    const socketDir = options.databaseUrl ? undefined : scratchSocketDir();
    const databaseUrl = options.databaseUrl || urlOf(String(socketDir));
    const opening = openLedger(databaseUrl, socketDir, stops);
    const starting = startRunner({
      configFile: resolve(configFile),
      workers,
      env: { DATABASE_URL: databaseUrl, ...env },
      onProblem: (message, err) => log.warn({ err }, message),
      onRunEnded({ id, status }) {
        // A failed assertion shows only the status. An item's task logs its errors itself.
        const { taskId, clock, error } = runner.engine.find(id);
        if (!error || status === "CANCELED" || !time.isHeld(clock)) return;
        console.error(`A run of "${taskId}" ended as ${status}:`, toError(error));
      },
      test: { environment, skipWaits, database: opening },
      // The reaper's schedule would sweep at a moment that no test has chosen.
      skipSchedules: true,
    });
    await Promise.allSettled([opening, starting]);
    await opening;
    const runner: Runner = await starting;
    const time: TestTime = new TestTime(runner.engine, skipWaits);
    stops.push(runner.stop, () => time.stop(), refuseSubscriptions());

    // Code under test may call the SDK or open a pool of its own, and must not reach the real ones.
    const own = { DATABASE_URL: databaseUrl, TRIGGER_API_URL: runner.url, TRIGGER_SECRET_KEY: runner.secretKey };
    stops.push(overrideEnvironment(own));
    // Where waits are skipped, a wake-up would sweep at a moment that no test has chosen. `advance` stands in for it.
    await setWatched(skipWaits);
    setEngine(runner);
    // Again, so that it comes first: what is still being dispatched needs the runner.
    stops.push(disconnect);
    return new TestKit(runner, time, databaseUrl, stop);
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Connects this process to a migrated ledger. With `socketDir`, that is a new one in memory. */
async function openLedger(databaseUrl: string, socketDir: string | undefined, stops: (() => unknown)[]): Promise<void> {
  if (socketDir) {
    const embedded = await startEmbeddedDatabase({ socketDir, onProblem: (message) => log.error(message) });
    stops.push(embedded.stop);
  }
  await disconnect();
  connect({ databaseUrl, engine: null, poolSize: 4 });
  stops.push(disconnect);

  const { hasOtherEngine } = await inspectLedger(database(), { kind: "embedded" });
  if (hasOtherEngine) throw new LedgerMismatchError("The test kit needs a database that Trigger.dev does not use.");
  await migrate();
}

/** Returns the function that puts the variables back. */
function overrideEnvironment(variables: Record<string, string>): () => void {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  return () => {
    for (const name of Object.keys(variables)) {
      if (name in before) process.env[name] = before[name];
      else delete process.env[name];
    }
  };
}
