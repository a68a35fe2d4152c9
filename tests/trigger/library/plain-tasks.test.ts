import { join } from "node:path";
import { idempotencyKeys, runs, tasks } from "@trigger.dev/sdk";
import {
  claimFailedRetry,
  createItemHooks,
  database,
  defineStep,
  dispatch,
  getHealth,
  getItem,
  itemFailureHooks,
  listChildren,
  listEvents,
  recordTriggers,
  requeue,
  StepError,
} from "intake";
import { startTestKit } from "intake/testing";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod/v3";

const kit = await startTestKit({
  configFile: join(import.meta.dirname, "plain-project/trigger.config.ts"),
  workers: 2,
});
afterAll(() => kit.stop());
const sql = database().$client;
await sql`create table notes (seq serial, item_id text, what text)`;

const notesOf = async (itemId) =>
  (await sql`select what from notes where item_id = ${itemId} order by seq`).map(({ what }) => what);

async function run(payload, { task = "work", ...options } = {}) {
  const { itemId } = await itemFailureHooks.trigger(
    task,
    { itemId: crypto.randomUUID(), name: "first", ...payload },
    options,
  );
  return { ...(await kit.settle(itemId)), notes: await notesOf(itemId) };
}

test("until a reaper has run, the health says that none has", async () => {
  expect((await getHealth()).reaperProblem).toContain("createReaperTask()");
  await kit.sweep();
  expect((await getHealth()).reaperProblem).toBeNull();
});

describe("a trigger", () => {
  test("inside a run starts after that run's success, once however many attempts it took", async () => {
    const item = await run({ failures: 2, next: [{ name: "second" }] });
    expect(item).toMatchObject({ status: "completed", notes: ["first", "first", "first", "second"] });
  });

  test("inside a run counts if its transaction commits, also when that is the finish's own", async () => {
    const { notes } = await run({}, { task: "in-transactions" });
    expect(notes.sort()).toEqual(["committed", "with the finish"]);
  });

  test("of another item starts at once, and is not repeated by the next attempt", async () => {
    await run({ failures: 2, next: [{ itemId: "another", name: "other" }] });
    expect(await notesOf("another")).toEqual(["other"]);
  });

  test("that differs from another only in its delay is no repeat of it", async () => {
    const reminders = ["1d", "7d"].map((delay) => ({ name: "reminder", options: { delay, background: true } }));
    const [outside, fromOther] = [(await run({})).id, (await run({})).id];
    await database().transaction(async (tx) => {
      for (const { name, options } of [...reminders, ...reminders])
        await itemFailureHooks.trigger("work", { itemId: outside, name }, { ...options, tx });
    });
    await run({ failures: 1, next: reminders.map((one) => ({ ...one, itemId: fromOther })) });
    for (const id of [outside, fromOther]) expect(await notesOf(id)).toEqual(["first", "reminder", "reminder"]);
  });

  test("of several must finish, and Retry repeats only the one that failed", async () => {
    const { id, status } = await run({
      next: [{ name: "good" }, { name: "bad", failures: 3, waitsFor: { successes: 1 } }],
    });
    expect(status).toBe("failed");
    expect(await claimFailedRetry(id)).toBe(true);
    expect((await kit.settle(id)).status).toBe("completed");
    expect((await notesOf(id)).sort()).toEqual(["bad", "bad", "bad", "bad", "first", "good"]);
  });

  test("in the background leaves the status alone, and can be requeued", async () => {
    const item = await run({ next: [{ name: "side", failures: 3, options: { background: true } }] });
    expect(item).toMatchObject({ status: "completed", steps: [{}, { role: "side", state: "failed" }] });
    expect((await requeue({ itemIds: [item.id] })).requeued).toEqual([item.id]);
    expect((await kit.settle(item.id)).steps.at(-1).state).toBe("succeeded");
  });

  test("puts a failed item back to work, and never fails a completed one", async () => {
    const { id: itemId } = await run({ failures: 3 });
    expect((await run({ itemId }, { idempotencyKey: "a" })).status).toBe("completed");
    expect((await run({ itemId }, { idempotencyKey: "a" })).steps).toHaveLength(2);
    expect(await run({ itemId, name: "later", failures: 3 })).toMatchObject({
      status: "completed",
      steps: [{}, {}, { state: "failed" }],
    });
  });

  test("passes its payload and options through, also for defineStep", async () => {
    const options = { tags: "vip", metadata: { plan: "pro" }, machine: "medium-1x", queue: "task/work" };
    const item = await run({ at: new Date("2031-05-06") }, { task: "echo", ...options });
    const seen = { tags: expect.arrayContaining(["vip"]), plan: "pro", machine: "medium-1x", queue: "task/work" };
    expect(item).toMatchObject({ notes: ["paid"], steps: [{ attempts: 2, result: { year: 2031, ...seen } }] });
    const defined = defineStep({ id: "defined", input: z.object({}) });
    expect((await kit.run(defined.with({}, options))).steps[0].result).toEqual(seen);
  });

  test("is refused at once if the ledger could not do as it says", async () => {
    await expect(itemFailureHooks.trigger("work", { id: "a" })).rejects.toThrow("names no item");
    await expect(run({}, { debounce: { key: "a", delay: "1s" } })).rejects.toThrow("debounced");
    await expect(run({}, { background: true })).rejects.toThrow("there is no item");
  });
});

describe("a trigger on an item that exists", () => {
  test("of another task leaves a failure standing, and Retry open", async () => {
    const { id: itemId } = await run({ failures: 3 });
    expect(await run({ itemId, name: "thumbnail" }, { task: "wraps-hook" })).toMatchObject({
      status: "failed",
      steps: [{}, { role: "side", state: "succeeded" }],
    });
    expect(await claimFailedRetry(itemId)).toBe(true);
    await kit.settle(itemId);
  });

  test("of the child that failed takes its place, and the item's other work is resumed", async () => {
    const itemId = crypto.randomUUID();
    await database().transaction(async (tx) => {
      await itemFailureHooks.trigger("work", { itemId, name: "root" }, { tx, delay: "1h" });
      await itemFailureHooks.trigger("rejects", { itemId, value: "no" }, { tx });
    });
    const stop = kit.stub("work", () => new Promise(() => {}));
    await dispatch();
    await expect.poll(async () => (await getItem(itemId)).status).toBe("failed");
    stop();

    onTestFinished(kit.stub("rejects", ({ value }) => value));
    const item = await run({ itemId, value: "yes" }, { task: "rejects" });
    expect(item).toMatchObject({ status: "completed", notes: ["root"], steps: [{}, {}, {}, { result: "yes" }] });
  });

  test("with restart puts a completed item back to work, and its failure counts", async () => {
    const { id: itemId } = await run({});
    expect((await run({ itemId, name: "again", failures: 3 }, { restart: true })).status).toBe("failed");
  });

  test("is merged with an identical step that has not started, and not with one that has", async () => {
    const payload = { itemId: "essay", name: "read" };
    await database().transaction(async (tx) => {
      for (const _ of [1, 2]) await itemFailureHooks.trigger("work", payload, { tx });
    });
    const stub = vi.fn().mockImplementationOnce(() => itemFailureHooks.trigger("work", payload));
    onTestFinished(kit.stub("work", stub));
    expect((await kit.settle("essay")).status).toBe("completed");
    expect(stub).toHaveBeenCalledTimes(2);
  });

  test("still runs if the root step gives way to its fallback", async () => {
    const itemId = crypto.randomUUID();
    const fallback = await itemFailureHooks.step("work", { itemId, name: "fallback" });
    await database().transaction(async (tx) => {
      await itemFailureHooks.trigger("work", { itemId, name: "first", failures: 1, permanent: true }, { tx, fallback });
      await itemFailureHooks.trigger("work", { itemId, name: "receipt" }, { tx, delay: "1h" });
    });
    expect([(await kit.settle(itemId)).status, await notesOf(itemId)]).toEqual([
      "completed",
      ["first", "fallback", "receipt"],
    ]);
  });

  test("throws if it is another owner's, and a batch with such a trigger adds nothing", async () => {
    const owned = createItemHooks({ item: ({ itemId, userId }) => ({ id: itemId, owner: userId }) });
    const [diary, other] = ["diary", "other"].map((itemId) => ({ itemId, name: "first", userId: "bob" }));
    await owned.trigger("work", { ...diary, userId: "ann" });
    await expect(owned.trigger("work", diary)).rejects.toThrow("another owner");
    await expect(owned.batchTrigger("work", [{ payload: other }, { payload: diary }])).rejects.toThrow("another owner");
    expect([(await kit.settle("diary")).steps.length, await getItem("other")]).toEqual([1, undefined]);
  });
});

describe("as with tasks.trigger", () => {
  test("the handle is the run's, also for a delay and for a repeated key", async () => {
    const [payload, options] = [
      { itemId: "handled", name: "first" },
      { idempotencyKey: "a", delay: "1h" },
    ];
    const handle = await itemFailureHooks.trigger("work", payload, options);
    const { steps } = await kit.settle("handled");
    expect(handle).toEqual({
      itemId: "handled",
      taskIdentifier: "work",
      id: steps[0].runId,
      publicAccessToken: expect.any(String),
    });
    expect(await itemFailureHooks.trigger("work", payload, options)).toMatchObject({
      id: handle.id,
      publicAccessToken: expect.any(String),
    });
  });

  test("a batch starts each of its items, and its key keeps it from doing so twice", async () => {
    const items = Array.from({ length: 30 }, (_, n) => ({ payload: { itemId: `batch-${n}`, name: "first" } }));
    const { runCount, runs: handles } = await itemFailureHooks.batchTrigger("work", items, {
      idempotencyKey: "nightly",
    });
    await kit.settle("batch-0");
    await itemFailureHooks.batchTrigger("work", items, { idempotencyKey: "nightly" });
    expect(runCount).toBe(30);
    for (const { itemId, id } of handles)
      expect((await kit.settle(itemId)).steps).toMatchObject([{ runId: id ?? expect.any(String), state: "succeeded" }]);
  });

  test("a payload arrives as it was given, however large", async () => {
    const row = { vessel: "Petrel", berth: "B\0", fee: 120 };
    const item = await run({ row, text: "x".repeat(5_000_000) }, { task: "returns-payload" });
    expect(item.steps[0].result).toEqual([JSON.stringify(row), 5_000_000]);
  });

  test("a BigInt is an item's id, and a number that has been rounded is not", async () => {
    expect((await run({ itemId: 1840219377104650241n }, { task: "returns-payload" })).id).toBe("1840219377104650241");
    await expect(run({ itemId: 2 ** 60 })).rejects.toThrow("rounded");
  });

  test.each([
    [{ delay: "10 minutes" }, "delay"],
    [{ ttl: "a while" }, "ttl"],
  ])("an option that the engine would ignore is refused: %o", async (options, word) => {
    await expect(run({}, options)).rejects.toThrow(word);
  });

  test("a run is pinned to a version by its option or its variable, and a Retry takes the current code", async () => {
    vi.stubEnv("TRIGGER_VERSION", "20300101.1");
    vi.stubEnv("TRIGGER_EXTERNAL_DEPLOYMENT_ID", "abc123");
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await run({}, { version: "20300102.1" })).steps[0].triggerOptions.version).toBe("20300102.1");
    const { id } = await run({ failures: 3 });
    await claimFailedRetry(id);
    expect((await kit.settle(id)).steps.map(({ triggerOptions }) => triggerOptions)).toEqual([
      { version: "20300101.1", externalDeploymentId: "abc123" },
      {},
    ]);
  });

  test("a Retry of a run that came from outside has that run's options", async () => {
    const options = { machine: "medium-1x", queue: "task/work", maxDuration: 77, ttl: "3h", metadata: { plan: "pro" } };
    await kit.trigger("fails-once", { itemId: "outside", userId: "ann" }, options);
    await claimFailedRetry("outside");
    const { metadata, ...others } = options;
    expect(await kit.settle("outside")).toMatchObject({
      concurrencyKey: "ann",
      steps: [{}, { result: { ...others, ...metadata } }],
    });
  });

  test("a unit test can record the triggers, and then nothing reaches the ledger", async () => {
    const triggers = recordTriggers();
    const handle = await itemFailureHooks.trigger("work", { itemId: "unit" }, { delay: "1h" }).finally(triggers.stop);
    expect(triggers).toEqual([
      { task: "work", itemId: "unit", payload: { itemId: "unit" }, options: expect.objectContaining({ delay: "1h" }) },
    ]);
    expect([handle.id, await getItem("unit")]).toEqual([expect.any(String), undefined]);
  });
});

test.each([undefined, null, 0, ""])("a run that is rejected with %j fails its item", async (value) => {
  expect(await run({ value }, { task: "rejects" })).toMatchObject({ status: "failed", steps: [{ attempts: 2 }] });
});

test("once gives back what it was given, and does not pay again for a result that it cannot store", async () => {
  expect(await run({ size: 1_000_000 }, { task: "remembers" })).toMatchObject({
    notes: ["paid"],
    steps: [{ result: [true, true] }],
  });
  expect(await run({ size: 70_000_000 }, { task: "remembers" })).toMatchObject({
    notes: ["paid"],
    steps: [{ state: "failed", error: { message: expect.stringContaining("too large") } }],
  });
});

test("a return value that is too large to keep leaves a warning in the history", async () => {
  const { id, status } = await run({}, { task: "returns-much" });
  const warnings = (await listEvents(id)).filter(({ type }) => type === "warning");
  expect([status, warnings]).toMatchObject(["completed", [{ message: expect.stringContaining("128 KB") }]]);
});

test("what is read for an owner has nothing of what was thrown", async () => {
  await kit.trigger("fails-once", { itemId: "private", userId: "ann" });
  expect(JSON.stringify(await getItem("private"))).toContain("keeper@");
  const shown = [await getItem("private", { owner: "ann" }), await listEvents("private", { owner: "ann" })];
  expect(shown[0].failureMessage).toBe("It could not be processed (no account).");
  expect(JSON.stringify(shown)).not.toContain("keeper@");
});

test("a parent's failure names the child that caused it", async () => {
  const { events, steps } = await run({ next: [{ name: "good" }, { name: "bad", failures: 3, error: "private" }] });
  const bad = steps.find(({ parentId, state }) => parentId && state === "failed");
  expect(events.filter(({ type }) => type === "failed").map(({ disposition }) => disposition.childStepId)).toEqual([
    undefined,
    bad.id,
  ]);
  expect((await listChildren(bad.parentId, "unsuccessful", { owner: "default" })).children).toMatchObject([
    { error: null },
  ]);
});

describe("an idempotency key", async () => {
  const global = await idempotencyKeys.create("last", { scope: "global" });

  test.each([
    ["that is global lets one of two runs trigger a successor", 1, { idempotencyKey: global }],
    ["that is global lets one of two runs trigger background work", 1, { idempotencyKey: global, background: true }],
    ["that is a plain string belongs to its run, as in the SDK", 2, { idempotencyKey: "last" }],
  ])("%s", async (_, times, options) => {
    const branch = (name) => ({ name, next: Array(2).fill({ name: "last", options }) });
    const { status, notes } = await run({ next: [branch("left"), branch("right")] });
    expect([status, notes.filter((what) => what === "last").length]).toEqual(["completed", times]);
  });

  test("lasts for its idempotencyKeyTTL", async () => {
    const options = { idempotencyKey: "refresh", idempotencyKeyTTL: "1h" };
    const { id: itemId } = await run({}, options);
    expect((await run({ itemId }, options)).notes).toHaveLength(1);
    await sql`update intake.steps set created_at = created_at - interval '61 minutes' where item_id = ${itemId}`;
    expect((await run({ itemId }, options)).notes).toHaveLength(2);
    await expect(run({}, { ...options, idempotencyKeyTTL: "a while" })).rejects.toThrow("idempotencyKeyTTL");
  });
});

describe("an item task that another awaits", () => {
  test.each([
    [{}, true, 1],
    [{ failures: 3 }, false, 3],
    [{ failures: 3, permanent: true }, false, 1],
  ])("leaves the outcome to its caller: %o", async (child, result, attempts) => {
    const item = await run({ child }, { task: "awaits" });
    expect(item).toMatchObject({ status: "completed", steps: [{ result }], notes: Array(attempts).fill("awaited") });
  });

  test("leaves it to a caller that has subscribed to it, too", async () => {
    expect(await run({}, { task: "subscribes" })).toMatchObject({ status: "completed", steps: [{ result: false }] });
  });

  test("can trigger work that must finish", async () => {
    const item = await run({ child: { next: [{ name: "bad", failures: 3 }] } }, { task: "awaits" });
    expect(item).toMatchObject({ status: "failed", failureReason: "busy" });
  });
});

describe("a stub of an item task", () => {
  test("settles its step, and is retried by the task's options", async () => {
    const stub = vi.fn().mockRejectedValueOnce(new Error("once more")).mockResolvedValue({ words: 3 });
    onTestFinished(kit.stub("work", stub));
    expect(await run({ next: [{ name: "second" }] }, { task: "wraps-hook" })).toMatchObject({
      status: "completed",
      steps: [{}, { attempts: 2, result: { words: 3 } }],
    });

    stub.mockRejectedValue(new StepError("busy", "Busy."));
    expect(await run({})).toMatchObject({ status: "failed", failureReason: "busy", steps: [{ attempts: 3 }] });
  });

  test("of defineStep can be crashed, and its item retried", async () => {
    onTestFinished(kit.stub("defined", () => "stubbed"));
    kit.crashNext("defined");
    const { id } = await kit.run(defineStep({ id: "defined", input: z.object({}) }).with({}));
    await kit.sweep();
    expect((await kit.settle(id)).failureReason).toBe("crashed");
    await claimFailedRetry(id);
    expect(await kit.settle(id)).toMatchObject({ status: "completed", steps: [{}, { result: "stubbed" }] });
  });
});

describe("a run that the ledger did not dispatch", () => {
  test("is not taken for its parent, whose metadata it was handed", async () => {
    await expect(run({ itemId: "handed-on" }, { task: "hands-on" })).rejects.toThrow("past the ledger");
    expect(await notesOf("handed-on")).toEqual(["first", "second"]);
  });

  test("fails a test that only triggers its parent, too", async () => {
    const payload = { itemId: "only-triggered", name: "first", plainNext: [{ name: "second" }] };
    await expect(kit.trigger("work", payload)).rejects.toThrow("past the ledger");
  });

  test("is enrolled as it starts, and its replay does nothing", async () => {
    const { id } = await kit.trigger("work", { itemId: "enrolled", name: "first", failures: 3 });
    expect(await kit.settle("enrolled")).toMatchObject({ status: "failed", steps: [{ attempts: 3 }] });
    await runs.replay(id);
    expect((await kit.settle("enrolled")).status).toBe("failed");
    await claimFailedRetry("enrolled");
    expect((await kit.settle("enrolled")).status).toBe("completed");
    expect(await notesOf("enrolled")).toHaveLength(4);
  });

  test("joins a processing item if its task is new to that, and otherwise does nothing", async () => {
    await itemFailureHooks.trigger("work", { itemId: "busy", name: "first", waitsFor: { successes: 1 } });
    await kit.trigger("work", { itemId: "busy", name: "again" });
    await kit.trigger("wraps-hook", { itemId: "busy", name: "joined" });
    expect(await kit.settle("busy")).toMatchObject({ status: "completed" });
    expect((await notesOf("busy")).sort()).toEqual(["first", "joined"]);
  });

  test("fails with the fix if its payload names no item", async () => {
    expect(await kit.trigger("work", { id: "a" })).toMatchObject({
      attempts: 1,
      error: { message: expect.stringContaining("Give it an itemId") },
    });
  });

  test.each([
    ["completed", 0],
    ["failed", 3],
  ])("ends as %s when an item task triggered it, and fails the test", async (status, failures) => {
    const itemId = `plain-${status}`;
    await tasks.trigger("work", { itemId, name: "first", plainNext: [{ name: "good" }, { name: "second", failures }] });
    await expect(kit.settle(itemId)).rejects.toThrow(
      'In work, change tasks.trigger("work", …) to itemFailureHooks.trigger',
    );
    expect((await getItem(itemId)).status).toBe(status);
  });
});

describe("the application's own hooks", () => {
  test.each([
    [{ failures: 1 }, "completed", ["own start", "first", "own start", "first", "own success"]],
    [{ failures: 3, error: "declined" }, "failed", ["own start", "first", "own failure"]],
    [{ failures: 3, error: "declined", apology: "sorry" }, "failed", ["own start", "first", "own failure", "sorry"]],
    [{ failures: 3, error: "global" }, "failed", ["own start", "first", "own failure"]],
  ])("run beside Intake's: %o", async (payload, status, notes) => {
    expect(await run(payload, { task: "own-hooks" })).toMatchObject({ status, notes });
  });

  test("hear of no failure when a run cannot take its step, since the step goes on", async () => {
    await sql.unsafe(`
      create function refuse() returns trigger language plpgsql as $$ begin raise 'not now'; end $$;
      create trigger refuse before update on intake.steps for each row when (new.state = 'running') execute function refuse()`);
    const { id } = await run({}, { task: "own-hooks" });
    await sql`drop trigger refuse on intake.steps`;
    await kit.sweep();
    expect([(await kit.settle(id)).status, await notesOf(id)]).toEqual([
      "completed",
      ["own start", "first", "own success"],
    ]);
  });
});

test("a reaper whose file imports no observer still has them told", async () => {
  expect((await run({ itemId: "paged", crashes: true })).status).toBe("processing");
  expect((await kit.trigger("reap-stuck-items", { timestamp: new Date() })).status).toBe("COMPLETED");
  expect((await kit.settle("paged")).status).toBe("failed");
  expect(await notesOf("paged")).toEqual(["paged: crashed"]);
});

test("a catchError of the task's own may call Intake's", async () => {
  expect(await run({ failures: 1 }, { task: "wraps-hook" })).toMatchObject({
    status: "completed",
    notes: ["first", "first"],
  });
});

test("a task that lacks the hooks runs once, and its item says what is missing", async () => {
  const { id } = await run({}, { task: "no-hooks" });
  await kit.sweep();
  expect((await kit.settle(id)).failureMessage).toContain("Does no-hooks spread itemFailureHooks?");
  expect(await notesOf(id)).toEqual(["first"]);
});
