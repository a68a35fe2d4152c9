import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TriggerClient } from "@trigger.dev/sdk";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { isAlive, PROBE_CONFIG, startProbeRunner, traceIn } from "./probe-runner.js";

afterEach(() => vi.useRealTimers());

async function start(options) {
  const probe = await startProbeRunner(options);
  onTestFinished(() => probe.stop());
  return probe;
}

const pidOf = (probe, run) => probe.trace(run.id)[0].pid;

test("stop kills the workers, and no hook fires and no run ends", async () => {
  const probe = await start();
  const id = await probe.trigger({ act: "gate" });
  const { pid } = await probe.reached(id);
  await probe.runner.stop();
  expect(isAlive(pid)).toBe(false);
  expect(probe.hooks(id)).toEqual(["onStartAttempt", "run"]);
  expect([...probe.ended, ...probe.problems]).toEqual([]);
});

test("a worker ignores SIGINT", async () => {
  const probe = await start();
  const id = await probe.trigger({ act: "gate", gate: "go" });
  process.kill((await probe.reached(id)).pid, "SIGINT");
  probe.open("go");
  expect(await probe.end(id)).toMatchObject({ status: "COMPLETED", attemptCount: 1 });
});

test("an exhausted heap is reported as running out of memory", async () => {
  const probe = await start({ env: { NODE_OPTIONS: "--max-old-space-size=150" } });
  const run = await probe.run({ act: "fillHeap" });
  expect(run).toMatchObject({ status: "CRASHED", attemptCount: 1 });
  expect(run.error.message).toContain("(TASK_PROCESS_OOM_KILLED)");
});

test("a run is not blamed for memory that an earlier one left, and a bloated worker is replaced", async () => {
  const probe = await start({ workers: 1 });
  const first = await probe.run({ act: "allocate", megabytes: 400 });
  const second = await probe.run({ act: "allocate", megabytes: 700, thenWaitMs: 600 });
  expect(second.status).toBe("COMPLETED");
  expect(pidOf(probe, second)).toBe(pidOf(probe, first));
  expect(pidOf(probe, await probe.run())).not.toBe(pidOf(probe, first));
});

test("idle workers retire, all but one", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  const probe = await start();
  const ids = [await probe.trigger({ act: "gate", gate: "go" }), await probe.trigger({ act: "gate", gate: "go" })];
  const pids = [(await probe.reached(ids[0])).pid, (await probe.reached(ids[1])).pid];
  probe.open("go");
  await Promise.all(ids.map(probe.end));
  vi.advanceTimersByTime(60_000);
  await expect.poll(() => pids.filter(isAlive)).toHaveLength(1);
  expect(pids).toContain(pidOf(probe, await probe.run()));
});

test("the last worker is replaced once it is idle after a burst of work", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  const probe = await start({ workers: 1 });
  const [first] = await Promise.all(Array.from({ length: 100 }, () => probe.run()));
  expect(isAlive(pidOf(probe, first))).toBe(true);
  vi.advanceTimersByTime(60_000);
  await expect.poll(() => isAlive(pidOf(probe, first))).toBe(false);
  expect((await probe.run()).status).toBe("COMPLETED");
});

test("an attempt that blocks its event loop for five minutes has stalled, and is retried", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"], shouldAdvanceTime: true });
  const probe = await start();
  const id = await probe.trigger({ act: "spin" }, { maxAttempts: 2 });
  for (const attempt of [1, 2]) {
    await expect.poll(() => probe.trace(id, "run")).toHaveLength(attempt);
    vi.advanceTimersByTime(5 * 60_000 + 1_000);
  }
  const run = await probe.end(id);
  expect(run.status).toBe("FAILED");
  expect(run.error.message).toContain("(TASK_RUN_STALLED_EXECUTING)");
});

test("a worker that cannot start is reported, and runs wait until one can", async () => {
  const probe = await start({ workers: 1 });
  probe.open("unloadable");
  await probe.run({ act: "signal", signal: "SIGKILL" });
  const id = await probe.trigger();
  await expect.poll(() => probe.problems.join()).toMatch(/could not start.*told not to load/);
  rmSync(join(probe.folder, "unloadable"));
  expect(await probe.end(id)).toMatchObject({ status: "COMPLETED", attemptCount: 1 });
});

test("a declared cron fires in its time zone", async () => {
  const midnightInTokyo = new Date("2040-12-31T15:00:00Z");
  vi.useFakeTimers({ toFake: ["Date"], now: midnightInTokyo.getTime() - 100 });
  const probe = await start({ skipSchedules: false });
  vi.setSystemTime(midnightInTokyo);
  await expect.poll(() => probe.ended).toHaveLength(1);
  expect((await probe.end(probe.ended[0].id)).output).toMatchObject({
    type: "DECLARATIVE",
    timezone: "Asia/Tokyo",
    timestamp: midnightInTokyo.toISOString(),
    isDate: true,
  });
});

describe("in a process of its own", () => {
  const HOST = `
    const { startRunner } = await import(process.argv[1]);
    const runner = await startRunner({ configFile: process.argv[2], workers: 2, env: {}, skipSchedules: true });
    process.on("SIGINT", runner.stop);
    process.send({ baseURL: runner.url, accessToken: runner.secretKey }, () => process.disconnect());`;

  function temporaryFolder() {
    const folder = mkdtempSync(join(tmpdir(), "host-"));
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    return folder;
  }

  async function startHost(folder) {
    const runner = createRequire(import.meta.url).resolve("#dist/trigger/runner/runner.js");
    const child = spawn(process.execPath, ["--input-type=module", "-e", HOST, runner, PROBE_CONFIG], {
      env: { ...process.env, PROBE_FOLDER: folder, TMPDIR: folder },
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (text) => (output[stream] += text));
    const [address] = await once(child, "message");
    return { child, output, client: new TriggerClient(address) };
  }

  const bundlesIn = (folder) => readdirSync(folder).filter((name) => name.startsWith("intake-runner-"));

  test("tasks write to its output, and after a stop it exits by itself and leaves no bundle", async () => {
    const folder = temporaryFolder();
    const { child, output, client } = await startHost(folder);
    await client.tasks.trigger("probe", {}, { delay: "1h" });
    const { id } = await client.tasks.trigger("probe", { act: "log" });
    await expect.poll(() => output.stdout).toBe(`INFO [probe ${id}] from the logger { pages: 3 }\nfrom the console\n`);
    await expect.poll(() => output.stderr).toContain(`ERROR [probe ${id}] logger's error`);

    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(bundlesIn(folder)).toEqual([]);
  });

  test("time in which it and its worker were stopped does not count against maxDuration", async () => {
    const folder = temporaryFolder();
    const { child, client } = await startHost(folder);
    const { id } = await client.tasks.trigger("probe", { act: "ticks", count: 5 }, { maxDuration: 5 });
    await expect.poll(() => traceIn(folder).at(-1)?.hook).toBe("run");
    const tree = [child.pid, traceIn(folder)[0].pid];
    for (const pid of tree) process.kill(pid, "SIGSTOP");
    // The length of the stop is the input here.
    await sleep(8_000);
    for (const pid of tree) process.kill(pid, "SIGCONT");
    await expect.poll(async () => (await client.runs.retrieve(id)).status).not.toBe("EXECUTING");
    expect((await client.runs.retrieve(id)).status).toBe("COMPLETED");
  });

  test("no busy or stopped worker outlives its killing, and the next start clears its bundle away", async () => {
    const folder = temporaryFolder();
    const { child, client } = await startHost(folder);
    await client.tasks.trigger("probe", { act: "subprocess" });
    await client.tasks.trigger("probe", { act: "signal", signal: "SIGSTOP" });
    const pids = () => [...new Set(traceIn(folder).map(({ pid }) => pid))];
    await expect.poll(pids).toHaveLength(3);

    child.kill("SIGKILL");
    await expect.poll(() => pids().filter(isAlive)).toEqual([]);
    const [abandoned] = bundlesIn(folder);
    await startHost(folder);
    expect(abandoned).toBeDefined();
    expect(bundlesIn(folder)).toEqual([expect.not.stringContaining(abandoned)]);
  });
});
