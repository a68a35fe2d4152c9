import { type ChildProcess, fork } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { expectUnix } from "../unix-only.js";
import { prepareDataDir, socketDirIn } from "./data-dir.js";
import { isListening, pruneScratchDir, scratchSocketDir, shortPath, socketIn, urlOf } from "./socket.js";

export interface EmbeddedDatabase {
  /** For `postgres(url)` in any process of this user. It outlasts restarts of the database. */
  url: string;
  /** The database's current process. */
  readonly pid: number;
  /** Resolves when that process answers or ends. One that is busy answers at once, and one that is frozen does not. */
  ping(): Promise<void>;
  stop(): Promise<void>;
}

/** What the database's process tells its parent. After `failed` it exits. */
export type Report = { type: "ready" } | { type: "problem" | "failed"; message: string };

const FIRST_RESTART_DELAY_MS = 100;
const LONGEST_RESTART_DELAY_MS = 10_000;
/** A process that served this long was healthy, so the back-off starts over. */
const HEALTHY_AFTER_MS = 10_000;
/** A statement cannot be interrupted. Killing the process loses no commit, and only slows the next start. */
const STOP_TIMEOUT_MS = 5_000;
/**
 * V8 optimizes a WASM function once it has run this many bytes of it. This is Node 24's figure. Node 20's is a seventh,
 * with which the start alone has Postgres's largest functions compiled. A higher one would slow the first thousand items.
 */
const OPTIMIZE_WHEN_HOT = "--wasm-tiering-budget=13000000";

/**
 * Starts PGlite in a process of its own, and starts it again whenever it dies. Without `dataDir` it lives in memory,
 * and `socketDir` can give it a `scratchSocketDir()`, for a caller that needs its URL beforehand.
 *
 * @example
 * const database = await startEmbeddedDatabase({ dataDir: "data", onProblem: console.error });
 * const sql = postgres(database.url);
 */
export async function startEmbeddedDatabase(
  options: { dataDir?: string; socketDir?: string; onProblem?: (message: string) => void } = {},
): Promise<EmbeddedDatabase> {
  expectUnix();
  const { onProblem = () => {} } = options;
  const dataDir = options.dataDir === undefined ? undefined : resolve(options.dataDir);
  if (dataDir) prepareDataDir(dataDir);
  await pruneScratchDir();
  const socketDir = dataDir ? shortPath(socketDirIn(dataDir)) : (options.socketDir ?? scratchSocketDir());

  let current = launch(socketDir, dataDir, onProblem);
  let stopped = false;
  let restart: NodeJS.Timeout | undefined;

  async function supervise(delay: number) {
    const startedAt = performance.now();
    const cause = await current.ended;
    if (stopped) return;
    const wait = current.serving && performance.now() - startedAt > HEALTHY_AFTER_MS ? FIRST_RESTART_DELAY_MS : delay;
    restart = setTimeout(() => {
      current = launch(socketDir, dataDir, onProblem);
      void supervise(Math.min(wait * 2, LONGEST_RESTART_DELAY_MS));
    }, wait);
    onProblem(`${cause} Starting it again in ${wait / 1000} s${dataDir ? "" : ", empty: it was in memory"}.`);
  }

  const failure = await Promise.race([current.ready, current.ended]);
  if (failure) {
    if (!dataDir) rmSync(socketDir, { recursive: true, force: true });
    throw new Error(failure);
  }
  void supervise(FIRST_RESTART_DELAY_MS);

  return {
    url: urlOf(socketDir),
    get pid() {
      return current.child.pid ?? Number.NaN;
    },
    ping: () => ping(current.child),
    async stop() {
      stopped = true;
      clearTimeout(restart);
      const { child, serving, ended } = current;
      const kill = setTimeout(() => child.kill("SIGKILL"), serving ? STOP_TIMEOUT_MS : 0);
      // Sending fails only when the process has already gone.
      child.send("stop", () => {});
      await ended;
      clearTimeout(kill);
      if (!dataDir) rmSync(socketDir, { recursive: true, force: true });
    },
  };
}

/** The URL of the embedded database that another process is running on this folder, if any. */
export async function findEmbeddedDatabase(dataDir: string): Promise<string | undefined> {
  const socketDir = shortPath(socketDirIn(resolve(dataDir)));
  return (await isListening(socketIn(socketDir))) ? urlOf(socketDir) : undefined;
}

function ping({ stdio: [, , , , watchdog] }: ChildProcess): Promise<void> {
  return new Promise((resolve) => {
    if (!watchdog || !("write" in watchdog) || !watchdog.writable) return resolve();
    const done = () => {
      watchdog.off("data", done).off("close", done);
      resolve();
    };
    watchdog.on("data", done).on("close", done).write("?");
  });
}

interface Launch {
  child: ChildProcess;
  serving: boolean;
  ready: Promise<void>;
  /** Why the process ended, in a sentence. */
  ended: Promise<string>;
}

function launch(socketDir: string, dataDir: string | undefined, onProblem: (message: string) => void): Launch {
  const entry = createRequire(import.meta.url).resolve("#dist/db/embedded/main.js");
  const child = fork(entry, dataDir ? [socketDir, dataDir] : [socketDir], {
    // The stack must outlast Postgres's max_stack_depth, or deeply nested input is a crash and not an error.
    // A database in memory serves tests, which end before optimizing its WASM would pay off.
    execArgv: ["--stack-size=6000", "--expose-gc", dataDir ? OPTIMIZE_WHEN_HOT : "--liftoff-only"],
    // Otherwise glibc keeps what the WASM compiler and initdb have freed.
    env: { MALLOC_MMAP_THRESHOLD_: "131072", ...process.env },
    // The last is the line to its watchdog, whose closing tells it that this process is gone.
    stdio: ["ignore", "ignore", "inherit", "ipc", "pipe"],
    // Linux can share the processor evenly among login sessions, and each worker leads one. So must what they all wait for.
    detached: true,
  });
  // An error is followed by the process's end.
  child.stdio[4]?.on("error", () => {});
  let failure: string | undefined;
  const launched: Launch = {
    child,
    serving: false,
    ready: new Promise((ready) => {
      child.on("message", (report: Report) => {
        if (report.type === "ready") {
          launched.serving = true;
          ready();
        } else if (report.type === "problem") onProblem(report.message);
        else failure = report.message;
      });
    }),
    ended: new Promise((ended) => {
      child.on("error", (error) => ended(`The embedded database could not start: ${error.message}.`));
      child.on("close", (code, signal) =>
        ended(failure ?? `The embedded database's process ended (${signal ?? `exit code ${code}`}).`),
      );
    }),
  };
  return launched;
}
