// The one file whose runner really waits.
import { TriggerClient } from "@trigger.dev/sdk";
import { sql } from "drizzle-orm";
import { afterAll, expect, test } from "vitest";
import {
  cancelItem,
  connect,
  disconnect,
  dispatch,
  migrate,
  setSettings,
  startItem,
  sweep,
} from "../../../trigger/index.js";
import { setEngine } from "../../../trigger/library/connection.js";
import { takeBackSteps } from "../../../trigger/library/engine/sweep.js";
import { startRunner } from "../../../trigger/runner/runner.js";
import { once } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { configFile, history, peek, prepareRig, query } from "./rig/rig.js";

const { databaseUrl, env, step } = await prepareRig();
const runner = await startRunner({
  configFile,
  workers: 2,
  env: { ...env, DATABASE_URL: databaseUrl },
  skipSchedules: true,
});
const client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
connect({ databaseUrl, engine: runner });
await migrate();
afterAll(() => runner.stop().then(disconnect));

async function until(id, state) {
  await expect.poll(async () => (await peek(id)).steps[0].state).toBe(state);
  return peek(id);
}

async function restartRunner(options) {
  setEngine(null);
  await takeBackSteps(options);
  setEngine(runner);
  await dispatch();
}

const waitingAnHour = async () =>
  until(await startItem({ step: step((run) => run.fail("busy", { waitMs: 3_600_000 })) }), "retry_wait");

test("the engine waits as each disposition says, and not as the task's own retry would", async () => {
  // The task's own delays, 1 s and 2 s, are shorter than these.
  await setSettings("all", { backoff: "fixed", backoffMs: 1500 });
  const script = (run) => run.attempt < 3 && run.fail("busy", { waitMs: run.attempt === 2 ? 2800 : undefined });
  const { events } = await until(await startItem({ step: step(script) }), "succeeded");

  const retries = events.filter(({ type }) => type === "retry_scheduled");
  expect(retries.map(({ disposition }) => disposition.type)).toEqual(["retry_scheduled", "retry_scheduled_at"]);
  for (const { attempt, disposition } of retries) {
    const next = events.find((event) => event.type === "started" && event.attempt === attempt + 1);
    expect(Date.parse(next.at)).toBeGreaterThanOrEqual(Date.parse(disposition.nextRunAt));
  }
});

test("a step that waits for its retry shows when, and the sweep leaves it alone", async () => {
  const item = await waitingAnHour();
  expect(item.status).toBe("processing");
  expect(item.steps[0].nextRunAt.toISOString()).toBe(item.events.at(-1).disposition.nextRunAt);
  expect(await sweep()).toEqual({ checked: 1, changed: 0 });
});

test("a run cancelled on the engine between attempts fails the item as cancelled", async () => {
  const { id, steps } = await waitingAnHour();
  await client.runs.cancel(steps[0].runId);
  await sweep();
  const item = await peek(id);
  expect(item).toMatchObject({ status: "failed", failureReason: "cancelled" });
  expect(history(item).slice(2)).toEqual([
    "retry_scheduled 1 busy",
    "failed 1 cancelled cancelled",
    "item_failed cancelled",
  ]);
});

test("cancelling the item between attempts cancels its run", async () => {
  const { id, steps } = await waitingAnHour();
  await cancelItem(id);
  expect((await client.runs.retrieve(steps[0].runId)).status).toBe("CANCELED");
});

test("a run that replaces a lost one waits out the rest of the delay", async () => {
  const { id, steps } = await waitingAnHour();
  await query(sql`update intake.steps set run_id = 'run_forgotten'`);
  await sweep();
  const run = await client.runs.retrieve((await until(id, "retry_wait")).steps[0].runId);
  expect(run.status).toBe("DELAYED");
  expect(run.delayedUntil.getTime()).toBeGreaterThanOrEqual(steps[0].nextRunAt.getTime());
});

test.each([
  [
    "a clean stop gives the attempt back",
    { cleanShutdown: true },
    ["warning 1 interrupted", "started 1", "succeeded 1"],
  ],
  ["a killed runner spends it", { cleanShutdown: false }, ["warning 1 crashed", "started 2", "succeeded 2"]],
])("when a running step is taken back, %s", async (_, shutdown, lines) => {
  const first = gate();
  const id = await startItem({ step: step((run) => first.arrivals.length === 0 && first.wait(run)) });
  await first.reached;
  await restartRunner(shutdown);
  expect(history(await until(id, "succeeded"))).toEqual(["enqueued", "started 1", ...lines, "item_completed"]);
  first.open();
});

test("a step that is not safe to repeat is not given back, even by a clean stop", async () => {
  const running = gate();
  const id = await startItem({ step: step(running.wait, { task: once }) });
  await running.reached;
  await restartRunner({ cleanShutdown: true });
  expect(await peek(id)).toMatchObject({
    status: "failed",
    failureMessage: expect.stringContaining("not safe to repeat"),
  });
  running.open();
});

test("the reaper is scheduled hourly, which every plan accepts, and one at a time", () => {
  expect(runner.tasks.find(({ id }) => id === "reap-stuck-items")).toMatchObject({
    schedule: { cron: "0 * * * *" },
    concurrency: { inline: { total: 1 } },
  });
});
