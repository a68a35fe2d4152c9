import { runs, tasks } from "@trigger.dev/sdk";
import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import {
  claimFailedRetry,
  prune,
  reprocess,
  reprocessItem,
  requeue,
  setSettings,
  startItem,
} from "../../../trigger/index.js";
import { other } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, notesOf, peek, query, startRig } from "./rig/rig.js";

const { kit, step } = await startRig();

/** A step that fails for good the first time, and succeeds after that. */
function failsOnce(reason = "outage", options = {}) {
  const ran = [];
  return step((run) => ran.push(run.id) === 1 && run.fail(reason, { permanent: true }), options);
}
const before = (next) => step((run) => run.finish({ next, note: "first step" }));
const why = (text) => expect.stringContaining(text);

describe("requeue", () => {
  test("creates the failed step anew from its input, as bulk work linked to the old one", async () => {
    const failed = await kit.run(before(failsOnce()));
    expect(failed.steps.map(({ input }) => input !== null)).toEqual([false, true]);
    expect(await requeue({ itemIds: [failed.id] })).toEqual({ requeued: [failed.id], skipped: [] });

    const item = await kit.settle(failed.id);
    expect(item).toMatchObject({
      status: "completed",
      steps: [{}, { state: "failed" }, { requeuedFrom: failed.steps[1].id, bulk: true }],
    });
    expect(await notesOf(item.id)).toEqual(["first step"]);
  });

  test("selects by reason, task, host, time and owner, and a dry run changes nothing", async () => {
    await kit.run(failsOnce("outage", { host: "a.example" }), { id: "a" });
    const { statusChangedAt: moment } = await kit.run(failsOnce("outage", { task: other }), { id: "b", owner: "ada" });
    await kit.run(failsOnce("blocked", { host: "a.example" }), { id: "c" });

    const selected = async (selection) => (await requeue({ ...selection, dryRun: true })).requeued.join("");
    expect(await selected({ reason: "outage" })).toBe("ab");
    expect(await selected({ task: "other" })).toBe("b");
    expect(await selected({ host: "a.example" })).toBe("ac");
    expect(await selected({ host: "a.example", reason: "blocked" })).toBe("c");
    expect(await selected({ since: moment })).toBe("bc");
    expect(await selected({ until: moment })).toBe("ab");
    expect(await selected({ owner: "ada" })).toBe("b");
    expect(await selected({ itemIds: [] })).toBe("");
    expect(await kit.settle("a")).toMatchObject({ status: "failed", steps: [{}] });
  });

  test("says why it skips each item", async () => {
    await kit.run(step(), { id: "done" });
    await kit.run(failsOnce("blocked"), { id: "unlike" });
    await kit.run(failsOnce(), { id: "erased", settings: { keepInput: false } });
    await setSettings("all", { paused: true });
    await startItem({ id: "waiting", step: step() });
    expect(await requeue({ reason: "outage", itemIds: ["done", "unlike", "waiting", "nothing", "erased"] })).toEqual({
      requeued: [],
      skipped: [
        { id: "done", why: why("completed") },
        { id: "unlike", why: why("does not match") },
        { id: "waiting", why: why("being processed") },
        { id: "nothing", why: why("no such item") },
        { id: "erased", why: why("keepInput") },
      ],
    });
  });

  test("and Retry, all at once, have one winner", async () => {
    const { id } = await kit.run(failsOnce());
    const take = async () => (await requeue({ itemIds: [id] })).requeued.length === 1;
    const won = await Promise.all([take(), take(), claimFailedRetry(id), take(), claimFailedRetry(id)]);
    expect(won.filter(Boolean)).toHaveLength(1);
    expect(await kit.settle(id)).toMatchObject({ status: "completed", steps: [{}, {}] });
  });

  test("takes a failed background step, and the item stays completed throughout", async () => {
    const { id, status } = await kit.run(
      step((run) => run.finish({ background: [failsOnce("outage", { task: other })] })),
    );
    expect(status).toBe("completed");
    expect((await requeue({ task: "other" })).requeued).toEqual([id]);
    const item = await kit.settle(id);
    expect(item.steps.map(({ state }) => state)).toEqual(["succeeded", "failed", "succeeded"]);
    expect(history(item).filter((line) => line.startsWith("item_"))).toEqual(["item_completed"]);
  });
});

test("with keepInput false, a failed step's input is erased and Retry starts from the first task", async () => {
  await setSettings("other", { keepInput: false });
  const { id, steps } = await kit.run(before(failsOnce("outage", { task: other })));
  expect(steps.map(({ input }) => input)).toEqual([null, null]);
  await claimFailedRetry(id);
  expect((await kit.settle(id)).status).toBe("completed");
  expect(await notesOf(id)).toEqual(["first step", "first step"]);
});

describe("reprocessing", () => {
  test("in bulk runs the completed items that match again, in the background", async () => {
    const seen = [];
    const script = ({ itemId, background, bulk }) => seen.push({ itemId, background, bulk });
    await kit.run(step(script, { host: "a.example" }), { id: "a" });
    await kit.run(step(script, { host: "b.example" }), { id: "b" });
    await kit.run(failsOnce("outage", { host: "a.example" }), { id: "failed" });

    expect((await reprocess({ dryRun: true })).reprocessed).toEqual(["a", "b"]);
    expect(await reprocess({ host: "a.example" })).toEqual({ reprocessed: ["a"], skipped: [] });
    await kit.settle("a");
    expect(seen.slice(2)).toEqual([{ itemId: "a", background: true, bulk: true }]);
  });

  test("is one at a time, and its failure leaves the item completed", async () => {
    const rerun = gate();
    const { id } = await kit.run(
      step((run) => run.background && rerun.wait(run).then(() => run.fail("gone", { permanent: true }))),
    );
    expect(await reprocessItem(id)).toBe(true);
    expect(await reprocessItem(id)).toBe(false);
    expect((await reprocess({ itemIds: [id] })).skipped).toEqual([{ id, why: why("already") }]);
    rerun.open();
    expect(await kit.settle(id)).toMatchObject({
      status: "completed",
      failureReason: null,
      steps: [{}, { state: "failed" }],
    });
  });
});

describe("pruning", () => {
  async function ageHistory() {
    await query(sql`update intake.events set at = at - interval '31 days'`);
    await query(sql`update intake.steps set closed_at = closed_at - interval '31 days'`);
  }

  test("takes the old history of completed items, and nothing that a Retry or a requeue needs", async () => {
    await kit.run(before(step()), { id: "old" });
    await kit.run(failsOnce(), { id: "failed" });
    await kit.run(
      step((run) => run.finish({ background: [failsOnce()] })),
      { id: "no cover" },
    );
    await ageHistory();
    await kit.run(step(), { id: "new" });
    const others = () => Promise.all(["failed", "no cover", "new"].map(peek));
    const kept = await others();

    expect(await prune({ days: 30 })).toBe(1);
    expect(await peek("old")).toMatchObject({ status: "completed", steps: [], events: [] });
    expect(await others()).toEqual(kept);
    await reprocessItem("old");
    await kit.settle("old");
    expect(await notesOf("old")).toEqual(["first step", "first step"]);
  });

  test.each([0, -1, Number.NaN])("refuses %d days", (days) =>
    expect(prune({ days })).rejects.toThrow("positive number"),
  );

  test("follows the sweep in the reaper task", async () => {
    await kit.run(step(), { id: "old" });
    await ageHistory();
    kit.crashNext(other);
    await kit.run(step(undefined, { task: other }), { id: "stuck" });

    const run = await tasks.trigger("reap-stuck-items", {});
    expect(await kit.settle("stuck")).toMatchObject({ status: "failed", failureReason: "crashed" });
    expect((await runs.retrieve(run.id)).output).toEqual({ checked: 1, changed: 1, pruned: 1 });
  });
});
