import { sql } from "drizzle-orm";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { startAttempt } from "../../../db/steps/start-attempt.js";
import {
  cancelItem,
  connect,
  disconnect,
  getHealth,
  LedgerMismatchError,
  migrate,
  startItem,
  startItems,
  sweep,
} from "../../../trigger/index.js";
import { setEngine } from "../../../trigger/lifecycle/connection.js";
import { transact } from "../../../trigger/lifecycle/transact.js";
import { once, work } from "./project/steps.js";
import { json } from "./rig/engine-proxy.js";
import { history, peek, prepareRig, query } from "./rig/rig.js";
import { internal, startTriggerDev } from "./rig/trigger-dev.js";

const { databaseUrl, step, logText } = await prepareRig();
const engine = await startTriggerDev();
connect({ databaseUrl, engine, poolSize: 6 });
await migrate();
afterAll(() => disconnect().then(engine.close));

const refillBudget = () => query(sql`update intake.ledger set lookups_spent_to = now() - interval '1 day'`);
const age = (by) =>
  query(
    sql`update intake.steps set dispatched_at = now() - ${by}::interval, started_at = started_at - ${by}::interval`,
  );

beforeEach(async () => {
  Object.assign(engine, { lookups: [], cancelled: [], lookupFault: undefined });
  await refillBudget();
});

/** An item in its first attempt, of whose run the engine says `report`, or nothing. */
async function running(report, task = work) {
  const itemId = await startItem({ step: step(undefined, { task }) });
  const [{ id: stepId, runId }] = (await peek(itemId)).steps;
  await transact([itemId], (t) => startAttempt(t, { itemId, stepId, runId, task: task.id, runAttempt: 1 }));
  if (report) Object.assign(engine.runs.get(runId), report);
  else engine.runs.delete(runId);
  return { id: itemId, runId };
}

async function swept({ id }) {
  await sweep();
  const item = await peek(id);
  return { ...item, news: history(item).slice(2) };
}

describe("what the engine says of a run", () => {
  test.each(["DELAYED", "QUEUED", "DEQUEUED", "EXECUTING", "WAITING"])("%s is alive, however old", async (status) => {
    const item = await running({ status });
    await age("1 year");
    expect(await swept(item)).toMatchObject({ status: "processing", news: [] });
    expect(engine.lookups).toEqual([item.runId]);
  });

  test("PENDING_VERSION is shown once, until the task is deployed", async () => {
    const item = await running({ status: "PENDING_VERSION" });
    await sweep();
    expect(await swept(item)).toMatchObject({ status: "processing", news: ["warning not_deployed"] });
    expect((await getHealth()).awaitingDeploy).toEqual(["work"]);
    engine.runs.get(item.runId).status = "QUEUED";
    await sweep();
    expect((await getHealth()).awaitingDeploy).toEqual([]);
  });

  test.each([
    ["COMPLETED", undefined, "succeeded 1"],
    ["TIMED_OUT", internal("MAX_DURATION_EXCEEDED"), "failed 1 timed_out run_died"],
    ["CRASHED", internal("TASK_PROCESS_MAYBE_OOM_KILLED"), "failed 1 crashed run_died"],
    ["CRASHED", undefined, "failed 1 crashed run_died"],
    ["CANCELED", { message: "Canceled by user" }, "failed 1 cancelled cancelled"],
    ["CANCELED", internal("TASK_RUN_STALLED_EXECUTING"), "failed 1 stalled run_died"],
    ["FAILED", { name: "PermanentStepError:card_declined", message: "No." }, "failed 1 card_declined non_retryable"],
    ["FAILED", { name: "AbortTaskRunError", message: "Stop." }, "failed 1 unknown non_retryable"],
  ])("%s with %j closes the step", async (status, error, line) => {
    expect((await swept(await running({ status, error }))).news[0]).toBe(line);
  });

  test.each([
    ["FAILED", { name: "PassingStepError:busy", message: "Later." }, "busy", "attempts_exhausted"],
    ["FAILED", { name: "TypeError", message: "x is undefined" }, "unknown", "attempts_exhausted"],
    ["FAILED", internal("TASK_RUN_STALLED_EXECUTING"), "stalled", "run_died"],
    ["SYSTEM_FAILURE", internal("TASK_PROCESS_SIGTERM"), "crashed", "run_died"],
  ])("%s with %j gets a new run only if attempts are left", async (status, error, reason, why) => {
    const [spare, last] = [await running({ status, error }), await running({ status, error }, once)];
    const again = await swept(spare);
    expect(again).toMatchObject({ news: [`warning 1 ${reason}`], steps: [{ state: "queued" }] });
    const [oldRun, newRun] = [spare.runId, again.steps[0].runId].map((id) => engine.runs.get(id).options);
    expect(newRun.maxAttempts).toBe(2);
    expect(newRun.idempotencyKey).not.toBe(oldRun.idempotencyKey);
    expect((await swept(last)).news).toEqual([`failed 1 ${reason} ${why}`, `item_failed ${reason}`]);
  });

  test("no such run is believed only after a grace period, and costs one request", async () => {
    const item = await running(undefined);
    expect((await swept(item)).news).toEqual([]);
    await age("2 minutes");
    expect(await swept(item)).toMatchObject({ news: ["warning 1 crashed"], steps: [{ state: "queued" }] });
    expect(engine.lookups).toEqual([item.runId, item.runId]);
  });

  test.each([
    ["a broken connection", () => undefined],
    ["a 500", () => json(500, { error: "Internal" })],
    ["a 401", () => json(401, { error: "Invalid API key" })],
    ["a 429", () => json(429, { error: "Rate limit" })],
    ["a status from the future", ({ body }) => json(200, { ...JSON.parse(body), status: "HIBERNATING" })],
  ])("%s proves nothing until the attempt is 4 hours old", async (_, fault) => {
    const item = await running({ status: "EXECUTING" });
    engine.lookupFault = fault;
    await age("239 minutes");
    expect((await swept(item)).news).toEqual([]);
    expect((await getHealth()).reachable).toBe(false);

    await age("2 minutes");
    expect((await swept(item)).news).toEqual(["failed 1 stalled run_died", "item_failed stalled"]);
    expect(engine.cancelled).toEqual([item.runId]);
  });
});

describe("sweeps", () => {
  const startMany = (length) => startItems(Array.from({ length }, () => ({ step: step() })));

  test("two at once that both find a run dead report it once", async () => {
    const item = await running({ status: "CRASHED" });
    engine.lookupFault = (answer) =>
      expect
        .poll(() => engine.lookups.length)
        .toBeGreaterThan(1)
        .then(() => answer);
    const first = sweep();
    await expect.poll(() => engine.lookups).toHaveLength(1);
    const reports = await Promise.all([first, sweep()]);
    expect(reports.map(({ checked }) => checked)).toEqual([1, 1]);
    expect(reports.map(({ changed }) => changed).sort()).toEqual([0, 1]);
    expect((await swept(item)).news).toEqual(["failed 1 crashed run_died", "item_failed crashed"]);
  });

  test("one whose answer is stale by the time it comes changes nothing", async () => {
    const item = await running({ status: "COMPLETED" });
    engine.lookupFault = (answer) => cancelItem(item.id).then(() => answer);
    expect((await swept(item)).news).toEqual(["failed 1 cancelled cancelled", "item_failed cancelled"]);
  });

  test("one bad row does not stop one", async () => {
    const [bad, good] = [await running({ status: "TIMED_OUT" }), await running({ status: "TIMED_OUT" })];
    await query(sql`update intake.steps set policy = 'null' where item_id = ${bad.id}`);
    expect((await swept(good)).failureReason).toBe("timed_out");
    expect(logText()).toContain("could not settle a step");
  });

  test("any number share a budget of 60 look-ups and then 4 a second, so at most 300 a minute", async () => {
    await startMany(200);
    await refillBudget();
    const began = Date.now();
    await Promise.all([0, 1, 2, 3].map(async () => sweep().then(() => sweep())));
    expect(engine.lookups.length).toBeGreaterThanOrEqual(60);
    expect(engine.lookups.length).toBeLessThanOrEqual(60 + (Date.now() - began) / 250);
  });

  test("each takes the runs that were checked longest ago", async () => {
    await startMany(110);
    await sweep();
    await refillBudget();
    await sweep();
    expect(new Set(engine.lookups.slice(0, 110)).size).toBe(110);
  });

  test("one that may wait for the budget reaches every run", async () => {
    await startMany(10);
    await query(sql`update intake.ledger set lookups_spent_to = now()`);
    expect((await sweep({ waitMs: 60_000 })).checked).toBe(10);
  });

  test("one stops asking an engine that answers nothing", async () => {
    await startMany(50);
    engine.lookupFault = () => json(429, { error: "Rate limit" });
    expect(await sweep()).toEqual({ checked: 20, changed: 0 });
  });

  test("one from another environment refuses, and asks nothing", async ({ onTestFinished }) => {
    await running(undefined);
    setEngine({ url: engine.url, secretKey: "tr_dev_laptop" });
    onTestFinished(() => setEngine(engine));
    await expect(sweep()).rejects.toThrow(LedgerMismatchError);
    expect(engine.lookups).toEqual([]);
  });
});
