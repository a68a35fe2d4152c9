import { expect, test } from "vitest";
import { cancelItem } from "../../db/items/cancel.js";
import { retryItem } from "../../db/items/retry.js";
import { postponeWhileOffline } from "../../db/steps/postpone.js";
import { startAttempt } from "../../db/steps/start-attempt.js";
import { applyVerdict } from "../../db/sweep/apply-verdict.js";
import { child, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

test.for([
  ["the next attempt of its own run", async () => {}],
  [
    "a new run with the same attempt number",
    async ({ itemId }) => {
      const step = await ledger.step("root");
      await ledger.commit(itemId, (t) => applyVerdict(t, step, { action: "dispatch_again", refundAttempt: true }));
    },
  ],
  [
    "a cancel and a Retry",
    async ({ itemId }) => {
      await ledger.commit(itemId, (t) => cancelItem(t, itemId));
      await ledger.commit(itemId, (t) => retryItem(t, itemId));
    },
  ],
])("an attempt writes nothing once it is overtaken by %s", async ([, overtake]) => {
  const itemId = await ledger.save(spec("root"));
  const late = await ledger.start("root");
  await overtake(late);
  const holder = await ledger.start("root");
  const everything = async () => [await ledger.item(itemId), await ledger.steps(), await ledger.events(itemId)];
  const before = await everything();

  expect(await ledger.finish(late, { next: spec("next") })).toBeUndefined();
  expect(await ledger.fail(late)).toBeUndefined();
  expect(await ledger.retryLater(late)).toBeUndefined();
  expect(await ledger.addChildren(late, [child("leaf")])).toBe(false);
  expect(await ledger.commit(itemId, (t) => postponeWhileOffline(t, late, 1000))).toBe(false);
  expect(await everything()).toEqual(before);

  expect(await ledger.finish(holder)).toMatchObject({ state: "succeeded" });
});

test("a call that is repeated after a lost reply counts once", async () => {
  const itemId = await ledger.save(spec("root"));
  const holder = await ledger.start("root");
  await ledger.commit(itemId, (t) => startAttempt(t, { ...holder, task: "root", runAttempt: 1 }));
  await ledger.retryLater(holder, { requestedWaitMs: 3_600_000 });

  expect(await ledger.retryLater(holder)).toBeGreaterThan(3_000_000);
  expect((await ledger.events(itemId)).map(({ type }) => type)).toEqual(["enqueued", "started", "retry_scheduled"]);
});

test("an input that is a string reaches its attempt as that string, also after a Retry", async () => {
  const itemId = await ledger.save(spec("root", { input: "12345" }));
  await ledger.fail(await ledger.start("root"));
  await ledger.commit(itemId, (t) => retryItem(t, itemId));

  expect((await ledger.steps()).map(({ input }) => input)).toEqual(["12345", "12345"]);
});
