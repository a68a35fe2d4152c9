import type { EngineClient } from "../library/engine/engine.js";
import type { ServerLink } from "../library/process-state.js";
import { type Bundle, createBundle } from "./bundle/bundle.js";
import { createDirectClient } from "./direct-client.js";
import { type LocalServer, type LocalServerOptions, type ServerFacts, startLocalServer } from "./local-server.js";
import { WorkerPool } from "./pool.js";
import type { WorkerProcess } from "./worker-process.js";

/**
 * With `test`, stacks are mapped to their source, and a worker imports only its task's file, as on Trigger.dev.
 * A server cannot afford that: it shares each warm worker among all tasks.
 */
export type RunnerOptions = LocalServerOptions & {
  /** The absolute path of a trigger.config.ts. */
  configFile: string;
  /** Added to this process's environment for the config and the workers. */
  env: Record<string, string>;
  /** The working directory of the config and the tasks. The default is the one that `trigger dev` gives them. */
  cwd?: string;
  /** Follows up what the workers commit. Without it they do so themselves, as on Trigger.dev. */
  server?: ServerLink;
  /** For the test kit: a run has called `fetch`. */
  onFetch?: WorkerProcess["onFetch"];
};

export type Runner = LocalServer & {
  /** For this process, in place of the SDK's. */
  client: EngineClient;
  /** The build that new attempts run on. */
  bundle(): Bundle;
  /** Builds the project again, for the attempts that start from then on. If it rejects, the last build stays. */
  reload(): Promise<void>;
  /** For the test kit: the project's observers that a worker lacks when it imports only this task file. */
  observersMissingFrom(file: string): Promise<string[]>;
};

async function startWorkerProcesses(options: RunnerOptions, { url, secretKey, cores, onStop }: ServerFacts) {
  const { configFile, cwd, test, server, onFetch, onProblem = () => {} } = options;
  const env = { ...process.env, ...options.env, TRIGGER_API_URL: url, TRIGGER_SECRET_KEY: secretKey };
  const build = () => createBundle(configFile, env, cwd);

  let current = await build();
  const bundles = new Set([current]);
  const pool = new WorkerPool(current, { cores, test, server, onFetch, onProblem });
  onStop(() => pool.stop().then(() => Promise.all([...bundles].map((bundle) => bundle.remove()))));
  const manifest = await pool.start();

  async function rebuild() {
    for (const old of bundles) if (old !== current && !pool.uses(old.entry) && bundles.delete(old)) await old.remove();
    const next = await build();
    bundles.add(next);
    const loaded = await pool.switchTo(next);
    current = next;
    return loaded;
  }
  const isolatesFiles = test !== undefined && manifest.files.length > 1;
  return { pool, manifest, isolatesFiles, rebuild, bundle: () => current };
}

/**
 * Starts a stand-in for Trigger.dev on loopback, which runs a project's tasks in worker processes and keeps its runs in
 * memory.
 *
 * @example
 * const runner = await startRunner({ configFile: resolve("trigger.config.ts"), workers: 4, env: {} });
 * const client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
 * await client.tasks.trigger("send-invoice", { invoiceId });
 */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  const starting = startLocalServer(options, (facts) => startWorkerProcesses(options, facts));
  const { server, workers } = await starting.catch((error: Error) => {
    throw new Error(`Cannot run the tasks of ${options.configFile}. ${error.message}`);
  });
  const { pool, manifest, isolatesFiles, rebuild, bundle } = workers;
  return Object.assign(server, {
    client: createDirectClient(server.engine),
    bundle,
    async reload() {
      server.engine.load(await rebuild());
      server.schedules.declare();
    },
    async observersMissingFrom(file: string) {
      const { observers } = isolatesFiles && manifest.observers.length > 0 ? await pool.start(file) : manifest;
      return manifest.observers.filter((name) => !observers.includes(name));
    },
  });
}
