import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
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
} from "../../trigger/index.js";
import { deliverEvents } from "../../trigger/lifecycle/deliver.js";
import type { Runner } from "../runner/runner.js";

const POLL_MS = 5;

/** An item with its steps and its history, each oldest first. */
export type SettledItem = ItemWithSteps & { events: ItemEvent[] };

/** `skip` lets that many attempts of the task pass first. */
type WhichAttempt = { skip?: number };

export class TestKit {
  readonly #runner: Runner;

  constructor(
    runner: Runner,
    /** For a pool of your own. The tasks have it as `DATABASE_URL`. */
    readonly databaseUrl: string,
    /** Ends the workers and the in-memory database, and puts the environment back. */
    readonly stop: () => Promise<void>,
  ) {
    this.#runner = runner;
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
   * Waits until every run has ended and this process's observers have heard, and then reads the item. It does not
   * sweep, so an item whose run died is still `processing`.
   */
  async settle(itemId: string): Promise<SettledItem> {
    await this.#runDry();
    const item = await getItem(itemId);
    if (!item) throw new Error(`There is no item "${itemId}".`);
    for (const { state, task } of item.steps) if (state === "queued") this.#expectTask(task);
    return { ...item, events: await listEvents(itemId) };
  }

  /** Does what the reaper does, once every run has ended, and waits for the runs that follow from it. */
  async sweep(): Promise<SweepReport> {
    await this.#runDry();
    const report = await sweep();
    await this.#runDry();
    return report;
  }

  /** Kills the worker in the task's next attempt, just before `run`. No failure hook fires. */
  crashNext({ id }: { id: string }, which?: WhichAttempt): void {
    this.#expectTask(id);
    this.#runner.interruptNext(id, "crash", which);
  }

  /** Ends the task's next attempt as `maxDuration` would, just before `run`. No failure hook fires. */
  timeOutNext({ id }: { id: string }, which?: WhichAttempt): void {
    this.#expectTask(id);
    this.#runner.interruptNext(id, "timeout", which);
  }

  async #runDry(): Promise<void> {
    // An observer may start items too. A round in which no run was triggered has left nothing to do.
    let triggered: number;
    do {
      while (this.#runner.activity().isBusy) await sleep(POLL_MS);
      ({ triggered } = this.#runner.activity());
      await dispatch();
      await deliverEvents();
    } while (this.#runner.activity().triggered > triggered);
  }

  #expectTask(id: string): void {
    const known = this.#runner.tasks.map((task) => task.id);
    if (!known.includes(id)) throw new Error(`The project has no task "${id}". It has: ${known.join(", ")}.`);
  }
}
