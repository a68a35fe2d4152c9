import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runs, wait } from "@trigger.dev/sdk";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { startTestKit } from "../../../trigger/testing/index.js";
import { double, script, single } from "./any-task/trigger/tasks.js";

const project = join(import.meta.dirname, "any-task");
const kit = await startTestKit({ configFile: join(project, "trigger.config.ts"), workers: 2 });
afterAll(() => kit.stop());

const printed = vi.spyOn(console, "error").mockImplementation(() => {});
beforeEach(() => void printed.mockClear());

const outputOf = async (payload, options?) => {
  const { output, error } = await kit.trigger(script, payload, options);
  if (error) throw error;
  return output;
};

describe("a run", () => {
  test("shows its output, metadata, tags and children", async () => {
    const run = await kit.trigger(script, { act: "fanOut", ns: [1, -2, 3] }, { tags: "given" });
    expect(run).toMatchObject({
      status: "COMPLETED",
      output: [2, "RangeError", 6],
      attempts: 1,
      metadata: { done: 2, seen: expect.arrayContaining([1, 3]) },
      tags: ["apple", "given", "zebra"],
      children: [
        { task: "double", payload: { n: 1 }, output: 2 },
        { status: "FAILED", attempts: 2, error: { message: "-2 is negative" } },
        { output: 6 },
      ],
    });
  });

  test("keeps the types of its payload and output", async () => {
    const value = { when: new Date(0), sizes: new Map([["a", 1n]]) };
    expect(await outputOf({ act: "child", payload: { act: "return", value } })).toEqual(value);
  });

  test("that fails has the task's own error, prints it, and points at the line of its source", async () => {
    const { error } = await kit.trigger("double", { n: -1 });
    const file = join(project, "trigger/tasks.ts");
    const lines = readFileSync(file, "utf8").split("\n");
    expect(error).toBeInstanceOf(Error);
    expect(error.name).toBe("RangeError");
    expect(error.stack.split("\n")[1]).toContain(`${file}:${lines.findIndex((line) => /is negative/.test(line)) + 1}:`);
    expect(printed.mock.calls).toEqual([['A run of "double" ended as FAILED:', error]]);
  });

  test("is in a development environment", async () => {
    expect((await outputOf({ act: "context" })).environment.type).toBe("DEVELOPMENT");
  });

  test("sees its relatives and its batch", async () => {
    const { self, child, batch } = await outputOf({ act: "relatives" });
    expect(self).toMatchObject({ depth: 0, status: "EXECUTING", relatedRuns: { children: [{ id: child.id }] } });
    expect(child).toMatchObject({
      depth: 1,
      triggerFunction: "batchTrigger",
      batchId: batch.id,
      relatedRuns: { parent: { id: self.id }, root: { id: self.id } },
      output: { batch: { id: batch.id }, run: { parentTaskRunId: self.id, rootTaskRunId: self.id } },
    });
    expect(batch).toMatchObject({ status: "COMPLETED", runCount: 1 });
  });

  test("keeps its metadata through a retry, and repeats no child, batch or wait that has a key", async () => {
    const run = await kit.trigger(script, { act: "keyedTwice" }, { maxAttempts: 2 });
    expect(run).toMatchObject({ attempts: 2, output: [2, 4, 1], metadata: { attempts: 2 }, children: [{}, {}] });
  });

  test.each(["wait", "child"])("that forgets to await a %s does not disturb its worker's next run", async (call) => {
    await outputOf({ act: "forget", call });
    expect(await outputOf({ act: "sleep", hours: [2, 2] })).toBe(4);
  });

  test.each([
    ["a child that is refused", { act: "forgetSlowChild" }],
    ["a promise that rejects", { act: "leaveBehind", call: "reject" }],
    ["a timer that throws", { act: "leaveBehind", call: "throw" }],
  ])("that leaves behind %s does not fail its worker's next run", async (_, payload) => {
    await outputOf(payload);
    expect(await outputOf({ act: "outliveForgotten" })).toBe("undisturbed");
  });

  test("can free an idempotency key", async () => {
    expect(await outputOf({ act: "resetKey" })).toEqual([true, false]);
  });
});

describe("a parent is told", () => {
  test.each([
    ["crashNext", "TASK_PROCESS_EXITED_WITH_NON_ZERO_CODE", "CRASHED"],
    ["timeOutNext", "MAX_DURATION_EXCEEDED", "TIMED_OUT"],
  ])("of %s", async (call, output, status) => {
    kit[call](double);
    const run = await kit.trigger(script, { act: "child", task: "double", payload: { n: 1 } });
    expect(run).toMatchObject({ output, children: [{ status }] });
  });

  test("of a cancel", async () => {
    expect(await outputOf({ act: "cancelChild" })).toBe("Canceled by user");
  });

  test("of a task that does not exist", async () => {
    await expect(outputOf({ act: "child", task: "typo" })).rejects.toThrow("'typo' not found");
    const items = [{ id: "typo" }, { id: "double", payload: { n: 1 } }];
    expect(await outputOf({ act: "mixedBatch", items })).toEqual(["BATCH_ITEM_COULD_NOT_TRIGGER", 2]);
  });

  test("of a deadlock, unless its child expires first", async () => {
    const payload = { act: "child", task: "single", payload: { act: "return" } };
    const run = await kit.trigger(single, payload);
    expect(run.output).toBe("RECURSIVE_WAIT_DEADLOCK");
    expect(run.children[0].error.message).toMatch(/"single" waits for "single".* queue task\/single/);

    const { output } = await kit.trigger(single, { ...payload, options: { ttl: 40 } });
    expect(output).toBe("Run expired because the TTL (40s) was reached");
  });

  test("of a deadlock through another task, and of none behind a run that will end", async () => {
    const onSingle = { act: "child", task: "single", payload: { act: "return", value: "ran" } };
    expect((await kit.trigger(single, { act: "child", payload: onSingle })).output).toBe("RECURSIVE_WAIT_DEADLOCK");

    const items = [
      { id: "single", payload: { act: "sleep", hours: [1] } },
      { id: "script", payload: onSingle },
    ];
    expect(await outputOf({ act: "mixedBatch", items })).toEqual([1, "ran"]);
  });
});

describe("time", () => {
  test.each([
    [{ act: "sleep", hours: [1, 24] }, 25],
    [{ act: "until" }, 48],
    [{ act: "backOff" }, 2],
    [{ act: "shortWaits" }, 1],
    [{ act: "poll" }, 3],
  ])("is skipped for %j, and the task's Date moves by %i hours", async (payload, hours) => {
    expect(await outputOf(payload)).toBe(hours);
  });

  test("that one run skipped has not passed for the next", async () => {
    await outputOf({ act: "until" });
    expect((await outputOf({ act: "context" })).attempt.startedAt.getTime()).toBeLessThanOrEqual(Date.now());
  });

  test("passes for a started run only as the test advances it", async () => {
    const started = await kit.start(script, { act: "sleep", hours: [1, 1, 1] }, { delay: "1h" });
    await outputOf({ act: "until" });
    expect((await started.idle()).status).toBe("DELAYED");
    await kit.advance("3h30m");
    expect(await started.idle()).toMatchObject({ status: "EXECUTING", metadata: { waits: 2 } });
    await kit.advance("30m");
    expect(await started.idle()).toMatchObject({ status: "COMPLETED", output: 3 });
  });

  test("stops for a child that outlives its parent", async () => {
    const run = await kit.trigger(script, { act: "fire", payload: { act: "return" }, options: { delay: "1d" } });
    expect(run.children).toMatchObject([{ status: "DELAYED" }]);
    await kit.advance("1d");
    expect((await runs.retrieve(run.output)).status).toBe("COMPLETED");
  });

  test("expires a queued run and an idempotency key", async () => {
    const holder = await kit.start(single, { act: "approval" });
    const queued = await kit.start(single, { act: "return" }, { ttl: "1h" });
    const keyed = async () =>
      (await kit.trigger(double, { n: 1 }, { idempotencyKey: "a", idempotencyKeyTTL: "1h" })).id;
    const first = await keyed();
    expect(await keyed()).toBe(first);
    await kit.advance("1h");
    expect((await queued.idle()).status).toBe("EXPIRED");
    expect(await keyed()).not.toBe(first);
    expect((await holder.cancel()).status).toBe("CANCELED");
  });

  test("is refused when it is no duration", async () => {
    await expect(kit.advance("a while")).rejects.toThrow('must be a duration such as "1h30m"');
  });
});

describe("a token", () => {
  test("does not time out while the test could complete it", async () => {
    const started = await kit.start(script, {
      act: "child",
      payload: { act: "approval", timeout: "1s", afterHours: 5 },
    });
    const token = await started.token();
    expect(await outputOf({ act: "approval", timeout: "1w" })).toBe("WaitpointTimeoutError");
    expect((await wait.listTokens({ tags: "approval", status: "WAITING", limit: 1 })).data).toMatchObject([
      { id: token },
    ]);

    await kit.completeToken(token, { approved: true });
    await kit.completeToken(token, { approved: false });
    expect((await started.result()).output).toEqual({ approved: true });
  });

  test("times out when its time has been advanced", async () => {
    const started = await kit.start(script, { act: "approval", timeout: "2h", afterHours: 5 });
    const token = await started.token();
    await kit.advance("1h");
    expect((await wait.retrieveToken(token)).status).toBe("WAITING");
    await kit.advance("1h");
    expect((await started.idle()).output).toBe("WaitpointTimeoutError");
    expect((await wait.retrieveToken(token)).status).toBe("TIMED_OUT");
  });

  test("that the test made times out too", async () => {
    const { id: tokenId } = await wait.createToken({ timeout: "1h" });
    expect(await outputOf({ act: "approval", tokenId })).toBe("WaitpointTimeoutError");
  });

  test("that never comes is reported with the run's error", async () => {
    const started = await kit.start(double, { n: -1 });
    await expect(started.token()).rejects.toMatchObject({ cause: { message: "-1 is negative" } });
    await expect(kit.completeToken("waitpoint_unknown", {})).rejects.toThrow("Waitpoint not found");
  });
});

describe("a stub", () => {
  test("stands in for a child in this process, until it is taken away", async () => {
    const stub = vi.fn(({ n }) => n * 100);
    const restore = kit.stub(double, stub);
    expect(await outputOf({ act: "fanOut", ns: [1, 2] })).toEqual([100, 200]);
    expect(stub.mock.calls.map(([payload]) => payload)).toEqual([{ n: 1 }, { n: 2 }]);
    restore();
    expect(await outputOf({ act: "fanOut", ns: [1] })).toEqual([2]);
  });

  test("is retried by its task's policy, and can be crashed or cancelled", async () => {
    const stub = vi.fn().mockRejectedValueOnce(new Error("busy")).mockResolvedValueOnce(7);
    onTestFinished(kit.stub(double, stub));
    expect(await kit.trigger(double, { n: 1 })).toMatchObject({ output: 7, attempts: 2 });

    kit.crashNext("double");
    expect((await kit.trigger(double, { n: 1 })).status).toBe("CRASHED");

    stub.mockReturnValue(new Promise(() => {}));
    expect((await (await kit.start(double, { n: 1 })).cancel()).status).toBe("CANCELED");
  });
});

describe("a worker process", () => {
  test("shows its run's logs and streams", async () => {
    const { logs, streams } = await kit.trigger(script, { act: "talk" });
    expect(logs).toEqual([
      { level: "debug", message: "Thinking", properties: { depth: 1 }, attempt: 1 },
      { level: "info", message: "said 2 words", attempt: 1 },
    ]);
    expect(streams).toEqual({ words: ["high", "water"] });
  });

  test("has its requests answered by the test, and explored", async () => {
    onTestFinished(kit.fetch(async (request) => new Response(`${request.method} ${await request.text()}`)));
    expect(await outputOf({ act: "post" })).toBe("POST hello");

    const { findings } = await kit.explore(script, { act: "post" }, { only: "lost_reply:1" });
    expect(findings).toMatchObject([{ request: "POST https://mail.example/send" }]);
    expect(findings[0].source).toMatch(/any-task\/trigger\/tasks\.ts:\d+$/);
  });
});

describe("what cannot work fails loudly:", () => {
  test("parallel waits, with no retry, and with no harm to the next run", async () => {
    const run = await kit.trigger(script, { act: "parallel" }, { maxAttempts: 3 });
    expect(run).toMatchObject({ status: "SYSTEM_FAILURE", attempts: 1, error: { name: "TASK_DID_CONCURRENT_WAIT" } });
    expect(await outputOf({ act: "sleep", hours: [1] })).toBe(1);
  });

  test("a call that the runner does not serve, by its name", async () => {
    await expect(outputOf({ act: "bulk" })).rejects.toThrow("The embedded runner does not support runs.bulk");
  });

  test("a task that the project lacks, or that has no attempt to crash", async () => {
    await expect(kit.trigger("typo", {})).rejects.toThrow('no task "typo". It has: double, script, single.');
    await expect(kit.crash(double)).rejects.toThrow('No attempt of "double"');
  });
});
