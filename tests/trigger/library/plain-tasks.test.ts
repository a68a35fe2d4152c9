import { join } from "node:path";
import { idempotencyKeys, runs, tasks } from "@trigger.dev/sdk";
import {
  claimFailedRetry,
  database,
  defineStep,
  getHealth,
  getItem,
  itemFailureHooks,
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
