import { runs } from "@trigger.dev/sdk";
import { describe, expect, test, vi } from "vitest";
import { claimFailedRetry, setSettings, startItem, sweep } from "../../../trigger/index.js";
import { brokenHook, expiring, neverPickedUp, once, patient, retriesOffInDev, wrongPayload } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, peek, startRig } from "./rig/rig.js";

const { kit, step, logged } = await startRig({ env: { NODE_OPTIONS: "--max-old-space-size=150" } });

/** Shows that no hook closed the step, and returns the item as the sweep leaves it. */
async function reaped({ id }, runStatus) {
  const before = await kit.settle(id);
  expect(before.status).toBe("processing");
  expect((await runs.retrieve(before.steps[0].runId)).status).toBe(runStatus);
  expect(await claimFailedRetry(id)).toBe(false);
  await kit.sweep();
  return kit.settle(id);
}

function expectFailed(item, failureReason, message, lines) {
  expect(item).toMatchObject({ status: "failed", failureReason, failureMessage: expect.stringContaining(message) });
  expect(history(item)).toEqual(["enqueued", ...lines, `item_failed ${failureReason}`]);
}

describe("a run that ends with no failure hook", () => {
  test("past maxDuration, fails as timed_out", async () => {
    // On a busy machine, a worker's first attempt could spend the 5 s on warming up.
    await kit.run(step());
    const started = await kit.run(
      step((run) => run.spin()),
      { settings: { maxDuration: 5 } },
    );
    expectFailed(await reaped(started, "TIMED_OUT"), "timed_out", "limit of 5 s", [
      "started 1",
      "failed 1 timed_out run_died",
    ]);
  });

  test.each([
    ["killed", (run) => run.kill("SIGKILL"), "it was killed"],
    ["out of heap", (run) => run.fillHeap(), "ran out of memory"],
    ["out of WASM memory", (run) => run.fillWasmMemory(1200), "ran out of memory"],
  ])("%s, fails as crashed with no retry", async (_, script, message) => {
    const item = await reaped(await kit.run(step(script)), "CRASHED");
    expectFailed(item, "crashed", message, ["started 1", "failed 1 crashed run_died"]);
  });

  test.each([
    ["process.exit", (run) => run.exit(), "CRASHED"],
    ["SIGTERM", (run) => run.kill("SIGTERM"), "SYSTEM_FAILURE"],
    ["an uncaught exception", (run) => run.throwUncaught(), "FAILED"],
    ["an unhandled rejection", (run) => run.rejectUnhandled(), "FAILED"],
  ])("by %s, is retried within the budget and then fails as crashed", async (_, script, runStatus) => {
    const item = await reaped(await kit.run(step(script), { settings: { maxAttempts: 2 } }), runStatus);
    expectFailed(item, "crashed", "crashed", [
      "started 1",
      "warning 1 crashed",
      "started 2",
      "failed 2 crashed run_died",
    ]);
  });

  test("by process.exit, gets all the attempts that the settings allow, past the task's own count", async () => {
    const { id } = await kit.run(
      step((run) => run.exit()),
      { settings: { maxAttempts: 5 } },
    );
    await setSettings("all", { maxAttempts: 5 });
    await kit.sweep();
    await kit.sweep();
    expect(await kit.settle(id)).toMatchObject({ failureReason: "crashed", steps: [{ attempts: 5 }] });
  });

  test("once, completes on the engine's retry, with the crash in its history", async () => {
    const item = await kit.run(step((run) => run.attempt === 1 && run.exit()));
    expect(item.status).toBe("completed");
    expect(history(item)).toEqual([
      "enqueued",
      "started 1",
      "warning 1 crashed",
      "started 2",
      "succeeded 2",
      "item_completed",
    ]);
  });

  test("is not given the engine's retry if retryOn leaves crashes out", async () => {
    const item = await kit.run(
      step((run) => run.exit()),
      { settings: { retryOn: ["busy"] } },
    );
    expectFailed(item, "crashed", "stopped", ["started 1", "failed 1 crashed run_died"]);
  });

  test("with a payload that fails its schema, fails without an attempt", async () => {
    const item = await reaped(await kit.run(step(undefined, { task: wrongPayload })), "FAILED");
    expectFailed(item, "unknown", "refused its run's payload", ["failed unknown non_retryable"]);
  });

  test("with its event loop blocked for 5 minutes, fails as stalled", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"], shouldAdvanceTime: true });
    const spinning = gate();
    const id = await startItem({
      step: step((run) => Promise.all([run.spin(), spinning.wait(run)]), { task: patient }),
    });
    await spinning.reached;
    vi.advanceTimersByTime(5 * 60_000 + 1_000);
    vi.useRealTimers();
    expectFailed(await reaped({ id }, "FAILED"), "stalled", "stopped responding", [
      "started 1",
      "failed 1 stalled run_died",
    ]);
  });

  test("cancelled on the engine while queued, fails as cancelled and starts no fallback", async () => {
    const id = await startItem({ step: step(undefined, { task: neverPickedUp, fallback: step() }) });
    await runs.cancel((await peek(id)).steps[0].runId);
    expectFailed(await reaped({ id }, "CANCELED"), "cancelled", "cancelled", ["failed cancelled cancelled"]);
  });

  test.each([
    ["throws", (run) => run.fail("busy")],
    ["throws a permanent error", (run) => run.fail("gone", { permanent: true })],
    ["returns", () => {}],
    ["finishes", (run) => run.finish()],
  ])("cancelled on the engine while executing, writes nothing although it then %s", async (_, last) => {
    const script = async (run) => {
      await runs.cancel(run.run.id);
      await run.untilCancelled();
      await last(run);
    };
    const item = await reaped(await kit.run(step(script)), "CANCELED");
    expectFailed(item, "cancelled", "cancelled", ["started 1", "failed 1 cancelled cancelled"]);
  });

  test("past its ttl, is dispatched three more times and then fails as expired", async () => {
    const { id } = await kit.run(step(undefined, { task: expiring }));
    for (let recoveries = 0; recoveries < 3; recoveries++) await kit.sweep();
    const warnings = new Array(3).fill("warning expired");
    expectFailed(await reaped({ id }, "EXPIRED"), "expired", "expired", [...warnings, "failed expired run_died"]);
  });

  test("starts the step's fallback in place of failing the item", async () => {
    kit.timeOutNext(once);
    const item = await reaped(await kit.run(step(undefined, { task: once, fallback: step() })), "TIMED_OUT");
    expect(item.status).toBe("completed");
    expect(history(item).slice(2)).toEqual([
      "failed 1 timed_out run_died",
      "enqueued",
      "started 1",
      "succeeded 1",
      "item_completed",
    ]);
  });
});

describe("an error that bypasses catchError", () => {
  test.each([
    ["AbortTaskRunError", (run) => run.abort("no such customer"), "no such customer"],
    ["a 4xx from an SDK call", (run) => run.callSdkBadly(), "Not found"],
  ])("%s fails the item at once, and the log has the error", async (_, script, detail) => {
    expectFailed(await kit.run(step(script)), "unknown", "The log has the details", [
      "started 1",
      "failed 1 unknown non_retryable",
    ]);
    expect(logged().filter(({ err }) => err?.message.includes(detail))).toHaveLength(1);
  });

  test("in dev with retries off, a passing error fails the item at once with its own reason", async () => {
    const item = await kit.run(step((run) => run.fail("busy"), { task: retriesOffInDev }));
    expectFailed(item, "busy", "It was busy.", ["started 1", "failed 1 busy non_retryable"]);
  });
});

describe("a replayed run", () => {
  async function replay(runId) {
    const { id } = await runs.replay(runId);
    await expect.poll(async () => (await runs.retrieve(id)).error?.message).toContain("does not hold its step");
  }

  test.each([
    ["completed", () => {}],
    ["failed", (run) => run.fail("gone", { permanent: true })],
  ])("of a %s item does nothing", async (_, script) => {
    const item = await kit.run(step(script));
    await replay(item.steps[0].runId);
    expect(await kit.settle(item.id)).toEqual(item);
  });

  test("beside the holder leaves it alone, and so does the sweep", async () => {
    const running = gate();
    const id = await startItem({ step: step(running.wait) });
    await replay((await running.reached).runId);
    expect(await sweep()).toEqual({ checked: 1, changed: 0 });
    running.open();
    expect(history(await kit.settle(id))).toEqual(["enqueued", "started 1", "succeeded 1", "item_completed"]);
  });
});

test("an error after the finish changes nothing, and is logged", async () => {
  const item = await kit.run(step(async (run) => (await run.finish()) && run.fail("late")));
  await kit.sweep();
  expect(history(await kit.settle(item.id))).toEqual(["enqueued", "started 1", "succeeded 1", "item_completed"]);
  expect(logged()).toContainEqual(
    expect.objectContaining({ err: expect.objectContaining({ message: "It was late." }) }),
  );
});

test("a catchError of the task's own that throws stops the retries, and the attempt's error stands", async () => {
  const item = await kit.run(step((run) => run.fail("busy"), { task: brokenHook }));
  expect(item).toMatchObject({ status: "failed", failureReason: "busy", steps: [{ attempts: 1 }] });
});
