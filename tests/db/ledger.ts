import { randomUUID } from "node:crypto";
import { asc, eq } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { type Database, openDatabase } from "../../db/connect.js";
import { startItems } from "../../db/items/start.js";
import { items } from "../../db/ledger/schema/items.js";
import { steps } from "../../db/ledger/schema/steps.js";
import { runMigrations } from "../../db/migrate.js";
import { CLAIM_SIZE, lookForReadySteps } from "../../db/outbox/claim-steps.js";
import { recordRuns } from "../../db/outbox/record-runs.js";
import { DEFAULT_POLICY } from "../../db/policy.js";
import { readEvents } from "../../db/reads/item.js";
import type { StepSpec } from "../../db/step-spec.js";
import { addChildren } from "../../db/steps/add-children.js";
import { failStep } from "../../db/steps/fail.js";
import { type Holder, heldBy } from "../../db/steps/guards.js";
import { scheduleRetry } from "../../db/steps/schedule-retry.js";
import { startAttempt } from "../../db/steps/start-attempt.js";
import { finishStep } from "../../db/steps/succeed.js";
import { type Transition, transition } from "../../db/transition.js";
import { createTestDatabase } from "../support/database.js";

export const DISPATCHER = { engine: { kind: "embedded" as const }, subscriptions: [] };

export function spec(task: string, { policy = {}, ...rest } = {}): StepSpec {
  return { task, input: {}, policy: { ...DEFAULT_POLICY, ...policy }, ...rest };
}

/** A child whose key is its task's name. */
export const child = (task: string, onFailure?, rest = {}) => ({ key: task, step: spec(task, rest), onFailure });

export const cause = (reason: string, rest = {}) => ({ reason, message: `It was ${reason}.`, ...rest });

/** What a run does, as the bodies of transitions. */
export const finishing = (holder: Holder, outcome?) => (t: Transition) => finishStep(t, heldBy(holder), outcome);
export const failing =
  (holder: Holder, reason = "broken") =>
  (t: Transition) =>
    failStep(t, heldBy(holder), cause(reason), { why: "non_retryable" });

/** A ledger with no library and no engine around it. Steps are named by task: the newest of that task is meant. */
export class TestLedger {
  url: string;
  db: Database;

  sql = async (statement: string, parameters = []) => [...(await this.db.$client.unsafe(statement, parameters))];

  /** Commits a transition, and gives the steps that it claimed a run each. */
  async commit<Result>(itemIds: string | string[], body: (t: Transition) => Promise<Result>): Promise<Result> {
    const { result, news } = await transition(this.db, DISPATCHER, [itemIds].flat(), body);
    await recordRuns(
      this.db,
      news.claims.map((claim) => ({ claim, runId: `run_${randomUUID()}` })),
    );
    if (news.claims.length === CLAIM_SIZE) await this.dispatch();
    return result;
  }

  dispatch = () => this.commit([], lookForReadySteps);

  saveAll(firstSteps: StepSpec[], { bulk = false } = {}): Promise<string[]> {
    const newItems = firstSteps.map((step) => ({ step }));
    return this.commit([], (t) => startItems(t, newItems, { bulk }));
  }

  save = async (step: StepSpec, options = {}) => (await this.saveAll([step], options))[0];

  /** Starts the next attempt of a step, in its own run. */
  async start(which: string | { id: string }): Promise<Holder> {
    const step = typeof which === "string" ? await this.step(which) : await this.stepById(which.id);
    // In a race, its item may have been deleted since it was listed.
    if (!step && typeof which !== "string") return undefined;
    const { id: stepId, itemId, task, runAttempt } = step;
    const runId = step.runId ?? `run_${randomUUID()}`;
    const run = { itemId, stepId, task, runId, runAttempt: (runAttempt ?? 0) + 1 };
    const started = await this.commit(itemId, (t) => startAttempt(t, run));
    return started && { itemId, stepId, runId, attempt: started.attempts };
  }

  finish = (holder: Holder, outcome?) => this.commit(holder.itemId, finishing(holder, outcome));
  fail = (holder: Holder, reason?: string) => this.commit(holder.itemId, failing(holder, reason));
  addChildren = (holder: Holder, children) => this.commit(holder.itemId, (t) => addChildren(t, holder, children));
  retryLater = (holder: Holder, { inNewRun = false, ...rest } = {}) =>
    this.commit(holder.itemId, (t) => scheduleRetry(t, holder, cause("busy", rest), { inNewRun }));

  /** Runs a step that adds these children and is then done with its own work. */
  async fanOut(task: string, children, outcome?): Promise<Holder> {
    const holder = await this.start(task);
    await this.addChildren(holder, children);
    await this.finish(holder, outcome);
    return holder;
  }

  steps = (task?: string) =>
    this.db
      .select()
      .from(steps)
      .where(task ? eq(steps.task, task) : undefined)
      .orderBy(asc(steps.seq));
  step = async (task: string) => (await this.steps(task)).at(-1);
  stepById = async (id: string) => (await this.db.select().from(steps).where(eq(steps.id, id)))[0];
  item = async (id: string) => (await this.db.select().from(items).where(eq(items.id, id)))[0];
  /** The state of the newest step of each task. */
  states = async () => Object.fromEntries((await this.steps()).map(({ task, state }) => [task, state]));
  events = async (itemId: string, type?: string) =>
    (await readEvents(this.db, itemId, {})).filter((event) => !type || event.type === type);
  cancelledRuns = async () => (await this.sql("select run_id from intake.cancellations")).map((row) => row.run_id);

  async clear() {
    await this.sql(`
      delete from intake.items; delete from intake.cancellations; delete from intake.holds;
      delete from intake.settings; delete from intake.deliveries; delete from intake.observers`);
  }
}

/** One migrated database for the file, emptied before each test unless `keepRows` is set. */
export function useLedger({ keepRows = false } = {}): TestLedger {
  const ledger = new TestLedger();
  let drop: () => Promise<void>;
  beforeAll(async () => {
    ({ url: ledger.url, drop } = await createTestDatabase());
    ledger.db = openDatabase(ledger.url, 12);
    await runMigrations(ledger.db);
    await ledger.dispatch();
  });
  if (!keepRows) beforeEach(() => ledger.clear());
  afterAll(async () => {
    await ledger.db?.$client.end({ timeout: 1 });
    await drop?.();
  });
  return ledger;
}
