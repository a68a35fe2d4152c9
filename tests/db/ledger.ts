import { randomUUID } from "node:crypto";
import { asc, eq } from "drizzle-orm";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { type Database, openDatabase } from "../../db/connection/connect.js";
import { cancelItem, deleteItems } from "../../db/ledger/functions/cancel-item.js";
import { CLAIM_SIZE, recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { failStep, retryStep } from "../../db/ledger/functions/fail-step.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { expediteItem } from "../../db/ledger/functions/lines.js";
import { recordProgress } from "../../db/ledger/functions/record-progress.js";
import { requeueSteps } from "../../db/ledger/functions/requeue-steps.js";
import { startAttempt } from "../../db/ledger/functions/start-attempt.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { reprocessItems, restartItem } from "../../db/ledger/functions/start-over.js";
import { DEFAULT_POLICY } from "../../db/ledger/policy.js";
import { readEvents } from "../../db/ledger/reads/item.js";
import { items } from "../../db/ledger/schema/items.js";
import { type Step, steps } from "../../db/ledger/schema/steps.js";
import { stepFromJson } from "../../db/ledger/step.js";
import type { StepSpec } from "../../db/ledger/step-spec.js";
import { call, unchanged } from "../../db/ledger/transition.js";
import { runMigrations } from "../../db/migrations/migrate.js";
import { silentEndOf } from "../../trigger/library/engine/run-reports.js";
import { decide } from "../../trigger/library/run/verdict.js";
import { createTestDatabase } from "../support/database.js";
import { clearLedger, stopClock } from "../support/ledger-state.js";

export const CALLER = { subscriptions: [] };
export const ENGINE = { kind: "embedded" as const };
export const HOUR_MS = 3_600_000;

export function spec(task: string, { policy = {}, ...rest } = {}): StepSpec {
  return { task, input: {}, policy: { ...DEFAULT_POLICY, ...policy }, ...rest };
}

/** A child whose key is its task's name. */
export const child = (task: string, onFailure?, rest = {}) => ({ key: task, step: spec(task, rest), onFailure });

export const cause = (reason: string, rest = {}) => ({ reason, message: `It was ${reason}.`, ...rest });

/** One attempt of one run. */
export type Holder = { itemId: string; stepId: string; runId: string; attempt: number };
export const heldBy = ({ itemId, stepId, runId, attempt }: Holder) =>
  ({ step: stepId, item: itemId, state: "running", run: runId, attempts: attempt }) as const;

// What runs and users do, as bodies for `ledger.commit`. Each resolves to something true if it took effect.
export const finishing = (holder: Holder, outcome?) => async (t) =>
  (await t(finishStep, { guard: heldBy(holder), ...outcome })).is === "finished";
export const failing =
  (holder: Holder, reason = "broken", rest = {}) =>
  (t) =>
    t(failStep, { guard: heldBy(holder), cause: cause(reason), why: "non_retryable", ...rest });
export const adding = (holder: Holder, children) => (t) => t(recordProgress, { guard: heldBy(holder), children });
/** A passing failure. Resolves to the wait, or to null. */
export const stumbling =
  (holder: Holder, { requestedWaitMs = undefined, ...rest } = {}) =>
  (t) =>
    t(retryStep, {
      guard: heldBy(holder),
      cause: cause("busy", { requestedWaitMs }),
      backoffMs: 1000,
      inNewRun: false,
      ...rest,
    });
/** What a sweep does about a step as it has read it. */
export const settling =
  (step: Step, news, recoveries = 0) =>
  async (t) => {
    const guard = unchanged(step);
    if (news.is === "nothing_new") return false;
    if (news.is === "succeeded") return (await t(finishStep, { guard, ...news.outcome })).is === "finished";
    const { action, ...verdict } = decide(step, news, { recoveries });
    return action === "fail"
      ? t(failStep, { guard, ...verdict })
      : (await t(retryStep, { guard, ...verdict })) !== null;
  };
export const STOPPED = { is: "interrupted", what: "It was stopped" };
/** Resolves to the step, if the attempt began. */
export const starting = (run) => async (t) => {
  let outcome = await t(startAttempt, run);
  if (outcome.is === "to_review") {
    const step = stepFromJson(outcome.step);
    const silentEnd = step.state === "running" ? silentEndOf(step, undefined) : undefined;
    const ending = silentEnd ? { is: "died", cause: silentEnd } : { is: "due" };
    if (decide(step, ending).action === "fail") return void (await settling(step, ending)(t));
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
export const retrying =
  (itemId: string, { step = undefined, ...rest } = {}) =>
  async (t) =>
    (await t(requeueSteps, { itemIds: [itemId], bulk: false, firstSteps: { [itemId]: step }, ...rest }))[itemId] ===
    "done";
export const restarting = acting(restartItem);
export const expediting = acting(expediteItem);
export const reprocessing = (itemId: string, step?) => async (t) =>
  (await t(reprocessItems, { itemIds: [itemId], bulk: false, firstSteps: { [itemId]: step } }))[itemId] === "done";
export const deleting = (itemId: string) => async (t) => (await t(deleteItems, { itemIds: [itemId] })).length > 0;
export const requeuing = (failed: Pick<Step, "id" | "itemId">[]) => async (t) => {
  const args = { itemIds: failed.map(({ itemId }) => itemId), stepIds: failed.map(({ id }) => id) };
  return Object.values(await t(requeueSteps, { ...args, bulk: true })).includes("done");
};

const claimsOf = ({ offers }) => offers.map(({ step, ...offer }) => ({ ...stepFromJson(step), ...offer }));

/** A ledger with no library and no engine around it. Steps are named by task: the newest of that task is meant. */
export class TestLedger {
  url: string;
  db: Database;

  sql = async (statement: string, parameters = []) => [...(await this.db.$client.unsafe(statement, parameters))];
  call = async (transition, args) => (await call(this.db.$client, CALLER, transition, args)).result;

  /** Commits what `body` does, and claims work if its transitions ask for that. `t` runs one, and `t.tx` a query. */
  async commitAndClaim(body) {
    const followUps = [];
    const result = await this.db.transaction((tx) => {
      async function t(transition, args) {
        const reply = await call(tx, { ...CALLER, engine: ENGINE, claims: "own", within: "intake" }, transition, args);
        followUps.push(reply.work);
        return reply.result;
      }
      return body(Object.assign(t, { tx }));
    });
    const own = followUps.flatMap(claimsOf);
    const others = followUps.some(({ hasMore }) => hasMore) ? await this.claim() : [];
    return { result, claims: [...own, ...others] };
  }

  /** The same, and gives the claimed steps a run each. */
  async commit(body) {
    const { result, claims } = await this.commitAndClaim(body);
    await this.#run(claims);
    return result;
  }

  claim = async () =>
    claimsOf((await call(this.db.$client, { ...CALLER, engine: ENGINE, claims: "all" }, recordAnswers, {})).work);
  record = (runs) =>
    this.call(recordAnswers, {
      answers: runs.map(({ claim: { id, dispatchId }, runId }) => ({ stepId: id, dispatchId, runId })),
    });
  /** Moves a clock that is otherwise stopped. */
  pass: (ms: number) => Promise<void>;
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
    const { id: stepId, itemId, task } = step;
    const [dispatch] = await this.sql("select id, run_attempt from intake.dispatches where step_id = $1", [stepId]);
    const runId = step.runId ?? `run_${randomUUID()}`;
    const run = { itemId, stepId, task, runId, dispatchId: dispatch?.id, runAttempt: (dispatch?.run_attempt ?? 0) + 1 };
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

  clear = () => clearLedger(this.db);
}

/** One migrated database for the file, emptied before each test unless `keepRows` is set. */
export function useLedger({ keepRows = false, stopsClock = false } = {}): TestLedger {
  const ledger = new TestLedger();
  let drop: () => Promise<void>;
  beforeAll(async () => {
    ({ url: ledger.url, drop } = await createTestDatabase());
    ledger.db = openDatabase(ledger.url, 12);
    await runMigrations(ledger.db);
    if (stopsClock) ledger.pass = (await stopClock(ledger.db)).pass;
    await ledger.dispatch();
  });
  if (!keepRows) beforeEach(() => ledger.clear());
  afterAll(async () => {
    await ledger.db?.$client.end({ timeout: 1 });
    await drop?.();
  });
  return ledger;
}
