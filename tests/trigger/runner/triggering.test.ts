import { NotFoundError } from "@trigger.dev/sdk";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startProbeRunner } from "./probe-runner.js";

const probe = await startProbeRunner({ workers: 1 });
afterAll(() => probe.stop());

const ONCE = { retry: { maxAttempts: 1 } };

/** Keeps the only worker busy until the returned function is called. */
async function occupyWorker() {
  const gate = crypto.randomUUID();
  await probe.reached(await probe.trigger({ act: "gate", gate }));
  return () => probe.open(gate);
}

test("the task list has the config's defaults", () => {
  expect(probe.runner.tasks.find(({ id }) => id === "large")).toMatchObject({
    maxDuration: 600,
    retry: { maxAttempts: 3 },
    machine: { preset: "medium-1x" },
  });
});

test("a delayed run does not start before its time", async () => {
  const delay = new Date(Date.now() + 500);
  const run = await probe.run({}, { delay });
  expect(run.delayedUntil).toEqual(delay);
  expect(probe.trace(run.id)[0].at).toBeGreaterThanOrEqual(delay.getTime());
});

test("a delay longer than any timer is still a delay", async () => {
  const id = await probe.trigger({}, { delay: "10w" });
  await probe.run();
  expect(await probe.status(id)).toBe("DELAYED");
});

test("priority is a head start in seconds, and equals keep their order", async () => {
  const free = await occupyWorker();
  const ids = [];
  for (const priority of [undefined, 1800, undefined, 3600, 1800]) ids.push(await probe.trigger({}, { priority }));
  free();
  await Promise.all(ids.map(probe.end));
  expect(probe.ended.slice(-5).map(({ id }) => ids.indexOf(id))).toEqual([3, 1, 4, 0, 2]);
});

test("a queued run can expire or be cancelled, and then never starts", async () => {
  const free = await occupyWorker();
  const cancelled = await probe.trigger();
  expect(await probe.status(cancelled)).toBe("QUEUED");
  await probe.client.runs.cancel(cancelled);
  const expired = await probe.run({}, { ttl: 1 });
  free();
  await probe.run();
  expect(expired).toMatchObject({ status: "EXPIRED", attemptCount: 0, isCompleted: false, isFailed: false });
  expect(await probe.status(cancelled)).toBe("CANCELED");
  expect([...probe.hooks(expired.id), ...probe.hooks(cancelled)]).toEqual([]);
});

test("ttl does not apply between attempts", async () => {
  const run = await probe.run({ act: "throw", succeedOn: 2, catchError: { retryDelayInMs: 1200 } }, { ttl: 1 });
  expect(run.status).toBe("COMPLETED");
});

test.each([
  [25_000, "EXECUTING"],
  [60_000, "QUEUED"],
])("a retry wait of %i ms shows as %s, holds no worker and can be cancelled", async (retryDelayInMs, status) => {
  const id = await probe.trigger({ act: "throw", catchError: { retryDelayInMs } });
  await probe.run();
  expect(await probe.client.runs.retrieve(id)).toMatchObject({ status, attemptCount: 1 });
  await probe.client.runs.cancel(id);
  expect(await probe.status(id)).toBe("CANCELED");
});

test("a run that returns to the queue after a long retry wait has lost its priority", async () => {
  const payload = { act: "throw", succeedOn: 2, catchError: { retryDelayInMs: 30_000 } };
  const retried = await probe.trigger(payload, { priority: 3600 });
  const free = await occupyWorker();
  const bulk = await probe.trigger();
  const { clock } = probe.runner.engine.find(retried);
  clock.alarms[0].ring();
  free();
  await Promise.all([retried, bulk].map(probe.end));
  expect(probe.ended.slice(-2).map(({ id }) => id)).toEqual([bulk, retried]);
});

test("only a delayed run can be rescheduled", async () => {
  const id = await probe.trigger({}, { delay: "1h" });
  await probe.client.runs.reschedule(id, { delay: new Date() });
  expect((await probe.end(id)).status).toBe("COMPLETED");
  await expect(probe.client.runs.reschedule(id, { delay: "1h" })).rejects.toThrow("not delayed");
});

test.each([
  ["leading", "first"],
  ["trailing", "second"],
])("a %s debounce puts one run off, with the %s payload, but not past maxDelay", async (mode, value) => {
  const debounce = (delay) => ({ debounce: { key: mode, delay, maxDelay: "3h", mode } });
  const id = await probe.trigger({ value: "first" }, debounce("1h"));
  expect(await probe.trigger({ value: "second" }, debounce("2h"))).toBe(id);
  const { payload, createdAt, delayedUntil } = await probe.client.runs.retrieve(id);
  expect(payload).toEqual({ value });
  expect(delayedUntil - createdAt).toBeGreaterThanOrEqual(2 * 3_600_000);
  expect(await probe.trigger({}, debounce("4h"))).not.toBe(id);
});

test("a payload and an output that the SDK uploads arrive whole, up to 10 MB", async () => {
  const value = "é".repeat(200_000);
  expect(await probe.run({ value })).toMatchObject({ payload: { value }, output: value });
  await expect(probe.trigger({ value: "x".repeat(11 * 2 ** 20) })).rejects.toThrow("at most 10 MB");
});

test("a run of an unknown task waits for a version that has it", async () => {
  const id = await probe.trigger({}, { task: "no/such task" });
  expect(await probe.client.runs.retrieve(id)).toMatchObject({
    status: "PENDING_VERSION",
    taskIdentifier: "no/such task",
    isQueued: true,
  });
});

describe("an idempotency key", () => {
  test("returns the same run while it lives and after a cancel, for its own task only", async () => {
    const options = { idempotencyKey: "alive", delay: "1h" };
    const id = await probe.trigger({}, options);
    expect(await probe.trigger({}, options)).toBe(id);
    await probe.client.runs.cancel(id);
    expect(await probe.trigger({}, options)).toBe(id);
    expect(await probe.trigger({}, { ...options, task: "keyed" })).not.toBe(id);
  });

  test("is freed by a failure and held by a success", async () => {
    const options = { idempotencyKey: "ends" };
    const failed = await probe.run({ act: "throw" }, options);
    const completed = await probe.run({}, options);
    expect(completed.id).not.toBe(failed.id);
    expect(await probe.trigger({}, options)).toBe(completed.id);
  });
});

test("replay makes a new run of the same payload, without the key or the overrides", async () => {
  const original = await probe.run({ act: "context" }, { idempotencyKey: "replayed", maxAttempts: 7 });
  const replay = await probe.end((await probe.client.runs.replay(original.id)).id);
  expect(original.output.run).toMatchObject({ isReplay: false, maxAttempts: 7, idempotencyKey: "replayed" });
  expect(replay.output.run).toMatchObject({ isReplay: true, maxAttempts: 3 });
  expect(replay.idempotencyKey).toBeUndefined();
});

test("an ended run and its key are kept for ten minutes, and forgotten within the hour", async () => {
  const { id } = await probe.run({}, { idempotencyKey: "old" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 10 * 60_000 });
  onTestFinished(() => vi.useRealTimers());
  await probe.run();
  expect(await probe.status(id)).toBe("COMPLETED");

  vi.setSystemTime(Date.now() + 50 * 60_000);
  await probe.run();
  await expect(probe.client.runs.retrieve(id, ONCE)).rejects.toMatchObject({ status: 404 });
  expect((await probe.run({}, { idempotencyKey: "old" })).id).not.toBe(id);
});

describe("refusals", () => {
  test("a call without the key does nothing", async () => {
    expect(probe.runner.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    expect(probe.runner.secretKey).toMatch(/^tr_embedded_/);
    for (const headers of [{}, { authorization: "Bearer tr_embedded_wrong" }]) {
      const request = { method: "POST", headers, body: "{}" };
      expect((await fetch(`${probe.runner.url}/api/v1/tasks/probe/trigger`, request)).status).toBe(401);
    }
  });

  test.each([
    [{ delay: "soon" }, "delay must be"],
    [{ ttl: "a while" }, "ttl must be"],
    [{ machine: "huge" }, "options.machine"],
    [{ tags: [..."abcdefghijk"] }, "only have 10 tags"],
  ])("the option %j is refused by name", async (options, message) => {
    await expect(probe.trigger({}, options)).rejects.toThrow(message);
  });

  test("another call of the SDK is refused, and the operator is told", async () => {
    await expect(probe.client.envvars.list("proj", "dev")).rejects.toThrow("does not support GET /api/v1/projects");
    expect(probe.problems.at(-1)).toContain("/envvars/dev");
  });

  test.each([
    ["retrieve", "Not found"],
    ["cancel", "Resource not found"],
  ])("to %s an unknown run is Trigger.dev's own 404, through the SDK and directly", async (call, error) => {
    for (const client of [probe.client, probe.runner.client]) {
      const thrown = await client.runs[call]("run_unknown", ONCE).catch((error) => error);
      expect(thrown).toBeInstanceOf(NotFoundError);
      expect([thrown.status, thrown.message, thrown.body]).toEqual([404, error, { error }]);
    }
  });
});
