import { setTimeout as sleep } from "node:timers/promises";
import { apiClientManager, taskContext, waitUntil } from "@trigger.dev/core/v3";
import { openPool, type Pool } from "../../db/connection/pool.js";
import { type Caller, call, type Reply, type Transition } from "../../db/ledger/transition.js";
import { type EngineClient, type EngineConfig, EngineLink, identifyEngine } from "./engine/engine.js";
import { trustPrivateAuthorities } from "./engine/private-authority.js";
import { log } from "./log.js";
import { subscriptions } from "./observers/observers.js";
import { oneAProcess, ownServer } from "./process-state.js";

export type ConnectOptions = {
  /** The default is `DATABASE_URL`. */
  databaseUrl?: string;
  /** The default is the SDK's own: `TRIGGER_SECRET_KEY` and `TRIGGER_API_URL`. With none, another process dispatches the steps. */
  engine?: EngineConfig | null;
  /** The default is 2, because hundreds of workers may share the database. */
  poolSize?: number;
  /** This process will be here later, so a call returns on commit, and the engine and observers are told after it. */
  longLived?: boolean;
};

type Connection = {
  pool: Pool;
  engine: EngineLink | undefined;
  server: typeof ownServer.link;
  longLived: boolean;
  unfinished: Set<Promise<void>>;
};

const state = oneAProcess<{
  current?: Connection;
  /** The options that `connect()` was given, as JSON. */
  asked?: string;
  /** Work that outlives a `disconnect()` must not carry on in whatever database the environment names. */
  wasDisconnected?: boolean;
}>("connection", {});

/** The engine that the SDK would call, by `configure()` or by its variables. A personal token can trigger nothing. */
export function engineFromEnvironment(): EngineConfig | null {
  const { accessToken: secretKey, baseURL: url } = apiClientManager;
  return secretKey && !secretKey.startsWith("tr_pat_") ? { secretKey, url: url || undefined } : null;
}

function open(options: ConnectOptions): Connection {
  const {
    databaseUrl = process.env.DATABASE_URL,
    engine = engineFromEnvironment(),
    poolSize = 2,
    longLived = false,
  } = options;
  if (!databaseUrl) throw new Error("Intake has no database: set DATABASE_URL, or call connect({ databaseUrl }).");
  trustPrivateAuthorities();
  return {
    pool: openPool(databaseUrl, { max: poolSize }),
    engine: engine ? new EngineLink(engine) : undefined,
    // The server knows only the ledger and the engine that it has put in the environment.
    server: databaseUrl === process.env.DATABASE_URL && !("engine" in options) ? ownServer.link : undefined,
    longLived,
    unfinished: new Set(),
  };
}

/**
 * Sets this process's database and engine. Without it, the first call connects as the environment says.
 *
 * @example
 * connect({ databaseUrl: process.env.LEDGER_URL, poolSize: 10, longLived: true });
 */
export function connect(options: ConnectOptions = {}): void {
  const asked = JSON.stringify(options);
  // Next.js runs the file that connects once for each route, and again after an edit.
  if (state.current && state.asked === asked) return;
  if (state.current)
    throw new Error("Intake is already connected. Call connect() before anything else, or disconnect() first.");
  state.current = open(options);
  state.asked = asked;
}

export function connection(): Connection {
  if (!state.current && state.wasDisconnected)
    throw new Error("Intake was disconnected. Call connect() to use it again.");
  state.current ??= open({});
  return state.current;
}

/** For a server whose embedded runner starts after it has connected, and stops before it disconnects. */
export function setEngine(engine: EngineConfig | null, client?: EngineClient): void {
  connection().engine = engine ? new EngineLink(engine, client) : undefined;
}

/** This process, as the ledger is told of it. */
export function caller(how: Pick<Caller, "claims" | "within"> = {}): Caller {
  // A transaction of the application's needs no connection of Intake's, and none is opened for it.
  const config = how.within === "application" && !state.current ? engineFromEnvironment() : undefined;
  const engine = config === undefined ? connection().engine?.id : config ? identifyEngine(config) : undefined;
  return { subscriptions: subscriptions(), engine, ...how };
}

/** Runs a transition by itself. Whatever it `claims` is then the caller's to see to; `commit` does both. */
export function callLedger<Args extends object, Result>(
  transition: Transition<Args, Result>,
  args: NoInfer<Args>,
  claims?: Caller["claims"],
): Promise<Reply<Result>> {
  return call(connection().pool, caller({ claims }), transition, args);
}

/** Under load, a long-lived process gathers the engine's answers, and its deliveries, for so long into one statement. */
export const GATHER_MS = 100;

/** An observer's 10 s, and a moment to record the delivery. */
const LONGEST_KEPT_MS = 12_000;
/** Left of `maxDuration`, because a run that timed out would not be retried. */
const MARGIN_MS = 3000;

/**
 * Trigger.dev ends a worker's process as soon as its attempt is over, which would cut off a slow observer every time.
 * This keeps the attempt open for `work`, after its hooks. Outside a run it does nothing.
 */
function keepWorkerFor(work: Promise<unknown>): void {
  const { ctx } = taskContext;
  if (!ctx) return;
  const deadline = ctx.attempt.startedAt.getTime() + (ctx.run.maxDuration ?? Infinity) * 1000 - MARGIN_MS;
  const patienceMs = () => Math.max(0, Math.min(LONGEST_KEPT_MS, deadline - Date.now()));
  waitUntil.register({
    requiresResolving: () => true,
    promise: () => Promise.race([work, sleep(patienceMs(), undefined, { ref: false })]),
  });
}

function atMost(ms: number, work: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Lets work that follows a commit go on by itself, and waits for it for up to `patienceMs`.
 * It never throws: the ledger remembers whatever is left undone.
 */
export async function afterCommit(what: string, work: Promise<unknown>, patienceMs = 0): Promise<void> {
  const { unfinished, engine } = state.current ?? {};
  const settled: Promise<void> = work
    .catch((err: unknown) => log.warn({ err }, `Could not ${what}. It will be tried again.`))
    .then(() => void unfinished?.delete(settled));
  unfinished?.add(settled);
  if (engine?.id.kind === "trigger.dev") keepWorkerFor(settled);
  if (patienceMs > 0) await atMost(patienceMs, settled);
}

/** Gives what is still being told a moment to finish, and closes the pool. Only `connect()` opens another. */
export async function disconnect(): Promise<void> {
  if (!state.current) return;
  const { pool, unfinished } = state.current;
  await atMost(2000, Promise.all(unfinished));
  Object.assign(state, { current: undefined, asked: undefined, wasDisconnected: true });
  await pool.end({ timeout: 2 });
}
