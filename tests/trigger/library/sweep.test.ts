import { sql } from "drizzle-orm";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { startAttempt } from "../../../db/ledger/functions/start-attempt.js";
import {
  cancelItem,
  connect,
  disconnect,
  dispatch,
  getHealth,
  itemFailureHooks,
  LedgerMismatchError,
  migrate,
  startItem,
  startItems,
  sweep,
} from "../../../trigger/index.js";
import { commit } from "../../../trigger/library/commit.js";
import { setEngine } from "../../../trigger/library/connection.js";
import { NOTE_KEY } from "../../../trigger/library/engine/run-reports.js";
import { checkRunningSteps, sweepForServer } from "../../../trigger/library/engine/sweep.js";
import { latch } from "../../support/site.js";
import { once, work } from "./project/steps.js";
import { json } from "./rig/engine-proxy.js";
import { history, lapseWaits, peek, prepareRig, query } from "./rig/rig.js";
import { internal, startTriggerDev } from "./rig/trigger-dev.js";

const { databaseUrl, step, logText } = await prepareRig();
const engine = await startTriggerDev();
connect({ databaseUrl, engine, poolSize: 6 });
await migrate();
afterAll(() => disconnect().then(engine.close));

const refillBudget = () => query(sql`update intake.ledger set lookups_spent_to = now() - interval '1 day'`);
const age = async (by) => {
  await query(
    sql`update intake.dispatches set created_at = now() - ${by}::interval, ready_at = now() - ${by}::interval`,
  );
  await query(sql`update intake.steps set started_at = started_at - ${by}::interval`);
};

beforeEach(async () => {
  Object.assign(engine, {
    lookups: [],
    cancelled: [],
    lookupFault: undefined,
    cancelFault: undefined,
    triggerFault: undefined,
  });
  await refillBudget();
});

/** An item in its first attempt, of whose run the engine says `report`, or nothing. */
async function running(report, task = work) {
  const itemId = await startItem({ step: step(undefined, { task }) });
  const [{ id: stepId, runId }] = (await peek(itemId)).steps;
  await commit(startAttempt, { itemId, stepId, runId, task: task.id, runAttempt: 1 });
  if (report) Object.assign(engine.runs.get(runId), report);
  else engine.runs.delete(runId);
  return { id: itemId, stepId, runId };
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
    ["TIMED_OUT", internal("MAX_DURATION_EXCEEDED"), "failed 1 timed_out run_died"],
    ["CRASHED", internal("TASK_PROCESS_MAYBE_OOM_KILLED"), "failed 1 crashed run_died"],
    ["CRASHED", undefined, "failed 1 crashed run_died"],
    ["CANCELED", { message: "Canceled by user" }, "failed 1 cancelled cancelled"],
    ["FAILED", { name: "PermanentStepError:card_declined", message: "No." }, "failed 1 card_declined non_retryable"],
    ["FAILED", { name: "AbortTaskRunError", message: "Stop." }, "failed 1 unknown non_retryable"],
  ])("%s with %j closes the step", async (status, error, line) => {
    expect((await swept(await running({ status, error }))).news[0]).toBe(line);
  });

  test.each([
    ["FAILED", { name: "PassingStepError:busy", message: "Later." }, "busy", "attempts_exhausted"],
    ["FAILED", { name: "TypeError", message: "x is undefined" }, "unknown", "attempts_exhausted"],
    ["FAILED", internal("TASK_RUN_STALLED_EXECUTING"), "stalled", "run_died"],
    ["CANCELED", internal("TASK_RUN_STALLED_EXECUTING"), "stalled", "run_died"],
    ["CRASHED", internal("TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE"), "crashed", "run_died"],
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
    ["a proxy's 404", () => ({ status: 404, body: "404 page not found", headers: { "content-type": "text/plain" } })],
    ["a proxy's 404 in JSON", () => json(404, { error: "Not Found", message: "no route" })],
    ["a 500", () => json(500, { error: "Internal" })],
    ["a 401", () => json(401, { error: "Invalid API key" })],
    ["a 429", () => json(429, { error: "Rate limit" })],
    ["a status from the future", ({ body }) => json(200, { ...JSON.parse(body), status: "HIBERNATING" })],
  ])("%s proves nothing, however old the attempt is", async (_, fault) => {
    const item = await running({ status: "EXECUTING" });
    engine.lookupFault = fault;
    await age("1 year");
    expect((await swept(item)).news).toEqual([]);
    expect((await getHealth()).reachable).toBe(false);
  });

  test.each([
    ["a proxy's", { message: "no route" }, 2],
    ["the engine's own", { error: "Resource not found" }, 1],
  ])("after %s 404 to a cancel, the engine is asked again only if that was no answer", async (_, body, times) => {
    const item = await running({ status: "EXECUTING" });
    engine.cancelFault = () => json(404, body);
    await cancelItem(item.id);
    engine.cancelFault = undefined;
    await lapseWaits();
    await dispatch();
    expect(engine.cancelled).toEqual(Array(times).fill(item.runId));
  });

  test("the end of a dev session gives the attempt back, as often as it happens", async () => {
    const ended = { status: "CANCELED", error: { message: "Dev session ended (CLI exited)" } };
    const item = await running(ended);
    for (let stops = 0; stops < 5; stops++) Object.assign(engine.runs.get((await swept(item)).steps[0].runId), ended);
    expect(await swept(item)).toMatchObject({
      news: ["warning 1 interrupted"],
      steps: [{ state: "queued", attempts: 0 }],
    });
  });

  test.each([
    ["CANCELED", internal("TASK_RUN_STALLED_EXECUTING")],
    ["SYSTEM_FAILURE", internal("COULD_NOT_FIND_EXECUTOR")],
    ["CRASHED", internal("TASK_PROCESS_MAYBE_OOM_KILLED")],
  ])("%s with %j between two attempts is no crash, and costs none", async (status, error) => {
    const item = await running({ status, error });
    await query(sql`update intake.steps set state = 'retry_wait', next_run_at = now()`);
    expect(await swept(item)).toMatchObject({
      status: "processing",
      news: ["warning not_started"],
      steps: [{ attempts: 1 }],
    });
  });

  test("runs that cannot take their step are reported with their cause, and at last fail it", async () => {
    const id = await startItem({ step: step() });
    const error = { name: "Error", message: "Intake has no database: set DATABASE_URL." };
    for (let runs = 0; runs < 4; runs++) {
      Object.assign(engine.runs.get((await peek(id)).steps[0].runId), { status: "FAILED", error });
      await sweep();
      expect((await getHealth()).startProblem).toBe(error.message);
    }
    expect(await peek(id)).toMatchObject({ failureReason: "not_started", steps: [{ attempts: 0, error }] });
    expect(logText()).toContain(error.message);

    await running({ status: "EXECUTING" });
    expect((await getHealth()).startProblem).toBeNull();
  });
});

describe("a run that succeeded and left its step open", () => {
  const noteOf = ({ stepId }, rest) => ({ [NOTE_KEY]: JSON.stringify({ stepId, attempt: 1, ...rest }) });

  test("closes it if the attempt has left word that it could not", async () => {
    const item = await running({ status: "COMPLETED" });
    engine.runs.get(item.runId).metadata = noteOf(item, { outcome: { result: 7 } });
    expect(await swept(item)).toMatchObject({ status: "completed", steps: [{ result: 7 }] });
  });

  test.each([
    ["was running", "running", {}],
    ["was running another attempt", "running", { attempt: 2 }],
    ["had not begun", "queued", { attempt: 0 }],
  ])("does not if the database was rolled back to when the step %s", async (_, state, other) => {
    const item = await running({ status: "COMPLETED" });
    if ("attempt" in other) engine.runs.get(item.runId).metadata = noteOf(item, other);
    if (state === "queued") await query(sql`update intake.steps set state = 'queued', attempts = 0`);
    expect(await swept(item)).toMatchObject({ status: "processing", steps: [{ state: "queued", attempts: 0 }] });
  });

  test("is not repeated after a rollback if that is not safe, although the ledger had not seen it begin", async () => {
    const id = await startItem({ step: step(undefined, { task: once }) });
    engine.runs.get((await peek(id)).steps[0].runId).status = "COMPLETED";
    expect(await swept({ id })).toMatchObject({ failureReason: "outcome_lost", steps: [{ attempts: 0 }] });
  });

  test.each([
    ["is safe to repeat", { maxAttempts: 3 }, { status: "processing" }],
    ["is not", { maxAttempts: 1 }, { failureMessage: expect.not.stringContaining("spread") }],
    ["has no hooks to say so", {}, { failureMessage: expect.stringContaining("spread itemFailureHooks?") }],
  ])("of a queued plain task that %s, goes by what the run has noted", async (_, noted, expected) => {
    const { itemId: id, id: runId } = await itemFailureHooks.trigger("plain", { itemId: "order" });
    const run = engine.runs.get(runId);
    Object.assign(run, {
      status: "COMPLETED",
      metadata: { intakeStep: { ...run.options.metadata.intakeStep, ...noted } },
    });
    expect(await swept({ id })).toMatchObject(expected);
  });
});

describe("a trigger that the engine refuses", () => {
  test.each([
    [400, "Invalid request body"],
    [413, "Metadata exceeds maximum size"],
    [422, "The region mars does not exist."],
  ])("with %i fails its step with the engine's words, and is no outage", async (status, error) => {
    engine.triggerFault = ({ region }) => region && json(status, { error });
    const id = await startItem({ step: step(undefined, { region: "mars" }) });
    expect(await peek(id)).toMatchObject({
      failureReason: "not_started",
      failureMessage: expect.stringContaining(error),
    });
    await sweep();
    expect((await getHealth()).reachable).toBe(true);
  });

  test.each([
    "You can't trigger a task because you have run out of credits.",
    "Cannot trigger work as the queue size limit for this environment has been reached. The maximum size is 500",
  ])("with 422 for the account's sake waits: %s", async (error) => {
    engine.triggerFault = () => json(422, { error });
    expect(history(await peek(await startItem({ step: step() })))).toEqual(["enqueued", "warning dispatch_failed"]);
  });

  test("once, with 503, is repeated before the call returns", async () => {
    const refusals = [json(503, { error: "Unavailable" })];
    engine.triggerFault = ({ tags }) => tags && refusals.pop();
    expect(await peek(await startItem({ step: step() }))).toMatchObject({
      steps: [{ state: "queued" }],
      events: [{ type: "enqueued" }],
    });
    expect(refusals).toEqual([]);
  });
});

test("an engine's answers are acted on however late they come", async () => {
  const dead = await running({ status: "CRASHED" });
  const slow = latch();
  engine.lookupFault = (answer) => slow.released.then(() => answer);
  engine.triggerFault = ({ tags }) => tags && slow.released.then(() => undefined);
  const [id] = await Promise.all([startItem({ step: step() }), sweep()]);
  expect((await getHealth()).reachable).toBe(false);

  slow.release();
  await expect.poll(async () => (await peek(dead.id)).status).toBe("failed");
  await expect.poll(async () => (await peek(id)).steps[0].state).toBe("queued");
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
    expect(new Set(engine.lookups).size).toBe(110);
  });

  test("a server looks at running steps at once, and spends one batch a sweep on runs that only wait", async () => {
    await startMany(100);
    const dead = await running({ status: "CRASHED" });
    await query(
      sql`update intake.dispatches set due_at = case when run_attempt is null then now() else due_at - interval '3 s' end`,
    );
    await sweepForServer();
    await checkRunningSteps();
    expect(engine.lookups).toHaveLength(21);
    expect((await peek(dead.id)).status).toBe("failed");
  });

  test("a user's new step gets a head start over those that have waited", async () => {
    const arrivalOf = async (id) => {
      const [{ id: stepId, runId }] = (await peek(id)).steps;
      const [{ at }] = await query(
        sql`select extract(epoch from created_at) as at from intake.dispatches where step_id = ${stepId}`,
      );
      return at - engine.runs.get(runId).options.priority;
    };
    const early = await startItem({ step: step() });
    await age("9 seconds");
    expect(await arrivalOf(await startItem({ step: step() }))).toBeLessThan(await arrivalOf(early));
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

  test("one from another environment refuses, and asks nothing", async () => {
    await running(undefined);
    setEngine({ url: engine.url, secretKey: "tr_dev_laptop" });
    try {
      await expect(sweep()).rejects.toThrow(LedgerMismatchError);
      // So does a copy of the database, as a preview branch has. It would otherwise take work that nothing runs.
      await expect(startItem({ step: step() })).rejects.toThrow(/switch-engine/);
      expect(await getHealth()).toMatchObject({ reachable: false, problem: expect.stringContaining("switch-engine") });
    } finally {
      setEngine(engine);
    }
    expect(engine.lookups).toEqual([]);
  });
});
