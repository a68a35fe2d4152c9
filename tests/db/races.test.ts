import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { lockItems } from "../../db/ledger/functions/run.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { onPostgres } from "../support/database.js";
import { until } from "../support/product.js";
import {
  adding,
  cancelling,
  cause,
  child,
  deleting,
  failing,
  finishing,
  reprocessing,
  requeuing,
  restarting,
  retrying,
  STOPPED,
  settling,
  spec,
  starting,
  useLedger,
} from "./ledger.js";
import { holdOpen, overlap, waiters } from "./overlap.js";

describe.runIf(onPostgres)("at the same moment", () => {
  const ledger = useLedger();

  /** Overlaps the named transitions in this order, and returns the names of those that took effect. */
  async function winners(moves, order: string[]) {
    const results = await overlap(ledger, ...order.map((name) => moves[name]));
    return order.filter((_, index) => results[index]);
  }

  test.for([
    ["retry", "retry", "retry", "retry", "retry", "retry"],
    ["retry", "requeue", "requeue"],
    ["requeue", "retry", "requeue", "retry"],
  ])("of %s, %s, %s and more, one claims the failure", async (order) => {
    const itemId = await ledger.save(spec("root"));
    const { stepId } = await ledger.fanOut("root", [child("bad")]);
    await ledger.fail(await ledger.start("bad"));
    const moves = { retry: retrying(itemId), requeue: requeuing([{ id: stepId, itemId }]) };

    expect(await winners(moves, order)).toEqual([order[0]]);
    expect(await ledger.steps("root")).toMatchObject([{ state: "failed" }, { state: "queued", requeuedFrom: stepId }]);
    expect(await ledger.steps("bad")).toHaveLength(2);
    expect(await ledger.item(itemId)).toMatchObject({ status: "processing" });
  });

  test("of several reprocessings, one starts", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.finish(await ledger.start("root"));
    const moves = { reprocess: reprocessing(itemId) };

    expect(await winners(moves, Array(3).fill("reprocess"))).toHaveLength(1);
  });

  test.for([
    { order: ["finish", "reap"], status: "completed", history: ["succeeded", "item_completed"] },
    { order: ["reap", "finish"], status: "failed", history: ["failed", "item_failed"] },
    { order: ["reap", "reap"], status: "failed", history: ["failed", "item_failed"] },
    { order: ["finish", "redispatch"], status: "completed", history: ["succeeded", "item_completed"] },
    { order: ["redispatch", "finish"], status: "processing", history: ["warning"] },
    { order: ["redispatch", "redispatch"], status: "processing", history: ["warning"] },
    { order: ["finish", "cancel"], status: "completed", history: ["succeeded", "item_completed"] },
    { order: ["cancel", "finish"], status: "failed", history: ["failed", "item_failed"] },
    { order: ["restart", "finish"], status: "processing", history: ["dropped", "enqueued"] },
  ])("of $order, only the first settles a running step", async ({ order, status, history }) => {
    const itemId = await ledger.save(spec("root"));
    const holder = await ledger.start("root");
    const read = await ledger.step("root");
    const moves = {
      finish: finishing(holder),
      reap: settling(read, { is: "died", cause: cause("crashed", { permanent: true }) }),
      redispatch: settling(read, STOPPED),
      cancel: cancelling(itemId),
      restart: restarting(itemId),
    };

    expect(await winners(moves, order)).toEqual([order[0]]);
    expect(await ledger.item(itemId)).toMatchObject({ status });
    expect((await ledger.events(itemId)).map(({ type }) => type)).toEqual(["enqueued", "started", ...history]);
  });

  test("a cancel reaches the successor that a finish is just creating", async () => {
    const itemId = await ledger.save(spec("root"));
    const finish = finishing(await ledger.start("root"), { next: spec("next") });
    await overlap(ledger, finish, cancelling(itemId));

    expect(await ledger.states()).toEqual({ root: "succeeded", next: "failed" });
    expect(await ledger.item(itemId)).toMatchObject({ status: "failed", failureReason: "cancelled" });
  });

  test.for([
    { order: ["finish", "delete"], won: ["finish", "delete"] },
    { order: ["delete", "finish"], won: ["delete"] },
  ])("$order leave nothing behind", async ({ order, won }) => {
    const itemId = await ledger.save(spec("root"));
    const moves = {
      finish: finishing(await ledger.start("root"), { next: spec("next") }),
      delete: deleting(itemId),
    };

    expect(await winners(moves, order)).toEqual(won);
    expect(await ledger.steps()).toEqual([]);
    expect(await ledger.events(itemId)).toEqual([]);
  });

  test("of two runs, one takes a pending step", async () => {
    const newItem = { id: "item", step: spec("root") };
    const { claims } = await ledger.commitAndClaim((t) => t(startItems, { items: [newItem], bulk: false }));
    const run = { itemId: "item", stepId: claims[0].id, dispatchId: claims[0].dispatchId, task: "root", runAttempt: 1 };
    const moves = {
      a: starting({ ...run, runId: "a" }),
      b: starting({ ...run, runId: "b" }),
    };

    expect(await winners(moves, ["a", "b"])).toEqual(["a"]);
    expect(await ledger.step("root")).toMatchObject({ runId: "a", attempts: 1 });
  });

  test("two children fail, and the parent fails once, for the first one's reason", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("one"), child("two")]);
    await overlap(ledger, failing(await ledger.start("one"), "first"), failing(await ledger.start("two"), "second"));

    expect(await ledger.events(itemId, "failed")).toMatchObject([{ task: "one" }, { task: "root", reason: "first" }]);
    expect(await ledger.events(itemId, "item_failed")).toMatchObject([{ reason: "first" }]);
  });

  test.for([
    ["succeeds", finishing],
    ["is ignored", failing],
  ])("the last two children end, one of which %s, and the successor starts once", async ([, ending]) => {
    const _itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("one"), child("two", "ignore")], { next: spec("next") });
    await overlap(ledger, finishing(await ledger.start("one")), ending(await ledger.start("two")));

    expect(await ledger.steps("next")).toMatchObject([{ state: "queued" }]);
  });

  test.for([
    ["parent", "child"],
    ["child", "parent"],
  ])("a %s and its %s finish, and the parent is not left waiting", async (order) => {
    const itemId = await ledger.save(spec("root"));
    const parent = await ledger.start("root");
    await ledger.addChildren(parent, [child("only")]);
    await winners({ parent: finishing(parent), child: finishing(await ledger.start("only")) }, order);

    expect(await ledger.events(itemId, "item_completed")).toHaveLength(1);
  });

  test.for([
    { order: ["add", "fail"], late: { late: "dropped" } },
    { order: ["fail", "add"], late: {} },
  ])("a parent is still adding children when one fails, in the order $order", async ({ order, late }) => {
    const _itemId = await ledger.save(spec("root"));
    const parent = await ledger.start("root");
    await ledger.addChildren(parent, [child("bad")]);
    const moves = { add: adding(parent, [child("late")]), fail: failing(await ledger.start("bad")) };
    await winners(moves, order);

    expect(await ledger.states()).toEqual({ root: "failed", bad: "failed", ...late });
  });

  test("a delete and a dispatcher that is claiming the item's child do not deadlock", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("leaf")]);
    // A release and a claim write one row twice, which makes Postgres check its foreign keys, and so lock its parent.
    const write = (t) => t.tx.execute(sql`update intake.steps set attempts = attempts where task = 'leaf'`);
    let deleted: Promise<boolean>;

    await ledger.commit(async (t) => {
      await write(t);
      deleted = ledger.commit(deleting(itemId));
      await until("the delete to wait", () => waiters(ledger));
      await write(t);
    });
    expect(await deleted).toBe(true);
  });

  test("transitions that name the same items in opposite orders do not deadlock", async () => {
    const [a, b, c] = await ledger.saveAll([spec("a"), spec("b"), spec("c")]);
    const middle = await holdOpen(ledger, (t) => t(lockItems, { itemIds: [b] }));
    const both = Promise.all(
      [
        [a, b, c],
        [c, b, a],
      ].map((ids) => ledger.commit(async (t) => (await t(lockItems, { itemIds: ids })).length)),
    );
    await until("both to wait", async () => (await waiters(ledger)) === 2).finally(middle.release);

    expect(await both).toEqual([3, 3]);
  });

  test("calls that start the same ids in opposite orders do not deadlock", async () => {
    const start = (ids) => (t) => t(startItems, { items: ids.map((id) => ({ id, step: spec(id) })), bulk: false });
    const middle = await holdOpen(ledger, start(["b"]));
    const both = Promise.all([ledger.commit(start(["a", "b", "c"])), ledger.commit(start(["c", "b", "a"]))]);
    await until("both to wait", async () => (await waiters(ledger)) === 2).finally(middle.release);

    expect((await both).flat().sort()).toEqual(["a", "c"]);
  });

  test("a transaction that is open after a finish keeps no other from the window or the lines", async () => {
    await ledger.saveAll(Array(4).fill(spec("read", { host: "a.test" })), { bulk: true });
    const [first, second] = await Promise.all((await ledger.steps()).slice(0, 2).map((step) => ledger.start(step)));
    const open = await holdOpen(ledger, finishing(first));
    expect(await ledger.sql("select from intake.lines for update skip locked")).toHaveLength(1);
    await ledger.finish(second);

    expect((await ledger.steps()).map(({ state }) => state)).toEqual(["running", "succeeded", "queued", "pending"]);
    open.release();
    await open.committed;
  });

  test("a transition that waited for the lock is dated after the one that held it", async () => {
    const itemId = await ledger.save(spec("root"));
    const first = await holdOpen(ledger, (t) => t(lockItems, { itemIds: [itemId] }));
    const second = ledger.commit(cancelling(itemId)).then(() => ledger.item(itemId));
    await until("the second to wait", () => waiters(ledger));
    const [{ ms }] = await ledger.sql("select floor(extract(epoch from clock_timestamp()) * 1000) as ms");
    first.release();

    expect((await second).statusChangedAt.getTime()).toBeGreaterThanOrEqual(Number(ms));
  });
});
