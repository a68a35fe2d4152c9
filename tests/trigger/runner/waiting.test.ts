// What a wait costs a server's runner. The calls themselves are tested through the kit, where they take no time.
import { afterAll, expect, test } from "vitest";
import { isAlive, startProbeRunner } from "./probe-runner.js";

const probe = await startProbeRunner({ workers: 1 });
afterAll(() => probe.stop());

async function waitingForToken(options?) {
  const id = await probe.trigger({ act: "token" }, options);
  // The worker tells the runner only after its `onWait` hooks.
  const { engine } = probe.runner;
  await expect.poll(() => engine.scheduler.waits.has(engine.find(id))).toBe(true);
  const { pid } = await probe.reached(id, "onWait");
  const { url } = await probe.reached(id, "token");
  return { id, pid, url, complete: (data) => fetch(url, { method: "POST", body: JSON.stringify(data) }) };
}

test("neither a wait nor a pause of the usage clock counts against maxDuration", async () => {
  const payloads = [
    { act: "waitFor", seconds: 8 },
    { act: "paused", ms: 8_000 },
  ];
  for (const run of await Promise.all(payloads.map((payload) => probe.run(payload, { maxDuration: 5 })))) {
    expect(run.status).toBe("COMPLETED");
    expect(run.finishedAt - run.startedAt).toBeGreaterThanOrEqual(8_000);
    expect(run.durationMs).toBeLessThan(5_000);
  }
});

test("a waiting run keeps its slot and frees its worker's place, which it needs again to go on", async () => {
  const waiting = await waitingForToken({ task: "own-queue" });
  const sameQueue = await probe.trigger({}, { task: "own-queue" });
  await probe.reached(await probe.trigger({ act: "gate", gate: "resume" }));
  expect(await Promise.all([waiting.id, sameQueue].map(probe.status))).toEqual(["EXECUTING", "QUEUED"]);

  expect((await fetch(`${waiting.url}0`, { method: "POST" })).status).toBe(401);
  await waiting.complete({ approved: true });
  expect(probe.runner.engine.scheduler.waits.size).toBe(1);
  probe.open("resume");
  expect((await probe.end(waiting.id)).output).toEqual({ approved: true });
  expect(probe.hooks(waiting.id).slice(-3)).toEqual(["onWait", "onResume", "onSuccess"]);
  await probe.end(sameQueue);
});

test("a cancelled waiting run has its onCancel, never resumes, and gives up its process", async () => {
  const { id, pid, complete } = await waitingForToken();
  await probe.client.runs.cancel(id);
  await complete({});
  await expect.poll(() => isAlive(pid)).toBe(false);
  expect(probe.hooks(id).slice(-2)).toEqual(["onWait", "onCancel"]);
});

test("past the bound on waiting processes, runs stay queued and the operator is told", async () => {
  const waiting = [];
  for (let count = 0; count < 4; count++) waiting.push(await waitingForToken());
  const late = await probe.trigger();
  expect(probe.runner.engine.scheduler.isIdle).toBe(true);
  expect(await probe.status(late)).toBe("QUEUED");
  expect(probe.problems.at(-1)).toContain("4 runs are waiting");
  for (const { complete } of waiting) await complete({});
  expect((await probe.end(late)).status).toBe("COMPLETED");
});

test("more waiting parents than there are processes all finish, even if their children must be retried", async () => {
  const leaf = { act: "throw", succeedOn: 2, catchError: { retryDelayInMs: 300 } };
  const run = await probe.run({ act: "children", each: Array(8).fill({ act: "children", each: [leaf] }) });
  expect(run.output).toEqual(Array(8).fill([null]));
});
