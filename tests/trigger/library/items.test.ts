import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import * as intake from "../../../trigger/index.js";
import { keyed, work } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, notesOf, peek, startRig } from "./rig/rig.js";

const { database, getItem, startItem, startItems } = intake;
const { kit, step } = await startRig({ workers: 4 });

const note = (id) => (tx) => tx.execute(sql`insert into notes values (${id}, 'mine')`);

describe("starting an item", () => {
  test("in the caller's transaction commits with the caller's rows, and runs only after it", async () => {
    await database().transaction(async (tx) => {
      await note("invoice-1")(tx);
      await startItem({ id: "invoice-1", step: step() }, { tx });
    });
    expect((await peek("invoice-1")).steps).toMatchObject([{ state: "pending", runId: null }]);
    expect((await kit.settle("invoice-1")).status).toBe("completed");
    expect(await notesOf("invoice-1")).toEqual(["mine"]);
  });

  test("leaves nothing if the caller's transaction, or its write, fails", async () => {
    const undone = database().transaction((tx) =>
      startItem({ id: "a", step: step() }, { tx }).then(() => tx.rollback()),
    );
    await expect(undone).rejects.toThrow("Rollback");
    await expect(startItem({ id: "a", step: step() }, { write: note(null) })).rejects.toThrow();
    expect(await getItem("a")).toBeUndefined();
  });

  test("under an id that exists changes nothing", async () => {
    const item = await kit.run(step(), { id: "a" });
    expect(await startItems(["a", "b", "b"].map((id) => ({ id, step: step() })))).toEqual(["b"]);
    expect(await kit.settle("a")).toEqual(item);
    expect((await peek("b")).steps).toHaveLength(1);
  });

  test.each([
    [() => work.with({ script: 1 }), "The input of work is invalid"],
    [() => work.with({ script: "x".repeat(131_072) }), "over the limit of 128 KB"],
    [() => work.with({ script: "" }, { info: { a: "x".repeat(4096) } }), "over the limit of 4 KB"],
    [() => intake.defineStep({ id: "dated", input: z.object({ at: z.date() }) }).with({ at: new Date() }), "invalid"],
    [() => work.current(), "only in the run of work"],
    [() => new intake.StepError("Card declined", "No."), "not a valid reason"],
  ])("with mistake %# in code throws", (mistake, cause) => expect(mistake).toThrow(cause));

  test("whose stored input no longer fits its task fails it at once", async () => {
    const item = await kit.run({ ...step(), input: { renamed: true } });
    expect(item).toMatchObject({
      status: "failed",
      failureMessage: "The stored input no longer fits work.",
      steps: [{ attempts: 1 }],
    });
  });
});

test("another owner can neither see nor touch an item", async () => {
  const mine = { owner: "ada" };
  const theirs = { owner: "bob", write: note("bob") };
  const failed = await kit.run(
    step((run) => run.addChildren([{ key: "a", step: step((child) => child.fail("gone", { permanent: true })) }])),
    mine,
  );
  const completed = await kit.run(step(), mine);
  await intake.setSettings("all", { paused: true });
  const processing = await startItem({ ...mine, step: step() }, { bulk: true });

  expect(await getItem(failed.id, { owner: "bob" })).toBeUndefined();
  expect(await intake.listEvents(failed.id, { owner: "bob" })).toEqual([]);
  expect((await intake.countChildren(failed.steps[0].id, { owner: "bob" })).unsuccessful).toBe(0);
  expect((await intake.listChildren(failed.steps[0].id, "unsuccessful", { owner: "bob" })).children).toEqual([]);
  expect((await intake.countChildren(failed.steps[0].id, mine)).unsuccessful).toBe(1);
  expect(await intake.requeue({ itemIds: [failed.id], owner: "bob" })).toEqual({
    requeued: [],
    skipped: [{ id: failed.id, why: "There is no such item." }],
  });
  expect((await intake.reprocess({ owner: "bob" })).reprocessed).toEqual([]);
  expect(await intake.deleteItems([failed.id], { owner: "bob" })).toEqual([]);

  const actions = [
    [intake.claimFailedRetry, failed.id],
    [intake.expediteItem, processing],
    [intake.cancelItem, processing],
    [intake.reprocessItem, completed.id],
    [(id, options) => intake.startBackgroundStep(id, step(), options), completed.id],
    [intake.restartItem, completed.id],
    [intake.deleteItem, completed.id],
  ];
  for (const [action, id] of actions) expect([await action(id, theirs), await action(id, mine)]).toEqual([false, true]);
  expect(await notesOf("bob")).toEqual([]);
});

test("an item's concurrencyKey holds for its later steps and children, and for no other key's", async () => {
  const held = gate();
  const limited = () => step(held.wait, { task: keyed });
  const ids = await startItems([
    { concurrencyKey: "ada", step: step((run) => run.finish({ next: limited() })) },
    { concurrencyKey: "ada", step: step((run) => run.addChildren([{ key: "a", step: limited() }])) },
  ]);
  const states = async () => (await Promise.all(ids.map(peek))).map(({ steps }) => steps[1]?.state).sort();
  await expect.poll(states).toEqual(["queued", "running"]);

  await startItem({ concurrencyKey: "bob", step: limited() });
  await expect.poll(() => held.arrivals).toHaveLength(2);
  expect(await states()).toEqual(["queued", "running"]);
  held.open();
  for (const id of ids) expect((await kit.settle(id)).status).toBe("completed");
});

test("a user's action goes ahead of bulk work, through all its later steps", async () => {
  const priorities = {};
  const chain = (name) =>
    step((run) => run.finish({ next: step((next) => Object.assign(priorities, { [name]: next.run.priority ?? 0 })) }));
  await startItem({ step: chain("bulk") }, { bulk: true });
  await kit.run(chain("user"));
  expect(priorities.user).toBeGreaterThan(priorities.bulk);
});

test("a bulk step that finds the machine offline waits, and spends no attempt", async () => {
  const tries = [];
  const id = await startItem(
    { step: step((run) => tries.push(run.attempt) === 1 && run.waitForConnection(3_600_000), { host: "example.com" }) },
    { bulk: true },
  );
  expect(history(await kit.settle(id))).toEqual([
    "enqueued",
    "started 1",
    "warning 1 offline",
    "started 1",
    "succeeded 1",
    "item_completed",
  ]);
  expect(tries).toEqual([1, 1]);
});
