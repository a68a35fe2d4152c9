import { randomUUID } from "node:crypto";
import { asc, eq } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { type Database, openDatabase } from "../../db/connection/connect.js";
import { cancelItem, deleteItems } from "../../db/ledger/functions/cancel-item.js";
import { CLAIM_SIZE, claimWork, recordRuns } from "../../db/ledger/functions/claim-work.js";
import { failStep } from "../../db/ledger/functions/fail-step.js";
import { expediteItem } from "../../db/ledger/functions/fill-window.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { noteSuccess } from "../../db/ledger/functions/holds.js";
import { addChildren } from "../../db/ledger/functions/record-progress.js";
import { requeueSteps, retryItem } from "../../db/ledger/functions/requeue-steps.js";
import { scheduleRetry } from "../../db/ledger/functions/schedule-retry.js";
import { startAttempt } from "../../db/ledger/functions/start-attempt.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { reprocessItems, restartItem } from "../../db/ledger/functions/start-over.js";
import { DEFAULT_POLICY } from "../../db/ledger/policy.js";
import { readEvents } from "../../db/ledger/reads/item.js";
import { items } from "../../db/ledger/schema/items.js";
import { type Step, stepFromJson, steps } from "../../db/ledger/schema/steps.js";
import type { StepSpec } from "../../db/ledger/step-spec.js";
import { call, type Holder, heldBy, unchanged } from "../../db/ledger/transition.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { reviewAttempts } from "../../trigger/library/run/verdict.js";
import { createTestDatabase } from "../support/database.js";

export const CALLER = { subscriptions: [] };
export const ENGINE = { kind: "embedded" as const };
export const HOUR_MS = 3_600_000;

export function spec(task: string, { policy = {}, ...rest } = {}): StepSpec {
  return { task, input: {}, policy: { ...DEFAULT_POLICY, ...policy }, ...rest };
}

/** A child whose key is its task's name. */
export const child = (task: string, onFailure?, rest = {}) => ({ key: task, step: spec(task, rest), onFailure });

export const cause = (reason: string, rest = {}) => ({ reason, message: `It was ${reason}.`, ...rest });

// What runs and users do, as bodies for `ledger.commit`. Each resolves to something true if it took effect.
export const finishing = (holder: Holder, outcome?) => async (t) =>
  (await t(finishStep, { guard: heldBy(holder), ...outcome })) === "finished";
export const failing =
  (holder: Holder, reason = "broken", rest = {}) =>
  (t) =>
    t(failStep, { guard: heldBy(holder), cause: cause(reason), why: "non_retryable", ...rest });
export const adding = (holder: Holder, children) => (t) => t(addChildren, { guard: heldBy(holder), children });
/** A passing failure. With `outage`, it counts against the step's dependency. */
export const stumbling =
  (holder: Holder, { requestedWaitMs = undefined, outage = undefined, ...rest } = {}) =>
  (t) =>
    t(scheduleRetry, {
      guard: heldBy(holder),
      cause: cause("busy", { requestedWaitMs }),
      backoffMs: 1000,
      outage: outage && { patienceMs: HOUR_MS, mayRepeat: true, ...outage },
      ...rest,
    });
/** Resolves to the step, if the attempt began. */
export const starting = (run) => async (t) => {
  let outcome = await t(startAttempt, run);
  if (outcome.is === "to_review") {
    const step = stepFromJson(outcome.step);
    const { silentEnd, stop } = reviewAttempts(step, undefined);
    if (stop) return void (await t(failStep, { guard: unchanged(step), ...stop }));
    outcome = await t(startAttempt, { ...run, reviewed: unchanged(step), silentEnd });
  }
  return outcome.is === "started" ? stepFromJson(outcome.step) : undefined;
};
const acting =
  (transition) =>
  (itemId: string, rest = {}) =>
  async (t) =>
    (await t(transition, { itemId, ...rest })) === "done";
export const cancelling = acting(cancelItem);
export const retrying = acting(retryItem);
export const restarting = acting(restartItem);
export const expediting = acting(expediteItem);
export const reprocessing = (itemId: string, step?) => async (t) =>
  (await t(reprocessItems, { itemIds: [itemId], bulk: false, steps: { [itemId]: step } }))[itemId] === "done";
export const deleting = (itemId: string) => async (t) => (await t(deleteItems, { itemIds: [itemId] })).length > 0;
export const requeuing = (failed: Pick<Step, "id" | "itemId">[]) => async (t) => {
  const args = { itemIds: failed.map(({ itemId }) => itemId), stepIds: failed.map(({ id }) => id) };
  return (await t(requeueSteps, args)).length > 0;
};

const claimsOf = ({ steps }) => steps.map(({ step, delayMs }) => ({ ...stepFromJson(step), delayMs }));

/** A ledger with no library and no engine around it. Steps are named by task: the newest of that task is meant. */
export class TestLedger {
  url: string;
  db: Database;

  sql = async (statement: string, parameters = []) => [...(await this.db.$client.unsafe(statement, parameters))];
  call = async (transition, args) => (await call(this.db, CALLER, transition, args)).result;

  /** Commits what `body` does, and claims work if its transitions ask for that. `t` runs one, and `t.tx` a query. */
  async commitAndClaim(body) {
    const followUps = [];
    const result = await this.db.transaction((tx) => {
      async function t(transition, args) {
        const reply = await call(tx, { ...CALLER, engine: ENGINE }, transition, args);
        followUps.push(...reply.followUps);
        return reply.result;
      }
      return body(Object.assign(t, { tx }));
    });
    for (const { succeeded } of followUps) if (succeeded) await this.call(noteSuccess, { stepId: succeeded });
    const own = followUps.flatMap(({ claimed }) => (claimed ? claimsOf(claimed) : []));
    const others = followUps.some(({ claimWork, succeeded }) => claimWork || succeeded) ? await this.claim() : [];
    return { result, claims: [...own, ...others] };
  }

  /** The same, and gives the claimed steps a run each. */
  async commit(body) {
    const { result, claims } = await this.commitAndClaim(body);
    await this.#run(claims);
    return result;
  }

  claim = async () => claimsOf(await this.call(claimWork, { engine: ENGINE }));
  record = (runs) =>
    this.call(recordRuns, {
      started: runs.map(({ claim: { id, dispatchCount }, runId }) => ({ id, dispatchCount, runId })),
      refused: [],
      cancelled: [],
    });
  dispatch = async () => this.#run(await this.claim());

  async #run(claims) {
    if (claims.length > 0) await this.record(claims.map((claim) => ({ claim, runId: `run_${randomUUID()}` })));
    if (claims.length >= CLAIM_SIZE) await this.dispatch();
  }

  saveAll(firstSteps: StepSpec[], { bulk = false } = {}): Promise<string[]> {
    return this.commit((t) => t(startItems, { items: firstSteps.map((step) => ({ step })), bulk }));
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
    const started = await this.commit(starting(run));
    return started && { itemId, stepId, runId, attempt: started.attempts };
  }

  finish = (holder: Holder, outcome?) => this.commit(finishing(holder, outcome));
  fail = (holder: Holder, reason?: string) => this.commit(failing(holder, reason));
  addChildren = (holder: Holder, children) => this.commit(adding(holder, children));
  retryLater = (holder: Holder, options = {}) => this.commit(stumbling(holder, options));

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
      insert into intake.holds (dependency, until) values ('*', now());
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
