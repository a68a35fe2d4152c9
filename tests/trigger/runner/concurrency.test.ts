import { afterAll, afterEach, expect, test } from "vitest";
import { startProbeRunner } from "./probe-runner.js";

const probe = await startProbeRunner({ workers: 4 });
afterAll(() => probe.stop());

const held = [];
afterEach(async () => {
  for (const id of held.splice(0).reverse()) await probe.client.runs.cancel(id);
});

async function hold(options) {
  const id = await probe.trigger({ act: "gate" }, { priority: 3600, ...options });
  held.push(id);
  return id;
}

/** Runs start in order, so once a later run has ended, every earlier one that could start has. */
async function statuses(ids, later = { priority: 3600 }) {
  await probe.run({}, later);
  return Promise.all(ids.map(probe.status));
}

test("perKey holds each key back, total holds them all, and a freed slot goes to the next run that fits", async () => {
  const ids = [];
  for (const concurrencyKey of ["a", "a", "b", "c"]) ids.push(await hold({ task: "keyed", concurrencyKey }));
  expect(await statuses(ids)).toEqual(["EXECUTING", "QUEUED", "EXECUTING", "QUEUED"]);

  await probe.client.runs.cancel(ids[2]);
  await probe.reached(ids[3]);
  expect(await probe.status(ids[1])).toBe("QUEUED");
  await probe.client.runs.cancel(ids[0]);
  await probe.reached(ids[1]);
});

test("a named limit is shared between tasks, unless a run opts out", async () => {
  const ids = [
    await hold({ task: "shares-a" }),
    await hold({ task: "shares-b" }),
    await hold({ task: "shares-b", concurrency: [] }),
  ];
  expect(await statuses(ids)).toEqual(["EXECUTING", "QUEUED", "EXECUTING"]);
});

test.each(["named-queue", "own-queue"])("the concurrencyLimit of %s applies to each key", async (task) => {
  const ids = [await hold({ task }), await hold({ task }), await hold({ task, concurrencyKey: "a" })];
  expect(await statuses(ids)).toEqual(["EXECUTING", "QUEUED", "EXECUTING"]);
});

test.each([
  [25_000, "QUEUED"],
  [60_000, "EXECUTING"],
])("behind a retry wait of %i ms, the next run under the same limit is %s", async (retryDelayInMs, status) => {
  const options = { task: "shares-a", priority: 3600 };
  const waiting = await probe.trigger({ act: "throw", catchError: { retryDelayInMs } }, options);
  held.push(waiting);
  await probe.reached(waiting, "catchError");
  const next = await hold(options);
  await expect.poll(() => statuses([next])).toEqual([status]);
});

test("a run that kept its slot through a retry wait is not held back by it", async () => {
  expect((await probe.run({ act: "throw", succeedOn: 3 }, { task: "shares-a" })).status).toBe("COMPLETED");
  expect((await probe.run({}, { task: "shares-b" })).status).toBe("COMPLETED");
});

test("bulk work leaves a worker for a run with a priority", async () => {
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push(await hold({ priority: undefined }));
  await probe.reached(ids[2]);
  expect(await statuses(ids)).toEqual(["EXECUTING", "EXECUTING", "EXECUTING", "QUEUED"]);
});

test("large runs never take every worker", async () => {
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push(await hold({ task: "large" }));
  const [first, , , last] = await statuses(ids);
  expect([first, last]).toEqual(["EXECUTING", "QUEUED"]);
});
