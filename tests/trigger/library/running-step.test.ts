import { sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  cancelItem,
  cancelReprocess,
  claimFailedRetry,
  deleteItems,
  dismissItem,
  getItem,
  listEvents,
  reprocess,
  reprocessItem,
  requeue,
  restartItem,
  setSettings,
  startItem,
  startItems,
} from "../../../trigger/index.js";
import { describeError } from "../../../trigger/library/log.js";
import { keyed, once, other } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, notesOf, query, startRig } from "./rig/rig.js";

const { kit, step } = await startRig({ env: { BANK_API_KEY: "hunter2-hunter2" } });

const failing = (options?) => step((run) => run.fail("gone", { permanent: true }), options);
const wholeLedger = async () =>
  JSON.stringify(await query(sql`select items::text from intake.items union all select steps::text from intake.steps`));

describe("a write that the run does not await", () => {
  test("still starts the successor", async () => {
    const forgetful = step((run) => run.forget("finish", { next: step(undefined, { task: other }), note: "written" }));
    for (const id of await startItems(Array(10).fill({ step: forgetful })))
      expect(await kit.settle(id)).toMatchObject({ status: "completed", steps: [{}, { task: "other" }] });
  });

  test("keeps its place before the next", async () => {
    const item = await kit.run(
      step(async (run) => {
        await run.forget("addChildren", [{ key: "a\0b", step: failing() }]);
        await run.forget("finish");
      }),
    );
    expect(item).toMatchObject({ failureReason: "gone", steps: [{}, { childKey: "ab" }] });
  });

  test("is a failed attempt if it fails", async () => {
    const item = await kit.run(step((run) => run.forget("finishWithBadWrite", step()), { task: once }));
    await kit.sweep();
    expect(await kit.settle(item.id)).toMatchObject({ status: "failed", steps: [{ state: "failed" }] });
  });
});

test("a run that returns after its finish has failed does not complete the item", async () => {
  const item = await kit.run(step((run) => run.ignoreFailure("finishWithBadWrite", step()), { task: once }));
  expect(item).toMatchObject({ status: "failed", steps: [{ state: "failed" }] });
});

test("a step's delay is not waited for again once a pause has turned its run away", async () => {
  const blocking = gate();
  const options = { task: keyed, concurrencyKey: "one" };
  await startItem({ step: step(blocking.wait, options) });
  await blocking.reached;
  const id = await startItem({ step: step(undefined, { ...options, delay: "1h" }) });
  await setSettings("all", { paused: true });
  blocking.open();
  const [{ state, triggerOptions }] = (await kit.settle(id)).steps;
  expect([state, triggerOptions.delay]).toEqual(["pending", undefined]);
});

test("a run's return value is its step's result, unless it cannot be stored", async () => {
  const resultOf = async (value) => (await kit.run(step((run) => run.returnValue(value)))).steps[0];
  expect(await resultOf({ total: 3 })).toMatchObject({ state: "succeeded", result: { total: 3 } });
  expect(await resultOf(undefined)).toMatchObject({ state: "succeeded", result: null });
});

test("a run can leave a warning", async () => {
  const item = await kit.run(step((run) => run.warn("filtered", "The model refused the text.")));
  expect(history(item)).toEqual(["enqueued", "started 1", "warning filtered", "succeeded 1", "item_completed"]);
});

describe("once", () => {
  test("does its work once through retries, a crash, Retry and requeue, and is erased with the input", async () => {
    const answers = [];
    const endings = [
      (run) => run.fail("busy"),
      (run) => run.exit(),
      (run) => run.fail("gone", { permanent: true }),
      (run) => run.fail("gone", { permanent: true }),
      () => {},
    ];
    const { id } = await kit.run(
      step(async (run) => {
        answers.push([await run.once("model", { text: `answer ${answers.length}` }), await run.once("nothing")]);
        await endings.shift()(run);
      }),
    );
    await claimFailedRetry(id);
    await kit.settle(id);
    await requeue({});

    expect((await kit.settle(id)).steps.at(-1)).toMatchObject({ state: "succeeded", memo: null });
    expect(answers).toEqual(Array(5).fill([{ text: "answer 0" }, undefined]));
    expect(await notesOf(id)).toEqual(["paid for model", "paid for nothing"]);
  });

  test("keeps nothing under keepInput: false", async () => {
    const script = (run) => run.once("model", "a private answer").then(() => run.fail("gone", { permanent: true }));
    await kit.run(step(script), { settings: { keepInput: false } });
    expect(await wholeLedger()).not.toContain("a private answer");
  });
});

describe("an attempt's error", () => {
  test("is kept for operators, with where it was thrown and without secrets, and is not in users' messages", async () => {
    const item = await kit.run(step((run) => run.throw("key hunter2-hunter2 at https://a.test/?api_key=abc&page=2")));
    const error = { name: "Error", message: "key *** at https://a.test/?api_key=***&page=2", causes: [] };

    expect(item.events.filter((event) => event.error).map(({ type }) => type)).toEqual([
      "retry_scheduled",
      "retry_scheduled",
      "failed",
      "item_failed",
    ]);
    expect(item.steps[0].error).toMatchObject({ ...error, thrownAt: expect.stringMatching(/:\d+$/) });
    expect(JSON.stringify(item)).not.toContain("hunter2");
    expect(item.events.map(({ message }) => message).join()).not.toContain("a.test");
  });

  test("counts as the StepError that is its cause", async () => {
    const item = await kit.run(step((run) => run.wrap("card_declined")));
    expect(item).toMatchObject({ failureReason: "card_declined", steps: [{ attempts: 1 }] });
    expect(item.steps[0].error).toMatchObject({ message: "wrapped", causes: [{ message: "It was card_declined." }] });
  });

  test("is bounded, whatever is thrown", () => {
    vi.stubEnv("SOME_TOKEN", "a-long-secret");
    onTestFinished(() => void vi.unstubAllEnvs());
    const loop = new Error(`a-long-secret\0${"x".repeat(100_000)}`);
    loop.cause = loop;
    expect(JSON.stringify(describeError(loop))).toMatch(/^(?!.*(secret|\\u0000)).{0,30000}$/);
    expect([null, "text", { code: 7 }].map((thrown) => describeError(thrown).message)).toEqual([
      "null",
      "text",
      "{ code: 7 }",
    ]);
  });
});

describe("under keepInput: false", () => {
  const withSecret = (script?) => step(script, { input: { list: ["a secret"] } });

  test("the first step's input is kept nowhere, and calls that need it must be given a step", async () => {
    await setSettings("all", { keepInput: false });
    const [done, failed] = [
      await kit.run(withSecret()),
      await kit.run(withSecret((run) => run.fail("gone", { permanent: true }))),
    ];
    expect(await wholeLedger()).not.toContain("a secret");

    for (const call of [() => reprocessItem(done.id), () => restartItem(done.id), () => claimFailedRetry(failed.id)])
      await expect(call()).rejects.toThrow(/was erased.*Give the step/);
    expect((await reprocess({})).skipped).toEqual([{ id: done.id, why: expect.stringContaining("erased") }]);
    expect([await kit.settle(done.id), await kit.settle(failed.id)]).toEqual([done, failed]);

    const steps = async (ids) => new Map(ids.map((id) => [id, withSecret()]));
    expect((await reprocess({ steps })).reprocessed).toEqual([done.id]);
    expect((await requeue({ steps })).requeued).toEqual([failed.id]);
    expect((await kit.settle(failed.id)).status).toBe("completed");
    expect(await wholeLedger()).not.toContain("a secret");
  });

  test("that was set while the first step waited, it is erased as well", async () => {
    await setSettings("all", { paused: true });
    const id = await startItem({ step: withSecret() });
    await setSettings("all", { keepInput: false });
    await kit.settle(id);
    expect(await wholeLedger()).not.toContain("a secret");
  });
});

test.each([undefined, null, ""])("an owner that is given as %j reaches nobody's items", async (owner) => {
  const { id } = await kit.run(failing(), { owner: "ada" });
  const calls = [
    ...[getItem, listEvents, claimFailedRetry, cancelItem, reprocessItem].map(
      (call) => async () => call(id, { owner }),
    ),
    () => deleteItems([id], { owner }),
    () => requeue({ owner }),
    () => reprocess({ owner }),
    () => startItem({ owner, step: step() }),
  ];
  for (const call of calls) await expect(call()).rejects.toThrow("The owner is");
});

describe("a failure", () => {
  test("can be retried with another input, which the item then remembers", async () => {
    const { id, steps } = await kit.run(failing());
    const replacement = step(undefined, { input: { list: ["corrected"] } });
    expect([await claimFailedRetry(id, { replacement }), await claimFailedRetry(id, { replacement })]).toEqual([
      true,
      false,
    ]);
    expect(await kit.settle(id)).toMatchObject({
      status: "completed",
      firstStep: { input: replacement.input },
      steps: [{}, { requeuedFrom: steps[0].id }],
    });
  });

  test("that is dismissed stays failed, and is requeued only by its id", async () => {
    const { id } = await kit.run(failing());
    expect(await dismissItem(id)).toBe(true);
    expect([(await requeue({})).requeued, (await getItem(id)).status]).toEqual([[], "failed"]);
    expect((await requeue({ itemIds: [id] })).requeued).toEqual([id]);
  });
});

test("a re-run that hangs can be cancelled, and its item stays completed", async () => {
  const { id } = await kit.run(step());
  const hanging = gate();
  await reprocessItem(id, { step: step((run) => Promise.all([hanging.wait(run), run.untilCancelled()])) });
  await hanging.reached;
  expect([await cancelReprocess(id), await cancelReprocess(id)]).toEqual([true, false]);
  hanging.open();
  expect(await kit.settle(id)).toMatchObject({ status: "completed", steps: [{}, { state: "dropped" }] });
});

describe("bulk steps whose dependency is down", () => {
  async function runAll(script, count: number, options = {}) {
    const ids = await startItems(Array(count).fill({ step: step(script, { dependency: "model", ...options }) }), {
      bulk: true,
    });
    await kit.settle(ids[0]);
    return Promise.all(ids.map((id) => kit.settle(id)));
  }

  test("outlast far more failures than they have attempts", async () => {
    let calls = 0;
    const items = await runAll((run) => ++calls <= 15 && run.fail("busy", { waitMs: 5000 }), 3);
    expect(items.map(({ status }) => status)).toEqual(Array(3).fill("completed"));
  });

  test("fail as they would have once their patience is over, with no server", async () => {
    await setSettings("all", { patience: 30 });
    const items = await runAll((run) => run.fail("busy"), 3);
    expect(items).toMatchObject(Array(3).fill({ failureReason: "busy", steps: [{ attempts: 3 }] }));
    expect(items.flatMap(history)).toContain("warning 1 held");
  });

  test("are not held for an error that may be the task's own bug", async () => {
    expect((await runAll((run) => run.throw(), 3)).flatMap(history).join()).not.toContain("held");
  });
});

test("a user's step that must wait long for its retry gets a new run, which has its priority", async () => {
  const runs = [];
  const item = await kit.run(step((run) => runs.push(run.run.id) === 1 && run.fail("busy", { waitMs: 35_000 })));
  expect([item.status, new Set(runs).size]).toEqual(["completed", 2]);
});
