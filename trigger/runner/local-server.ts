import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { RunStatus, TaskManifest } from "@trigger.dev/core/v3";
import { expectUnix } from "../../db/unix-only.js";
import { createApi } from "./api/api.js";
import { Engine, type EngineOptions } from "./engine.js";
import { capacityOfThisMachine } from "./machines.js";
import type { Environment } from "./run.js";
import { Schedules } from "./schedules.js";

export type LocalServerOptions = {
  /** The most attempts at work at once. Waiting ones do not count. */
  workers: number;
  /** The default is a free port and a new key. */
  address?: { port: number; secretKey: string };
  /** What the tasks see as `ctx.environment.type`. The default is `PRODUCTION`. */
  environment?: Environment;
  /** Called for every final status, once `runs.retrieve` shows it. */
  onRunEnded?: (run: { id: string; status: RunStatus }) => void;
  /** For the operator's log: a refused call, a worker that cannot start. */
  onProblem?: (message: string, error?: unknown) => void;
  /** For the test kit, which moves the runs' clocks. */
  test?: { skipWaits: boolean };
  /** For tests: a scheduled task runs only when it is triggered. */
  skipSchedules?: boolean;
};

export type LocalServer = {
  url: string;
  secretKey: string;
  /** With the config's defaults filled in. */
  readonly tasks: TaskManifest[];
  engine: Engine;
  schedules: Schedules;
  /** Kills the workers at once, so that no hook fires and no run ends, and waits until they are gone. */
  stop(): Promise<void>;
};

/** Whatever executes the attempts, and the tasks that it has. */
export type Workers = Pick<EngineOptions, "pool" | "manifest" | "isolatesFiles" | "explainMissingTask">;

/** What workers are told before they start. */
export type ServerFacts = { url: string; secretKey: string; cores: number; onStop(stop: () => unknown): void };

const newSecretKey = () => `tr_embedded_${randomBytes(24).toString("hex")}`;

/** Starts what stands in for Trigger.dev's server: the engine, and its API on loopback. */
export async function startLocalServer<Started extends Workers>(
  options: LocalServerOptions,
  startWorkers: (server: ServerFacts) => Promise<Started>,
): Promise<{ server: LocalServer; workers: Started }> {
  expectUnix();
  const { onProblem = () => {}, environment = "PRODUCTION" } = options;
  const { port, secretKey } = options.address ?? { port: 0, secretKey: newSecretKey() };
  if (!Number.isInteger(options.workers) || options.workers < 1) {
    throw new RangeError(`The runner needs a whole number of workers, at least 1, not ${options.workers}.`);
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
    // A stream is written in one request, which lasts as long as its run likes.
    const http = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }).listen(port, "127.0.0.1");
    stops.push(() => http.close().closeAllConnections());
    // At a fixed address, a call can come before the tasks have loaded. The SDK repeats one that gets a 503.
    http.on("request", (_request, response) => response.writeHead(503).end());
    await once(http, "listening").catch((error: NodeJS.ErrnoException) => {
      throw error.code === "EADDRINUSE"
        ? new Error(`Port ${port} is already in use. Choose another with --port.`)
        : error;
    });
    const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

    const capacity = capacityOfThisMachine(options.workers);
    const workers = await startWorkers({ url, secretKey, cores: capacity.cores, onStop: (stop) => stops.push(stop) });
    const skipWaits = options.test?.skipWaits ?? false;
    const engine = new Engine({ ...workers, capacity, environment, skipWaits, onRunEnded, onProblem });
    const schedules = new Schedules(engine, !options.skipSchedules);
    stops.push(() => engine.stop(), schedules.stop.bind(schedules));
    schedules.declare();
    http.removeAllListeners("request").on("request", createApi({ engine, schedules, url, secretKey, onProblem }));
    const server = {
      url,
      secretKey,
      engine,
      schedules,
      stop,
      get tasks() {
        return engine.tasks;
      },
    };
    return { server, workers };
  } catch (error) {
    await stop();
    throw error;
  }
}
