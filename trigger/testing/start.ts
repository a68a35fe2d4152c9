import type { TriggerConfig } from "@trigger.dev/core/v3";
import { connect, disconnect, log } from "../index.js";
import { setEngine } from "../library/connection.js";
import { type LocalServer, type LocalServerOptions, startLocalServer } from "../runner/local-server.js";
import type { RunnerOptions } from "../runner/runner.js";
import { databaseOnDemand, useDatabase } from "./database.js";
import { startInProcess } from "./in-process/workers.js";
import { type KitRunner, TestKit } from "./kit.js";
import { TestNetwork, type UrlPattern } from "./network.js";
import { toError } from "./test-run.js";
import { TestTime } from "./time.js";

export type TestKitOptions = {
  /** Runs these tasks in the test's own process, where mocks, coverage and the debugger reach them. */
  tasks?: { id: string }[];
  /** With `tasks`: what your trigger.config.ts exports, for its default retries, limits and hooks. */
  config?: Partial<TriggerConfig>;
  /**
   * The URLs beyond loopback that a run may really request, or `true` for all. A request of `node:http` is matched
   * without its path. The default is none, except that worker processes may request any outside `explore`.
   */
  allowNetwork?: boolean | UrlPattern[];
  /** Without `tasks`, this project is built and run in worker processes. The default is `trigger.config.ts`. */
  configFile?: string;
  /** A PostgreSQL database that only tests use. The default is a new one in memory, and never `DATABASE_URL`. */
  databaseUrl?: string;
  /** Added to the environment of the tasks. */
  env?: Record<string, string>;
  /** The most attempts at work at once. Waiting ones do not count. The default is 6. */
  workers?: number;
  /** With `false`, waits, delays and backoffs take their real time. */
  skipWaits?: boolean;
  /** What the tasks see as `ctx.environment.type`. The default is `DEVELOPMENT`. */
  environment?: "DEVELOPMENT" | "PREVIEW" | "STAGING" | "PRODUCTION";
};

/** What the package `intake` has, and `intake-library` lacks. */
export type FullPackage = { startProcesses(options: RunnerOptions): Promise<KitRunner> };

let isRunning = false;

function checkOptions(options: TestKitOptions, full: FullPackage | undefined): void {
  const { tasks, configFile } = options;
  if (tasks && configFile) throw new TypeError("Give startTestKit either `tasks` or `configFile`, and not both.");
  if (tasks && !Array.isArray(tasks)) throw new TypeError("`tasks` must be an array of the tasks that you imported.");
  if (tasks) return;
  if (!full) {
    throw new TypeError(
      "intake-library/testing needs startTestKit({ tasks }). To build a config file, use intake/testing.",
    );
  }
  if (options.config) throw new TypeError("The option `config` works only together with `tasks`.");
}

export async function startKit(options: TestKitOptions, full?: FullPackage): Promise<TestKit> {
  const { tasks, config = {}, configFile = "trigger.config.ts", env } = options;
  const { workers = 6, skipWaits = true, environment = "DEVELOPMENT" } = options;
  checkOptions(options, full);
  if (isRunning) throw new Error("A test kit is already running in this process. Stop it before starting another.");
  isRunning = true;

  const stops: (() => unknown)[] = [() => (isRunning = false)];
  async function stop(): Promise<void> {
    for (const stopPart of stops.splice(0).reverse()) await stopPart();
  }

  try {
    // Where waits are skipped, a wake-up would sweep at a moment that no test has chosen. `advance` stands in for it.
    const setup = { content: full !== undefined, isWatched: skipWaits };
    const database = await (options.databaseUrl ? useDatabase(options.databaseUrl, setup) : databaseOnDemand(setup));
    stops.push(database.stop);
    await disconnect();
    connect({ databaseUrl: database.url, engine: null, poolSize: 4 });
    stops.push(disconnect);

    const network = new TestNetwork(options.allowNetwork);
    const common: LocalServerOptions = {
      workers,
      environment,
      onProblem: (message, err) => log.warn({ err }, message),
      onRunEnded({ id, status }) {
        // A failed assertion shows only the status. An item's task logs its errors itself.
        const { taskId, clock, error } = runner.engine.find(id);
        if (!error || status === "CANCELED" || !time.isHeld(clock)) return;
        console.error(`A run of "${taskId}" ended as ${status}:`, toError(error));
      },
      test: { skipWaits },
      // The reaper's schedule would sweep at a moment that no test has chosen.
      skipSchedules: true,
    };

    async function startHere(): Promise<LocalServer> {
      const here = { tasks: tasks ?? [], config, skipWaits, network };
      const { server, workers } = await startLocalServer(common, (facts) => startInProcess(here, facts));
      return Object.assign(server, { explainMissingTask: workers.explainMissingTask });
    }
    function startProcesses({ startProcesses }: FullPackage): Promise<KitRunner> {
      // The database starts while the tasks are bundled. Its failure is met below.
      database.open().catch(() => {});
      const onFetch = network.carryForProcess.bind(network);
      return startProcesses({ ...common, configFile, env: { DATABASE_URL: database.url, ...env }, onFetch });
    }
    const runner: KitRunner = await (full && !tasks ? startProcesses(full) : startHere());
    const time: TestTime = new TestTime(runner.engine, skipWaits);
    stops.push(runner.stop, () => time.stop());
    if (!tasks) await database.open();

    // Code under test may call the SDK or open a pool of its own, and must not reach the real ones.
    const own = { TRIGGER_API_URL: runner.url, TRIGGER_SECRET_KEY: runner.secretKey };
    stops.push(overrideEnvironment({ DATABASE_URL: database.url, ...(tasks && env), ...own }));
    setEngine(runner);
    // Again, so that it comes first: what is still being dispatched needs the runner.
    stops.push(disconnect);
    return new TestKit({ runner, time, network, database }, stop);
  } catch (error) {
    await stop();
    throw error;
  }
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
