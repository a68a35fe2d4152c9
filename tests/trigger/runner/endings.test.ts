import { afterAll, describe, expect, test } from "vitest";
import { isAlive, startProbeRunner } from "./probe-runner.js";

const probe = await startProbeRunner();
afterAll(() => probe.stop());

const internal = (code) => ({ message: `trigger.dev internal error (${code})` });

test("a run completes through its hooks and shows its payload and output", async () => {
  const run = await probe.run({ value: { pages: 3 } }, { tags: ["item_1"], ttl: "1h" });
  expect(run).toMatchObject({
    status: "COMPLETED",
    taskIdentifier: "probe",
    payload: { value: { pages: 3 } },
    output: { pages: 3 },
    tags: ["item_1"],
    ttl: "1h",
    attemptCount: 1,
    isCompleted: true,
    isSuccess: true,
    isFailed: false,
  });
  expect(probe.hooks(run.id)).toEqual(["onStartAttempt", "run", "onSuccess"]);
  expect(probe.ended).toContainEqual({ id: run.id, status: "COMPLETED" });
});

describe("a thrown error", () => {
  test("is retried by the config's policy, then fails with its name and message", async () => {
    const run = await probe.run({ act: "throw" });
    expect(run).toMatchObject({ status: "FAILED", attemptCount: 3, error: { name: "ProbeError", message: "boom" } });
    expect(probe.trace(run.id, "onFailure")).toMatchObject([{ attempt: 3 }]);
  });

  test("is retried as often as the run's maxAttempts says, which later runs do not inherit", async () => {
    expect((await probe.run({ act: "throw" }, { maxAttempts: 5 })).attemptCount).toBe(5);
    expect((await probe.run({ act: "throw" })).attemptCount).toBe(3);
  });

  test("is not retried before the delay that catchError returned", async () => {
    const run = await probe.run({ act: "throw", succeedOn: 2, catchError: { retryDelayInMs: 400 } });
    expect(run).toMatchObject({ status: "COMPLETED", attemptCount: 2 });
    expect(run.error).toBeUndefined();
    const [failed] = probe.trace(run.id, "catchError");
    expect(probe.trace(run.id, "onStartAttempt")[1].at).toBeGreaterThanOrEqual(failed.at + 400);
  });

  test("is not retried when catchError skips retrying", async () => {
    const run = await probe.run({ act: "throw", catchError: { skipRetrying: true } });
    expect(probe.hooks(run.id)).toEqual(["onStartAttempt", "run", "catchError", "onFailure"]);
  });

  test("gets neither a retry nor onFailure when catchError returns a delay on the last attempt", async () => {
    const run = await probe.run({ act: "throw", catchError: { retryDelayInMs: 1 } }, { maxAttempts: 1 });
    expect(run.status).toBe("FAILED");
    expect(probe.hooks(run.id)).toEqual(["onStartAttempt", "run", "catchError"]);
  });
});

describe("a run that ends with no failure hook", () => {
  test.each([
    [{ act: "signal", signal: "SIGKILL" }, 1, "CRASHED", "TASK_PROCESS_MAYBE_OOM_KILLED"],
    [{ act: "signal", signal: "SIGTERM" }, 2, "SYSTEM_FAILURE", "TASK_PROCESS_SIGTERM"],
    [{ act: "exit" }, 2, "CRASHED", "TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE"],
    [{ act: "uncaught" }, 2, "FAILED", "TASK_RUN_UNCAUGHT_EXCEPTION"],
    [{ act: "unhandled" }, 2, "FAILED", "TASK_RUN_UNCAUGHT_EXCEPTION"],
    [{ act: "not in the schema" }, 1, "FAILED", "TASK_INPUT_ERROR"],
    [{ act: "throw", catchError: "throw" }, 1, "CRASHED", "HANDLE_ERROR_ERROR"],
    [{ act: "allocate", megabytes: 1100, thenWaitMs: 600_000 }, 1, "CRASHED", "TASK_PROCESS_OOM_KILLED"],
  ])("%j: %i of 2 attempts, %s, %s", async (payload, attemptCount, status, code) => {
    const run = await probe.run(payload, { maxAttempts: 2 });
    expect(run).toMatchObject({ status, attemptCount, error: internal(code), isFailed: true });
    expect(probe.hooks(run.id)).not.toContain("onFailure");
  });

  test("is retried only up to the task's own count", async () => {
    expect((await probe.run({ act: "exit" }, { maxAttempts: 5 })).attemptCount).toBe(3);
  });

  test("times out even when its worker is busy or stopped", async () => {
    const payloads = [{ act: "spin" }, { act: "signal", signal: "SIGSTOP" }];
    for (const run of await Promise.all(payloads.map((payload) => probe.run(payload, { maxDuration: 5 })))) {
      expect(run).toMatchObject({ status: "TIMED_OUT", attemptCount: 1, error: internal("MAX_DURATION_EXCEEDED") });
      expect(run).toMatchObject({ isCompleted: false, isFailed: false });
      expect(isAlive(probe.trace(run.id)[0].pid)).toBe(false);
    }
  });

  test("is retried on the larger machine that its policy names for running out of memory, once", async () => {
    const run = await probe.run({ act: "signal", signal: "SIGKILL" }, { task: "grows", maxAttempts: 1 });
    expect(run.status).toBe("CRASHED");
    expect(probe.trace(run.id, "run").map(({ machine }) => machine)).toEqual(["small-1x", "medium-1x"]);
  });
});

describe("cancel", () => {
  test("aborts the signal and calls onCancel, and no retry follows", async () => {
    const id = await probe.trigger({ act: "gate" });
    const { pid } = await probe.reached(id);
    await probe.client.runs.cancel(id);
    expect(await probe.end(id)).toMatchObject({ status: "CANCELED", error: { message: "Canceled by user" } });
    expect(await probe.reached(id, "onCancel")).toMatchObject({ aborted: true });
    await probe.reached(id, "catchError");
    await probe.run();
    expect(probe.trace(id, "run")).toHaveLength(1);
    expect(probe.ended.filter((run) => run.id === id)).toHaveLength(1);
    expect(isAlive(pid)).toBe(true);
  });

  test("kills a worker that does not stop, with what its task started", async () => {
    const id = await probe.trigger({ act: "subprocess" });
    const pids = [(await probe.reached(id)).pid, (await probe.reached(id, "subprocess")).pid];
    await probe.client.runs.cancel(id);
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    expect(await probe.status(id)).toBe("CANCELED");
  });

  test("reaches the runs that a task triggered", async () => {
    const id = await probe.trigger({ act: "child" });
    const { childId } = await probe.reached(id, "child");
    await probe.client.runs.cancel(id);
    expect(await probe.status(childId)).toBe("CANCELED");
  });

  test("leaves an ended run as it is", async () => {
    const { id } = await probe.run();
    await probe.client.runs.cancel(id);
    expect(await probe.status(id)).toBe("COMPLETED");
  });
});

describe("a planned interruption", () => {
  const { interruptions } = probe.runner.engine.scheduler;

  test("times out the next attempt after its start hooks, however quick the task", async () => {
    interruptions.plan("own-queue", "timeout", 0);
    const run = await probe.run({}, { task: "own-queue" });
    expect(run.status).toBe("TIMED_OUT");
    expect(probe.hooks(run.id)).toEqual(["onStartAttempt"]);
  });

  test("crashes the attempt after those that it was told to skip, and no other", async () => {
    interruptions.plan("named-queue", "crash", 1);
    expect(await probe.run({ act: "throw" }, { task: "named-queue" })).toMatchObject({
      status: "CRASHED",
      attemptCount: 2,
      error: internal("TASK_PROCESS_MAYBE_OOM_KILLED"),
    });
    expect((await probe.run({}, { task: "named-queue" })).status).toBe("COMPLETED");
  });
});
