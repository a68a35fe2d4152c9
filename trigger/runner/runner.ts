import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { RunStatus, TaskManifest } from "@trigger.dev/core/v3";
import type { FollowUp } from "../../db/ledger/transition.js";
import { expectUnix } from "../../db/unix-only.js";
import type { EngineClient } from "../library/engine/engine.js";
import { createApi } from "./api/api.js";
import { createBundle } from "./bundle/bundle.js";
import { createDirectClient } from "./direct-client.js";
import { Engine } from "./engine.js";
import { capacityOfThisMachine } from "./machines.js";
import { WorkerPool } from "./pool.js";
import type { Environment } from "./run.js";
import { startSchedule } from "./schedules.js";

export type RunnerOptions = {
  /** The absolute path of a trigger.config.ts. */
  configFile: string;
  /** The most attempts at work at once. Waiting ones do not count. */
  workers: number;
  /** Added to this process's environment for the config and the workers. */
  env: Record<string, string>;
  /** Called for every final status, once `runs.retrieve` shows it. */
  onRunEnded?: (run: { id: string; status: RunStatus }) => void;
  /** Dispatches what the workers commit. Without it they do so themselves, as on Trigger.dev. */
  onDispatch?: (followUps: FollowUp[]) => void;
  /** For the operator's log: a refused call, a worker that cannot start. */
  onProblem?: (message: string, error?: unknown) => void;
  /**
   * For the test kit. Stacks are mapped to their source, and a worker imports only its task's file, as on Trigger.dev.
   * A server cannot afford that: it shares each warm worker among all tasks. No task file loads before `database` is up.
   */
  test?: { environment: Environment; skipWaits: boolean; database: Promise<unknown> };
  /** For tests: a scheduled task runs only when it is triggered. */
  skipSchedules?: boolean;
};

export type Runner = {
  url: string;
  secretKey: string;
  /** For this process, in place of the SDK's. */
  client: EngineClient;
  /** With the config's defaults filled in. */
  tasks: TaskManifest[];
  /** For the test kit. */
  engine: Engine;
  /** For the test kit: the project's observers that a worker lacks when it imports only this task file. */
  observersMissingFrom(file: string): Promise<string[]>;
  /** Kills the workers at once, so that no hook fires and no run ends, and waits until they are gone. */
  stop(): Promise<void>;
};

/**
 * Starts a stand-in for Trigger.dev on loopback, which runs a project's tasks and keeps its runs in memory.
 *
 * @example
 * const runner = await startRunner({ configFile: resolve("trigger.config.ts"), workers: 4, env: {} });
 * const client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
 * await client.tasks.trigger("send-invoice", { invoiceId });
 */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  expectUnix();
  const { configFile, workers, onProblem = () => {}, test } = options;
  const { environment = "PRODUCTION", skipWaits = false } = test ?? {};
  if (!Number.isInteger(workers) || workers < 1) {
    throw new RangeError(`The runner needs a whole number of workers, at least 1, not ${workers}.`);
  }

  const stops: (() => unknown)[] = [];
  let stopping: Promise<unknown> | undefined;
  async function stop() {
    // All begin in one tick, so that no task lives to see the API go away.
    stopping ??= Promise.all(stops.map((stopPart) => stopPart()));
    await stopping;
  }

  async function onRunEnded({ id, status }: { id: string; status: RunStatus }) {
    try {
      await options.onRunEnded?.({ id, status });
    } catch (error) {
      onProblem(`The end of run ${id} could not be reported.`, error);
    }
  }

  try {
    // Clients close idle connections. If the server did too, a call could meet a closing one and be repeated.
    const server = createServer({ keepAliveTimeout: 0 }).listen(0, "127.0.0.1");
    stops.push(() => server.close().closeAllConnections());
    await once(server, "listening");
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const secretKey = `tr_embedded_${randomBytes(24).toString("hex")}`;
    const env = { ...process.env, ...options.env, TRIGGER_API_URL: url, TRIGGER_SECRET_KEY: secretKey };

    const bundle = await createBundle(configFile, env);
    const capacity = capacityOfThisMachine(workers);
    const pool = new WorkerPool({
      entry: bundle.entry,
      env,
      cores: capacity.cores,
      test: test && { skipWaits },
      onDispatch: options.onDispatch,
      onProblem,
    });
    stops.push(() => pool.stop().then(bundle.remove));
    await test?.database;
    const manifest = await pool.start();

    const isolatesFiles = test !== undefined && manifest.files.length > 1;
    const engine = new Engine({
      manifest,
      pool,
      capacity,
      isolatesFiles,
      environment,
      skipWaits,
      onRunEnded,
      onProblem,
    });
    stops.push(() => engine.stop());
    server.on("request", createApi({ engine, url, secretKey, onProblem }));
    for (const task of options.skipSchedules ? [] : manifest.tasks) {
      const schedule = startSchedule(task, engine);
      stops.push(() => schedule?.stop());
    }
    return {
      url,
      secretKey,
      client: createDirectClient(engine),
      tasks: manifest.tasks,
      engine,
      async observersMissingFrom(file) {
        const { observers } = isolatesFiles && manifest.observers.length > 0 ? await pool.start(file) : manifest;
        return manifest.observers.filter((name) => !observers.includes(name));
      },
      stop,
    };
  } catch (error) {
    await stop();
    throw new Error(`Cannot run the tasks of ${configFile}. ${error instanceof Error ? error.message : error}`);
  }
}
