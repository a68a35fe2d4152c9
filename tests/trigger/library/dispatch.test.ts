import { runs } from "@trigger.dev/sdk";
import { sql } from "drizzle-orm";
import { afterAll, afterEach, describe, expect, test } from "vitest";
import { dispatches } from "../../../db/ledger/schema/waiting.js";
import {
  cancelItem,
  claimFailedRetry,
  database,
  deleteItem,
  dispatch,
  getHealth,
  getItem,
  restartItem,
  startItem,
  startItems,
} from "../../../trigger/index.js";
import { setEngine } from "../../../trigger/library/connection.js";
import { gate } from "./rig/director.js";
import { json, startEngineProxy } from "./rig/engine-proxy.js";
import { history, lapseWaits, notesOf, peek, startRig } from "./rig/rig.js";

const { kit, step } = await startRig();
const proxy = await startEngineProxy(process.env.TRIGGER_API_URL);
setEngine({ url: proxy.url, secretKey: process.env.TRIGGER_SECRET_KEY });
afterEach(() => void Object.assign(proxy, { fault: undefined, calls: [] }));
afterAll(() => proxy.close());

const RAN_ONCE = ["started 1", "succeeded 1", "item_completed"];
const keysSent = () =>
  proxy.calls.filter(({ url }) => url.endsWith("/trigger")).map(({ body }) => JSON.parse(body).options.idempotencyKey);
const untilStatus = (id, status) => expect.poll(async () => (await getItem(id)).status).toBe(status);

async function recover(id) {
  proxy.fault = undefined;
  await lapseWaits();
  await kit.sweep();
  return kit.settle(id);
}

describe("an engine that does not take a step", () => {
  test.each([
    // The first offer is repeated for some seconds, as the SDK would repeat it.
    ["is down", () => undefined, 7],
    ["refuses the key", () => json(401, { error: "Invalid API key" }), 3],
  ])("because it %s, leaves it pending with one warning, however often it is asked", async (_, fault, calls) => {
    proxy.fault = fault;
    const id = await startItem({ step: step() });
    await lapseWaits();
    await dispatch();
    expect(await peek(id)).toMatchObject({
      status: "processing",
      steps: [{ state: "pending", attempts: 0 }],
    });
    expect((await getHealth()).reachable).toBe(false);

    expect(history(await recover(id))).toEqual(["enqueued", "warning dispatch_failed", ...RAN_ONCE]);
    expect(keysSent()).toEqual(new Array(calls).fill(keysSent()[0]));
    expect((await getHealth()).reachable).toBe(true);
  });

  test("because of its rate limit, is left alone until the limit resets", async () => {
    const reset = Date.now() + 50_000;
    proxy.fault = () => json(429, { error: "Rate limit" }, { "x-ratelimit-reset": String(reset) });
    const id = await startItem({ step: step() });
    await dispatch();
    expect(proxy.calls).toHaveLength(1);
    const [{ dueAt }] = await database().select().from(dispatches);
    expect(dueAt.getTime()).toBeGreaterThanOrEqual(reset);
    expect((await recover(id)).status).toBe("completed");
  });

  test("is not offered all the others too", async () => {
    proxy.fault = () => json(401, { error: "Invalid API key" });
    await startItems(Array.from({ length: 60 }, () => ({ step: step() })));
    expect(proxy.calls).toHaveLength(25);
  });

  test("in time, gets the same key again, so that its late run is the only one", async () => {
    const late = {};
    proxy.fault = (pass) => new Promise(() => Object.assign(late, { pass }));
    const id = await startItem({ step: step() });
    await expect.poll(async () => history(await peek(id))).toEqual(["enqueued", "warning dispatch_failed"]);

    const item = await recover(id);
    expect(history(item).slice(2)).toEqual(RAN_ONCE);
    expect(JSON.parse((await late.pass()).body)).toEqual({ id: item.steps[0].runId, isCached: true });
  });
});

describe("a trigger call that succeeds", () => {
  test("but whose reply is lost, runs the step once", async () => {
    proxy.fault = (pass) => pass().then(() => undefined);
    const item = await recover(await startItem({ step: step() }));
    expect(history(item).filter((line) => line !== "warning dispatch_failed")).toEqual(["enqueued", ...RAN_ONCE]);
  });

  test("but is answered only after its run has finished, does not reopen the step", async () => {
    proxy.fault = (pass) => pass().then((reply) => untilStatus("early", "completed").then(() => reply));
    await startItem({ id: "early", step: step() });
    const item = await kit.settle("early");
    expect(history(item)).toEqual(["enqueued", ...RAN_ONCE]);
    expect(item.steps).toMatchObject([{ state: "succeeded", runId: item.events[1].runId }]);
  });

  test("but is answered only after its run has begun, leaves the step running", async () => {
    const running = gate();
    proxy.fault = (pass) => pass().then((reply) => running.reached.then(() => reply));
    const id = await startItem({ step: step(running.wait) });
    const { runId } = await running.reached;
    expect((await peek(id)).steps).toMatchObject([{ state: "running", runId }]);
    running.open();
    expect(history(await kit.settle(id))).toEqual(["enqueued", ...RAN_ONCE]);
  });

  test("after the item was cancelled, starts a run that does nothing", async () => {
    proxy.fault = (pass) => cancelItem("regretted").then(pass);
    await startItem({ id: "regretted", step: step() });
    expect(history(await kit.settle("regretted"))).toEqual([
      "enqueued",
      "failed cancelled cancelled",
      "item_failed cancelled",
    ]);
  });
});

test("a worker that dies between its commit and the dispatch loses nothing, and repeats nothing", async () => {
  const before = await kit.run(step((run) => run.dieOnNextRequest().then(() => run.finish({ next: step() }))));
  expect(before).toMatchObject({ status: "processing", steps: [{ state: "succeeded" }, { state: "pending" }] });
  expect((await runs.retrieve(before.steps[0].runId)).status).toBe("CRASHED");
  expect(history(await recover(before.id))).toEqual(["enqueued", "started 1", "succeeded 1", "enqueued", ...RAN_ONCE]);
});

test("cancelling a finished step's run does not reach its successor's", async () => {
  const successor = gate();
  const script = async (run) => {
    await run.finish({ next: step(successor.wait) });
    await runs.cancel(run.run.id);
    successor.open();
  };
  expect((await kit.run(step(script))).status).toBe("completed");
});

describe("a run that outlives its cancel", () => {
  /** Runs `late` in an attempt that `action` has superseded, and whose signal has not aborted. */
  async function superseded(action, late) {
    proxy.fault = (pass, { url }) => (url.endsWith("/cancel") ? undefined : pass());
    const [old, fresh] = [gate(), gate()];
    const id = await startItem({
      step: step((run) => (old.arrivals.length === 0 ? old.wait(run).then(() => late(run)) : fresh.wait(run))),
    });
    const { runId } = await old.reached;
    await action(id, fresh);
    const before = await peek(id);
    old.open();
    await expect.poll(async () => (await runs.retrieve(runId)).isCompleted).toBe(true);
    expect(await peek(id)).toEqual(before);
    expect(await notesOf(id)).toEqual([]);
    fresh.open();
  }

  // Or the new run's worker, which does not go through the proxy, might be the first to claim the old run's cancel.
  const postponeCancels = (tx) => tx.execute(sql`update intake.cancellations set due_at = now() + interval '1 minute'`);

  const cancelAndRetry = (id, fresh) =>
    cancelItem(id)
      .then(() => claimFailedRetry(id))
      .then(() => fresh.reached);

  test.each([
    ["cancel", (id) => cancelItem(id)],
    ["cancel and Retry", cancelAndRetry],
    ["a restart", (id, fresh) => restartItem(id, { write: postponeCancels }).then(() => fresh.reached)],
    ["deletion", (id) => deleteItem(id)],
  ])("is refused every write after %s", async (_, action) => {
    const answers = [];
    await superseded(action, async (run) => {
      answers.push(await run.write("late"), await run.addChildren([{ key: "late", step: step() }]));
      answers.push(await run.finish({ note: "late", next: step(), background: [step()] }));
    });
    expect(answers).toEqual([false, false, false]);
  });

  test.each([
    ["returning", () => {}],
    ["a passing error", (run) => run.fail("busy")],
    ["a permanent error", (run) => run.fail("gone", { permanent: true })],
  ])("changes nothing by %s while its replacement runs", (_, late) => superseded(cancelAndRetry, late));

  test("is cancelled once the engine answers again", async () => {
    const running = gate();
    const id = await startItem({ step: step(running.wait) });
    const { runId } = await running.reached;
    proxy.fault = () => undefined;
    await cancelItem(id);
    expect((await runs.retrieve(runId)).status).toBe("EXECUTING");

    proxy.fault = undefined;
    await lapseWaits();
    await dispatch();
    expect((await runs.retrieve(runId)).status).toBe("CANCELED");
    running.open();
  });
});
