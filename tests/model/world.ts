// The whole library on a real database, with no server: a fake engine, hosts that go down, an application's own table,
// and a clock that moves only when it is told to.
import { calculateNextRetryDelay, locals, localsAPI } from "@trigger.dev/core/v3";
import { StandardLocalsManager } from "@trigger.dev/core/v3/workers";
import { afterAll, beforeEach, vi } from "vitest";
import { DEFAULT_POLICY } from "../../db/ledger/policy.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { connect, database, disconnect, log, mirrorStatus, StepError } from "../../trigger/index.js";
import { setEngine } from "../../trigger/library/connection.js";
import { EngineLink, STEP_KEY } from "../../trigger/library/engine/engine.js";
import { REAPER_RETRY, reap } from "../../trigger/library/engine/reaper.js";
import { addObservers } from "../../trigger/library/observers/observers.js";
import { ATTEMPT } from "../../trigger/library/run/attempt.js";
import { newItem, plainStep } from "../../trigger/library/run/plain-task.js";
import { RUN_REFUSED, takeStep } from "../../trigger/library/run/take-step.js";
import { causeOf } from "../../trigger/library/run/verdict.js";
import { createTestDatabase } from "../support/database.js";
import { clearLedger, LEDGER_TABLES, stopClock } from "../support/ledger-state.js";
import { FakeEngine, InjectedFault, idsOf, isWakeUp, type Run } from "./engine.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
const ENGINE = { secretKey: "tr_prod_model", url: "http://127.0.0.1:1" };
const LAST_RESORT_MS = 15_000;

/** A step of a task of `defineStep`. Its backoff has no jitter, so that a seed always plays out the same. */
export const spec = (task: string, { policy = {}, ...rest } = {}) => ({
  task,
  input: {},
  policy: { ...DEFAULT_POLICY, backoff: "fixed", ...policy },
  ...rest,
});

/** What a host does with a request. `silent` is no answer at all. */
export type HostState = "up" | "503" | "429" | "404" | "silent";

const FAILURES = {
  "503": () => new StepError("source_unreachable", "It answered 503."),
  "429": () => new StepError("source_blocked", "It answered 429.", { notBefore: new Date(Date.now() + 20 * SECOND) }),
  "404": () => new StepError("source_not_found", "It answered 404.", { permanent: true }),
  silent: () => new StepError("source_unreachable", "It did not answer.", { cause: { code: "ETIMEDOUT" } }),
};

export class World {
  clock: Awaited<ReturnType<typeof stopClock>>;
  engine: FakeEngine;
  hosts = new Map<string, HostState>();
  isOffline = false;
  /** Every request that a step has made of its host. */
  requests: { host: string; at: number; met: HostState; stepId: string; isBulk: boolean; wasFree: boolean }[] = [];
  /** The ids of the events that the observer has been given. */
  heard = new Set<string>();
  /** Errors that the library logged, other than the faults that were put in its way. */
  surprises: unknown[] = [];
  /** Something has happened after which only the hourly schedule is sure to look at the ledger. */
  mayHaveLostWakeUp = false;
  /** The database commits the next statement, and its reply never arrives. */
  losesNextReply = false;

  sql = async (statement: string, parameters = []) => [...(await database().$client.unsafe(statement, parameters))];

  async reset() {
    await this.sql("delete from orders");
    await clearLedger(database());
    await this.sql(`vacuum orders, ${LEDGER_TABLES.map((table) => `intake.${table}`)}, intake.ledger`);
    this.engine.reset();
    await this.clock.pass(HOUR - (this.clock.now % HOUR));
    const fresh = { hosts: new Map(), isOffline: false, requests: [], heard: new Set(), surprises: [] };
    Object.assign(this, fresh, { mayHaveLostWakeUp: false, losesNextReply: false });
  }

  /** Runs `work` in a process that ends right after its commit. */
  async andThenDie<Result>(work: () => Promise<Result>): Promise<Result> {
    const { api } = this.engine;
    this.engine.api = "down";
    this.mayHaveLostWakeUp = true;
    return work().finally(() => Object.assign(this.engine, { api }));
  }

  /** The runs of steps that could begin an attempt now. */
  get ready(): Run[] {
    return this.engine.alive.filter((run) => !isWakeUp(run) && !run.attempt && run.readyAt <= this.clock.now);
  }

  get working(): Run[] {
    return this.engine.alive.filter((run) => run.attempt);
  }

  get nextWakeUp(): Run | undefined {
    return this.engine.alive.filter(isWakeUp).sort((a, b) => a.readyAt - b.readyAt)[0];
  }

  /** What `onStartAttempt` does. Returns whether the run has got its step. */
  async start(run: Run): Promise<boolean> {
    Object.assign(run, { status: "EXECUTING", attempts: run.attempts + 1 });
    const { itemId, stepId, dispatchId } = idsOf(run);
    const isPlain = run.outside ?? run.metadata?.[STEP_KEY];
    if (run.metadata?.[STEP_KEY]) run.metadata[STEP_KEY].maxAttempts = run.maxAttempts;
    const item = run.outside && newItem({ id: itemId }, await plainStep(run.task, run.payload));
    const step = item ? { item, background: false, isReplay: false, ...run.outside } : { stepId, dispatchId };
    const policy = isPlain && { maxAttempts: run.maxAttempts };
    try {
      const asked = { itemId, step, policy, task: run.task, runId: run.id, runAttempt: run.attempts };
      run.attempt = await takeStep(asked, new AbortController().signal);
      if (!run.attempt) this.engine.end(run, "COMPLETED");
    } catch (error) {
      if (error.message !== RUN_REFUSED) throw error;
      this.engine.end(run, "FAILED", { name: error.name, message: error.message });
    }
    return run.attempt !== undefined;
  }

  async succeed(run: Run, outcome = {}): Promise<boolean> {
    const { attempt } = run;
    run.attempt = undefined;
    const isHeld = await attempt.finish(outcome);
    this.engine.end(run, "COMPLETED");
    return isHeld;
  }

  /** Does `work` as the code of this run's task. */
  async inside<Result>(run: Run, work: () => Promise<Result>): Promise<Result> {
    locals.set(ATTEMPT, run.attempt);
    return work().finally(() => locals.set(ATTEMPT, undefined));
  }

  /** What `catchError` and `onFailure` do. */
  async throw(run: Run, error: Error | undefined) {
    const { attempt } = run;
    run.attempt = undefined;
    const cause = causeOf(error);
    // The real clock has moved a little since the error was made.
    cause.requestedWaitMs &&= Math.ceil(cause.requestedWaitMs / SECOND) * SECOND;
    await attempt.retryOrStop(cause, { mayGoOn: run.attempts < run.maxAttempts, taskMs: SECOND });
    await attempt.failForGood();
    if (attempt.state.inMs) run.readyAt = this.clock.now + attempt.state.inMs;
    else this.engine.end(run, "FAILED", { name: error?.name, message: error?.message ?? "" });
  }

  /** The attempt does its work: it calls its host, if it has one, and succeeds unless that fails. */
  async work(run: Run, outcome = {}, met: HostState = undefined) {
    const { host, id: stepId, bulk: isBulk, attempts } = run.attempt.step;
    met ??= !host ? "up" : this.isOffline ? "silent" : (this.hosts.get(host) ?? "up");
    const request = { host, at: this.clock.now, met, stepId, isBulk, wasFree: false };
    if (host) this.requests.push(request);
    if (met === "up") return this.succeed(run, outcome);
    await this.throw(run, FAILURES[met]());
    request.wasFree =
      (await this.sql("select from intake.steps where id = $1 and attempts < $2", [stepId, attempts])).length > 0;
  }

  /** An attempt of the reaper that the ledger has woken. The engine retries it by the task's own options. */
  async wake(run: Run) {
    Object.assign(run, { status: "EXECUTING", attempts: run.attempts + 1 });
    try {
      await reap({ isWakeUp: true });
      this.engine.end(run, "COMPLETED");
    } catch (error) {
      if (!isInjected(error)) throw error;
      const delayMs = calculateNextRetryDelay(REAPER_RETRY, run.attempts);
      if (delayMs) Object.assign(run, { status: "QUEUED", readyAt: this.clock.now + delayMs });
      else this.engine.end(run, "FAILED");
    }
  }

  /** Moves the clock on by at most `ms`, and stops at the first wake-up on the way, which it runs. */
  async passUntilWakeUp(ms: number) {
    const wakeUp = this.nextWakeUp;
    const isDue = wakeUp && wakeUp.readyAt <= this.clock.now + ms;
    await this.clock.pass(isDue ? Math.max(0, wakeUp.readyAt - this.clock.now) : ms);
    if (isDue) await this.wake(wakeUp);
  }

  /** Lets the engine run all that it has for so long, with no help from outside. `meets` may overrule a step's host. */
  async runFor(ms: number, meets: (step) => HostState | undefined = () => undefined) {
    const end = this.clock.now + ms;
    for (let inOneInstant = 0; inOneInstant < 1000; inOneInstant++) {
      const [run] = this.ready;
      if (run) {
        if (await this.start(run)) await this.work(run, {}, meets(run.attempt.step));
        continue;
      }
      const times = this.engine.alive.filter((one) => !one.attempt).map(({ readyAt }) => readyAt);
      const next = Math.min(end, ...times);
      if (next === end && !times.includes(end)) return this.clock.pass(end - this.clock.now);
      await this.passUntilWakeUp(next - this.clock.now);
      inOneInstant = 0;
    }
    throw new Error("Runs follow each other without end, and with no time between them.");
  }
}

const isInjected = (error): boolean =>
  error instanceof InjectedFault || (Boolean(error?.cause) && isInjected(error.cause));

/** One database for the file, emptied before each test. */
export async function useWorld(): Promise<World> {
  const world = new World();
  const { url: databaseUrl, drop } = await createTestDatabase();
  connect({ databaseUrl, engine: null, poolSize: 2 });
  afterAll(() => disconnect().then(drop));
  const db = database();
  await runMigrations(db, { content: false });
  world.clock = await stopClock(db);
  world.engine = new FakeEngine(world.clock);
  setEngine(ENGINE, world.engine.client);

  await world.sql("create table orders (id text primary key, status text not null, since timestamptz)");
  await mirrorStatus({ table: "orders", existing: { task: "charge", payload: { itemId: "id" }, since: "since" } });
  const hear = ({ id }) => void world.heard.add(id);
  addObservers({ audit: { onItemCompleted: hear, onItemFailed: hear } });

  // None of these are spies, which would remember each of a million calls.
  const { unsafe } = db.$client;
  const transition = async (statement, parameters) => {
    const rows = await unsafe(statement, parameters);
    if (!world.losesNextReply) return rows;
    Object.assign(world, { losesNextReply: false, mayHaveLostWakeUp: true });
    throw Object.assign(new InjectedFault("The database's reply was lost."), { code: "ECONNRESET" });
  };
  db.$client.unsafe = (statement, ...rest) => (statement.startsWith("call ") ? transition : unsafe)(statement, ...rest);
  localsAPI.setGlobalLocalsManager(new StandardLocalsManager());
  const note = (fields) => void (fields.err && !isInjected(fields.err) && world.surprises.push(fields.err));
  Object.assign(log, { debug() {}, info() {}, warn: note, error: note });
  EngineLink.prototype.tokenFor = async () => "token";
  // A process that could not schedule a wake-up tries again by the real clock. Here it has ended by then.
  const { setTimeout } = globalThis;
  vi.stubGlobal("setTimeout", (work, ms, ...rest) => {
    if (ms !== LAST_RESORT_MS) return setTimeout(work, ms, ...rest);
    world.mayHaveLostWakeUp = true;
    return setTimeout(() => {}, 0);
  });

  beforeEach(() => world.reset());
  return world;
}
