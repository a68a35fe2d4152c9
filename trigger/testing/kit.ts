import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { ScheduledTaskPayload, TaskManifest } from "@trigger.dev/core/v3";
import { type Task, TriggerClient, type TriggerOptions, wait } from "@trigger.dev/sdk";
import { ALL_TASKS } from "../../db/ledger/settings.js";
import {
  dispatch,
  getItem,
  getSettings,
  type InputSchema,
  type ItemEvent,
  type ItemWithSteps,
  listEvents,
  type NewItem,
  type Settings,
  type StepDefinition,
  type StepSpec,
  type SweepReport,
  setSettings,
  startItem,
  sweep,
} from "../index.js";
import { REAPER_ID } from "../library/engine/engine.js";
import { sweepRuns } from "../library/engine/sweep.js";
import { NO_REAPER } from "../library/items/health.js";
import { deliverEvents } from "../library/observers/deliver.js";
import { observerTaskId, wakeObservers } from "../library/observers/observer-tasks.js";
import { durationMs } from "../runner/duration.js";
import type { Engine } from "../runner/engine.js";
import { errorOf } from "../runner/interruptions.js";
import type { LocalServer, Workers } from "../runner/local-server.js";
import type { Run } from "../runner/run.js";
import type { Runner } from "../runner/runner.js";
import { scheduledPayload } from "../runner/schedules.js";
import type { TestDatabase } from "./database.js";
import { type Exploration, type ExploreOptions, explore } from "./explore/explore.js";
import { nextLineOpensInMs, passLedgerTime } from "./ledger-time.js";
import type { FetchHandler, TestNetwork } from "./network.js";
import { refusePlainTriggersBelow, refusePlainTriggersIn } from "./plain-triggers.js";
import { awaitedToken, StartedRun } from "./started-run.js";
import { type Stub, startStub } from "./stub.js";
import type { TestRun } from "./test-run.js";
import type { TestTime } from "./time.js";

/** An item with its steps and its history, each oldest first. */
export type SettledItem = ItemWithSteps & { events: ItemEvent[] };

/** `skip` lets that many attempts of the task pass first. */
type WhichAttempt = { skip?: number };

/** A task, a step's definition, or the id of either. */
type Named = { id: string } | string;

/** A scheduled task's payload is made for it, and a test gives only the fields that it cares about. */
export type TestPayload<Payload> = unknown extends Payload
  ? Payload
  : [Payload] extends [ScheduledTaskPayload]
    ? Partial<Payload> | undefined
    : Payload;

/** A value, or a function that makes a fresh one for each trial. */
type ForEachTrial<Value> = Value | (() => Value | Promise<Value>);

/** Only worker processes have a whole project, and only the test's own process has a list of tasks. */
export type KitRunner = LocalServer &
  Partial<Pick<Runner, "observersMissingFrom"> & Pick<Workers, "explainMissingTask">>;

type Parts = { runner: KitRunner; time: TestTime; network: TestNetwork; database: TestDatabase };

export class TestKit {
  /** For a pool of your own. The tasks have it as `DATABASE_URL`. */
  readonly databaseUrl: string;
  readonly #runner: KitRunner;
  readonly #engine: Engine;
  readonly #client: TriggerClient;
  readonly #time: TestTime;
  readonly #network: TestNetwork;
  readonly #database: TestDatabase;
  #reaperCheck?: Promise<void>;
  #hasSettled = false;
  #exploring: Promise<unknown> = Promise.resolve();

  constructor(
    { runner, time, network, database }: Parts,
    /** Ends the workers and the in-memory database, and puts the environment back. */
    readonly stop: () => Promise<void>,
  ) {
    this.databaseUrl = database.url;
    this.#runner = runner;
    this.#engine = runner.engine;
    this.#client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
    this.#time = time;
    this.#network = network;
    this.#database = database;
  }

  /**
   * Runs any task to its end, with the options of `tasks.trigger`. A run that fails is returned like any other.
   * It rejects if one task of an item has triggered another with a plain `tasks.trigger`.
   *
   * @example
   * const run = await kit.trigger(summarize, { url });
   * expect(run).toMatchObject({ status: "COMPLETED", metadata: { stage: "done" } });
   */
  async trigger<Payload, Output>(
    task: Task<string, Payload, Output> | string,
    payload: NoInfer<TestPayload<Payload>>,
    options?: TriggerOptions,
  ): Promise<TestRun<Output>> {
    const run = await (await this.start<Payload, Output>(task, payload, options)).result();
    if (!this.#database.isInUse) return run;
    // If it could not start, that says more than the failed query of a hook.
    await this.#database.open();
    await refusePlainTriggersBelow(run);
    return run;
  }

  /**
   * Triggers a task and leaves its time to the test.
   *
   * @example
   * const started = await kit.start(approval, { amount: 900 });
   * await kit.completeToken(await started.token(), { approved: true });
   * expect((await started.result()).output).toBe("paid");
   */
  async start<Payload, Output>(
    task: Task<string, Payload, Output> | string,
    payload: NoInfer<TestPayload<Payload>>,
    options?: TriggerOptions,
  ): Promise<StartedRun<Output>> {
    const run = await this.#time.hold(() => this.#trigger(task, payload, options));
    return new StartedRun(run, this.#engine, this.#time);
  }

  /**
   * Answers the runs' `fetch`. The latest handler is asked first, and one that returns nothing passes the request on.
   * Returns the function that removes the handler.
   *
   * @example
   * onTestFinished(kit.fetch(({ url }) => (url.endsWith("/charges") ? Response.json({ id: "ch_1" }) : undefined)));
   */
  fetch(handler: FetchHandler): () => void {
    return this.#network.add(handler);
  }

  /**
   * Looks for side effects that a retry doubles. It runs the task once to learn its requests, and then makes each of
   * them go wrong in each way. It sees `fetch`, and not SQL or gRPC.
   * Give it a task and its payload, a step's definition and its input, or a function of yours that starts the work.
   *
   * @example
   * const { findings } = await kit.explore(checkOut, () => ({ orderId: randomUUID() }));
   * expect(findings.map(({ story }) => story)).toEqual([]);
   */
  explore<Schema extends InputSchema>(
    step: StepDefinition<string, Schema>,
    input: ForEachTrial<NoInfer<Schema["_input"]>>,
    options?: ExploreOptions,
  ): Promise<Exploration>;
  explore<Payload>(
    task: Task<string, Payload, unknown> | string,
    payload: ForEachTrial<NoInfer<TestPayload<Payload>>>,
    options?: ExploreOptions,
  ): Promise<Exploration>;
  explore(start: () => unknown, options?: ExploreOptions): Promise<Exploration>;
  async explore(what: Named | StepDefinition | (() => unknown), ...rest: unknown[]): Promise<Exploration> {
    const start = typeof what === "function" ? async () => what() : this.#starterOf(what, rest.shift());
    const options: ExploreOptions = Object(rest[0]);
    const bench = {
      engine: this.#engine,
      network: this.#network,
      database: this.#database,
      runDry: () => this.#runDry(),
      sweep: () => this.sweep(),
    };
    // A trial takes every new run for its own, so explorations take turns.
    const exploring = this.#exploring.then(() => explore(bench, start, options));
    this.#exploring = exploring.catch(() => {});
    const exploration = await exploring;
    // An assertion that there are no findings would pass in silence.
    if (exploration.stoppedShort) console.warn(`kit.explore stopped short. ${exploration.stoppedShort}`);
    return exploration;
  }

  /**
   * Makes `stub` stand in for the task, in this process. An item's step succeeds or fails with it.
   * Returns the function that brings the real task back.
   *
   * @example
   * onTestFinished(kit.stub(callModel, ({ prompt }) => ({ text: `An answer to ${prompt}` })));
   */
  stub<Payload, Output>(
    task: Task<string, Payload, Output> | string,
    stub: Stub<Payload, NoInfer<Output>>,
  ): () => void {
    const manifest = this.#expectTask(task);
    const { stubs } = this.#engine.scheduler;
    stubs.set(manifest.id, (options) => startStub(manifest, stub, options));
    return () => void stubs.delete(manifest.id);
  }

  /** The id of the token that a run of the task comes to wait for, however it was started. Rejects if none does. */
  async token(task: Named): Promise<string> {
    const { id } = this.#expectTask(task);
    await this.#runDry();
    const token = awaitedToken(this.#engine, ({ taskId }) => taskId === id);
    if (!token) throw new Error(`No run of "${id}" is waiting for a token.`);
    return token;
  }

  /** The run that waits for the token gets `output`. */
  async completeToken(token: Named, output: unknown): Promise<void> {
    await wait.completeToken(token, output);
  }

  /**
   * Lets time pass for every run, such as "2h" or a number of seconds, and waits for all that follows from it. If the
   * ledger would have woken the reaper by then, it sweeps.
   */
  async advance(duration: string | number): Promise<void> {
    const ms = durationMs("The time to advance", duration) ?? 0;
    await this.#time.advance(ms);
    if (!this.#database.isInUse) return;
    await passLedgerTime(ms);
    await sweepRuns({});
    await wakeObservers();
    await this.#time.advance(0);
  }

  /**
   * Starts an item at `step`, and settles it. `settings` stand in for the `all` record until then.
   *
   * @example
   * const item = await kit.run(sendInvoice.with({ to }), { settings: { maxAttempts: 2 } });
   */
  async run(step: StepSpec, options: Omit<NewItem, "step"> & { settings?: Settings } = {}): Promise<SettledItem> {
    const { settings, id = randomUUID(), ...item } = options;
    await this.#database.open();
    const before = settings && ((await getSettings()).records.get(ALL_TASKS)?.values ?? {});
    if (settings) await setSettings(ALL_TASKS, settings);
    try {
      if (!(await startItem({ ...item, id, step }))) throw new Error(`There is already an item "${id}".`);
      return await this.settle(id);
    } finally {
      if (before) await setSettings(ALL_TASKS, before);
    }
  }

  /**
   * Waits until every run has ended or needs the test, and this process's observers have heard. Then it reads the item.
   * It does not sweep, so an item whose run died is still `processing`, as is one that waits for a token.
   * It rejects if one of the item's tasks has triggered another with a plain `tasks.trigger`.
   */
  async settle(itemId: string): Promise<SettledItem> {
    await this.#database.open();
    await this.#runDry();
    const item = await getItem(itemId);
    if (!item) throw new Error(`There is no item "${itemId}".`);
    for (const { state, task } of item.steps) if (state === "queued") this.#expectTask(task);
    await refusePlainTriggersIn(itemId);
    const hasWholeProject = this.#runner.observersMissingFrom !== undefined;
    if (hasWholeProject && !this.#hasSettled && !this.#engine.findTask(REAPER_ID))
      console.warn(`This project has no reaper. ${NO_REAPER}`);
    this.#hasSettled = true;
    return { ...item, events: await listEvents(itemId) };
  }

  /**
   * Does what the reaper does, once every run has ended, and waits for the runs that follow from it. Rejects if the
   * project's own reaper could not tell all of the project's observers.
   */
  async sweep(): Promise<SweepReport> {
    this.#reaperCheck ??= this.#checkReaper();
    await Promise.all([this.#reaperCheck, this.#database.open()]);
    await this.#runDry();
    const report = await sweep();
    await wakeObservers();
    await this.#runDry();
    return report;
  }

  /** Kills the worker in the task's next attempt, just before `run`. No failure hook fires. */
  crashNext(task: Named, { skip = 0 }: WhichAttempt = {}): void {
    this.#engine.scheduler.interruptions.plan(this.#expectTask(task).id, "crash", skip);
  }

  /** Ends the task's next attempt as `maxDuration` would, just before `run`. No failure hook fires. */
  timeOutNext(task: Named, { skip = 0 }: WhichAttempt = {}): void {
    this.#engine.scheduler.interruptions.plan(this.#expectTask(task).id, "timeout", skip);
  }

  /** Kills the task's attempts that are under way, working or waiting. Rejects if there is none. */
  async crash(task: Named): Promise<void> {
    const { id } = this.#expectTask(task);
    const { scheduler } = this.#engine;
    const runs = [...scheduler.attempts.keys()].filter(({ taskId }) => taskId === id);
    if (runs.length === 0) throw new Error(`No attempt of "${id}" is under way.`);
    await Promise.all(runs.map((run) => scheduler.kill(run, errorOf("crash", undefined))));
  }

  #starterOf(task: Named | StepDefinition, payload: unknown): () => Promise<unknown> {
    this.#expectTask(task);
    return async () => {
      const given = await (typeof payload === "function" ? payload() : payload);
      if (typeof task === "string" || !("with" in task)) return this.#trigger(task, given);
      return startItem({ id: randomUUID(), step: task.with(given) });
    };
  }

  async #trigger(task: Named, given: unknown, options?: TriggerOptions): Promise<Run> {
    const manifest = this.#expectTask(task);
    const payload = manifest.triggerSource === "schedule" ? scheduledPayload(manifest, Object(given)) : given;
    return this.#engine.find((await this.#client.tasks.trigger(manifest.id, payload, options)).id);
  }

  /** The sweep runs in the test's process, which may have observers that the reaper's worker would not. */
  async #checkReaper(): Promise<void> {
    const file = this.#runner.tasks.find(({ id }) => id === REAPER_ID)?.filePath;
    const hasNoTask = (observer: string) => !this.#runner.tasks.some(({ id }) => id === observerTaskId(observer));
    const missing = ((file && (await this.#runner.observersMissingFrom?.(file))) || []).filter(hasNoTask);
    if (missing.length === 0) return;
    throw new Error(
      `The reaper would not tell these observers: ${missing.join(", ")}. Trigger.dev imports only ${file} to run it. ` +
        "Import the observers in that file, or in an init.ts beside your tasks.",
    );
  }

  async #runDry(): Promise<void> {
    // An observer may start items too. A round in which no run was triggered has left nothing to do.
    let triggered: number;
    let opensInMs: number | undefined;
    do {
      await this.#time.until(() => this.#time.isSettled);
      if (!this.#database.isInUse) return;
      ({ triggered } = this.#engine);
      await dispatch();
      await deliverEvents();
      // A step that waits in the ledger for its time has no run whose clock could be moved.
      opensInMs = this.#engine.triggered > triggered ? undefined : await nextLineOpensInMs();
      if (opensInMs) await (this.#time.skipsWaits ? passLedgerTime(opensInMs) : sleep(Math.min(opensInMs, 1000)));
    } while (this.#engine.triggered > triggered || opensInMs);
  }

  #expectTask(task: Named): TaskManifest {
    const id = typeof task === "string" ? task : task.id;
    const found = this.#engine.findTask(id);
    if (found) return found;
    throw new Error(
      this.#runner.explainMissingTask?.(id) ??
        `The project has no task "${id}". It has: ${this.#runner.tasks.map((known) => known.id).join(", ")}.`,
    );
  }
}
