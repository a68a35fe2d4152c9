import { expect, test } from "vitest";
import { recordProgress } from "../../db/ledger/functions/record-progress.js";
import { cancelling, child, heldBy, retrying, STOPPED, settling, spec, starting, useLedger } from "./ledger.js";

const ledger = useLedger();

test.for([
  ["the next attempt of its own run", async () => {}],
  [
    "a new run with the same attempt number",
    async () => {
      const step = await ledger.step("root");
      await ledger.commit(settling(step, STOPPED));
    },
  ],
  [
    "a cancel and a Retry",
    async ({ itemId }) => {
      await ledger.commit(cancelling(itemId));
      await ledger.commit(retrying(itemId));
    },
  ],
])("an attempt writes nothing once it is overtaken by %s", async ([, overtake]) => {
  const itemId = await ledger.save(spec("root"));
  const late = await ledger.start("root");
  await overtake(late);
  const holder = await ledger.start("root");
  const everything = async () => [await ledger.item(itemId), await ledger.steps(), await ledger.events(itemId)];
  const before = await everything();

  expect(await ledger.finish(late, { next: spec("next") })).toBe(false);
  expect(await ledger.fail(late)).toBe(false);
  expect(await ledger.retryLater(late)).toBeNull();
  expect(await ledger.addChildren(late, [child("leaf")])).toBe(false);
  expect(await ledger.retryLater(late, { refundAttempt: true, inNewRun: true })).toBeNull();
  expect(await ledger.call(recordProgress, { guard: heldBy(late), memo: { key: 1 } })).toBe(false);
  expect(await everything()).toEqual(before);

  expect(await ledger.finish(holder)).toBe(true);
});

test("a run that has been sent back cannot take its step again, even before the next run is on record", async () => {
  const itemId = await ledger.save(spec("root"));
  const queued = await ledger.step("root");
  const [{ id: dispatchId }] = await ledger.sql("select id from intake.dispatches");
  const { claims } = await ledger.commitAndClaim(settling(queued, STOPPED));
  const run = { itemId, stepId: queued.id, task: "root", runAttempt: 1 };

  expect(await ledger.commit(starting({ ...run, runId: queued.runId, dispatchId }))).toBeUndefined();
  expect(await ledger.commit(starting({ ...run, runId: "next", dispatchId: claims[0].dispatchId }))).toBeDefined();
});

test("a call that is repeated after a lost reply counts once", async () => {
  const itemId = await ledger.save(spec("root"));
  const holder = await ledger.start("root");
  await ledger.commit(starting({ itemId, stepId: holder.stepId, runId: holder.runId, task: "root", runAttempt: 1 }));
  await ledger.retryLater(holder, { requestedWaitMs: 3_600_000 });

  expect(await ledger.retryLater(holder)).toBeGreaterThan(3_000_000);
  expect((await ledger.events(itemId)).map(({ type }) => type)).toEqual(["enqueued", "started", "retry_scheduled"]);
});

test("an input that is a string reaches its attempt as that string, also after a Retry", async () => {
  const itemId = await ledger.save(spec("root", { input: "12345" }));
  await ledger.fail(await ledger.start("root"));
  await ledger.commit(retrying(itemId));

  expect((await ledger.steps()).map(({ input }) => input)).toEqual(["12345", "12345"]);
});
