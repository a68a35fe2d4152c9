import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { TaskManifest } from "@trigger.dev/core/v3";
import { type Task, TriggerClient, type TriggerOptions, wait } from "@trigger.dev/sdk";
import { ALL_TASKS } from "../../db/ledger/settings.js";
import {
  dispatch,
  getItem,
  getSettings,
  type ItemEvent,
  type ItemWithSteps,
  listEvents,
  type NewItem,
  type Settings,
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
import type { Runner } from "../runner/runner.js";
import { nextLineOpensInMs, passLedgerTime } from "./ledger-time.js";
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

export class TestKit {
  readonly #runner: Runner;
  readonly #engine: Engine;
  readonly #client: TriggerClient;
  readonly #time: TestTime;
  #reaperCheck?: Promise<void>;
  #hasSettled = false;

  constructor(
    runner: Runner,
    time: TestTime,
    /** For a pool of your own. The tasks have it as `DATABASE_URL`. */
    readonly databaseUrl: string,
    /** Ends the workers and the in-memory database, and puts the environment back. */
    readonly stop: () => Promise<void>,
  ) {
    this.#runner = runner;
    this.#engine = runner.engine;
    this.#client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
    this.#time = time;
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
    payload: NoInfer<Payload>,
    options?: TriggerOptions,
  ): Promise<TestRun<Output>> {
    const run = await (await this.start(task, payload, options)).result();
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
    payload: NoInfer<Payload>,
    options?: TriggerOptions,
  ): Promise<StartedRun<Output>> {
    const { id } = this.#expectTask(task);
    const trigger = async () => this.#engine.find((await this.#client.tasks.trigger(id, payload, options)).id);
    return new StartedRun(await this.#time.hold(trigger), this.#engine, this.#time);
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
    await this.#runDry();
    const item = await getItem(itemId);
    if (!item) throw new Error(`There is no item "${itemId}".`);
    for (const { state, task } of item.steps) if (state === "queued") this.#expectTask(task);
    await refusePlainTriggersIn(itemId);
    if (!this.#hasSettled && !this.#runner.tasks.some(({ id }) => id === REAPER_ID))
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
    await this.#reaperCheck;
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

  /** The sweep runs in the test's process, which may have observers that the reaper's worker would not. */
  async #checkReaper(): Promise<void> {
    const file = this.#runner.tasks.find(({ id }) => id === REAPER_ID)?.filePath;
    const hasNoTask = (observer: string) => !this.#runner.tasks.some(({ id }) => id === observerTaskId(observer));
    const missing = (file ? await this.#runner.observersMissingFrom(file) : []).filter(hasNoTask);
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
    const found = this.#runner.tasks.find((known) => known.id === id);
    if (found) return found;
    throw new Error(
      `The project has no task "${id}". It has: ${this.#runner.tasks.map((known) => known.id).join(", ")}.`,
    );
  }
}
