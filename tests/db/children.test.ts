import { describe, expect, test } from "vitest";
import { claimLookups } from "../../db/ledger/functions/looks.js";
import { readChildCounts, readChildren } from "../../db/ledger/reads/children.js";
import { readSteps } from "../../db/ledger/reads/item.js";
import { hasRun } from "../../db/ledger/schema/steps.js";
import { cancelling, cause, child, deleting, retrying, STOPPED, settling, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

const NONE = { unprocessed: 0, processed: 0, ignored: 0, unsuccessful: 0 };
const counts = (parentId: string) => readChildCounts(ledger.db, parentId, {});
const succeed = async (task: string, outcome?) => ledger.finish(await ledger.start(task), outcome);
const fail = async (task: string, reason?: string) => ledger.fail(await ledger.start(task), reason);
const retry = (itemId: string) => ledger.commit(retrying(itemId));

describe("a child's failure", () => {
  test.for([
    ["running", async () => {}],
    ["retry_wait", (parent) => ledger.retryLater(parent)],
    ["queued", () => ledger.step("root").then((step) => ledger.commit(settling(step, STOPPED)))],
    ["waiting_children", (parent) => ledger.finish(parent, { next: spec("next") })],
  ])("fails a parent that is %s", async ([state, moveOn]) => {
    const itemId = await ledger.save(spec("root"));
    const parent = await ledger.start("root");
    await ledger.addChildren(parent, [child("bad"), child("sibling")]);
    await moveOn(parent);
    const [before, sibling] = [await ledger.step("root"), await ledger.step("sibling")];
    expect(before.state).toBe(state);

    await fail("bad", "torn_page");

    expect(await ledger.item(itemId)).toMatchObject({ status: "failed", failureReason: "torn_page" });
    expect((await ledger.events(itemId, "failed")).at(-1)).toMatchObject({
      task: "root",
      disposition: { type: "dead_lettered", reason: "child_failed" },
    });
    expect(await counts(parent.stepId)).toEqual({ ...NONE, unsuccessful: 1, unprocessed: 1 });
    const runs = state === "waiting_children" ? [sibling.runId] : [sibling.runId, before.runId];
    expect((await ledger.cancelledRuns()).sort()).toEqual(runs.sort());

    // Whatever is left of the parent's run can add no more, finish nothing and start no attempt.
    expect(await ledger.addChildren(parent, [child("late")])).toBe(false);
    expect(await ledger.finish(parent, { next: spec("next") })).toBe(false);
    expect(await ledger.start("root")).toBeUndefined();
    expect(await ledger.states()).toEqual({ root: "failed", bad: "failed", sibling: "dropped" });
  });

  test("climbs to the grandparent, and drops what is open on every level", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("middle"), child("aunt")]);
    await ledger.fanOut("aunt", [child("cousin")]);
    await ledger.fanOut("middle", [child("bad")]);
    await fail("bad", "torn_page");

    expect(await ledger.states()).toEqual({
      root: "failed",
      middle: "failed",
      bad: "failed",
      aunt: "dropped",
      cousin: "dropped",
    });
    expect(await ledger.events(itemId, "item_failed")).toMatchObject([{ reason: "torn_page" }]);
  });

  test("stops at an ignore, where the successor can read it", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("middle", "ignore")], { next: spec("next") });
    await ledger.fanOut("middle", [child("bad")]);
    await fail("bad", "torn_page");

    expect(await ledger.states()).toEqual({ root: "succeeded", middle: "failed", bad: "failed", next: "queued" });
    expect(await ledger.item(itemId)).toMatchObject({ status: "processing" });
    const { children } = await readChildren(ledger.db, (await ledger.step("next")).predecessorId, "ignored", {});
    expect(children).toMatchObject([{ childKey: "middle", failureReason: "torn_page" }]);
  });

  test("starts the child's own fallback in its place, and the parent waits on", async () => {
    await ledger.save(spec("root"));
    const parent = await ledger.fanOut("root", [child("bad", undefined, { fallback: spec("stand-in") })]);
    await fail("bad");
    expect(await counts(parent.stepId)).toEqual({ ...NONE, unprocessed: 1 });

    await succeed("stand-in");
    expect(await ledger.item(parent.itemId)).toMatchObject({ status: "completed" });
  });

  test("starts the parent's fallback in place of failing the item", async () => {
    const itemId = await ledger.save(spec("root", { fallback: spec("stand-in") }));
    await ledger.fanOut("root", [child("bad")]);
    await fail("bad");

    expect(await ledger.states()).toEqual({ root: "failed", bad: "failed", "stand-in": "queued" });
    expect(await ledger.item(itemId)).toMatchObject({ status: "processing" });
  });

  test("comes too late for a parent that failed first", async () => {
    const itemId = await ledger.save(spec("root"));
    const parent = await ledger.start("root");
    await ledger.addChildren(parent, [child("bad")]);
    const bad = await ledger.start("bad");
    await ledger.fail(parent, "own_fault");

    expect(await ledger.fail(bad, "torn_page")).toBe(false);
    expect(await ledger.item(itemId)).toMatchObject({ failureReason: "own_fault" });
    expect(await counts(parent.stepId)).toEqual({ ...NONE, unprocessed: 1 });
  });

  test.for([
    ["fail_parent", { status: "failed", failureReason: "crashed" }],
    ["ignore", { status: "completed" }],
  ])("is the same when the reaper finds it, under %s", async ([policy, item]) => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("dead", policy)]);
    await ledger.start("dead");
    const dead = await ledger.step("dead");
    await ledger.commit(settling(dead, { is: "died", cause: cause("crashed", { permanent: true }) }));

    expect(await ledger.item(itemId)).toMatchObject(item);
  });
});

describe("a parent", () => {
  test("with no children at all succeeds at once", async () => {
    await ledger.save(spec("root"));
    const parent = await ledger.fanOut("root", [], { next: spec("next") });

    expect(await ledger.states()).toEqual({ root: "succeeded", next: "queued" });
    expect(await counts(parent.stepId)).toEqual(NONE);
  });

  test("cannot succeed while a child, or a child's successor, is unprocessed", async () => {
    await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("one"), child("two", "ignore")], { next: spec("next"), result: { pages: 2 } });
    await succeed("one");
    await succeed("two", { next: spec("two-more") });
    expect(await ledger.states()).toEqual({
      root: "waiting_children",
      one: "succeeded",
      two: "succeeded",
      "two-more": "queued",
    });

    await succeed("two-more");
    expect(await ledger.step("root")).toMatchObject({ state: "succeeded", result: { pages: 2 } });
    expect(await ledger.steps("next")).toHaveLength(1);
  });

  test("waits for its children also when the sweep finds its run completed", async () => {
    const _itemId = await ledger.save(spec("root"));
    await ledger.addChildren(await ledger.start("root"), [child("one")]);
    const root = await ledger.step("root");
    await ledger.commit(settling(root, { is: "succeeded" }));

    expect(await ledger.states()).toEqual({ root: "waiting_children", one: "queued" });
  });

  test("is not finished by children that end before it does", async () => {
    await ledger.save(spec("root"));
    const parent = await ledger.start("root");
    await ledger.addChildren(parent, [child("one")]);
    await succeed("one");
    expect(await ledger.states()).toEqual({ root: "running", one: "succeeded" });

    await ledger.finish(parent);
    expect(await ledger.item(parent.itemId)).toMatchObject({ status: "completed" });
  });

  test("adds no duplicates in a repeated attempt", async () => {
    await ledger.save(spec("root"));
    const first = await ledger.start("root");
    await ledger.addChildren(first, [child("done"), child("moved-on"), child("ignored", "ignore"), child("open")]);
    await succeed("done");
    await succeed("moved-on", { next: spec("successor") });
    await fail("ignored");
    await ledger.retryLater(first);

    const again = ["done", "moved-on", "ignored", "open", "new", "new"].map((task) => child(task));
    await ledger.addChildren(await ledger.start("root"), again);
    const tasks = (await ledger.steps()).map(({ task }) => task);
    expect(tasks).toEqual(["root", "done", "moved-on", "ignored", "open", "successor", "new"]);
  });

  test("that waits is left alone by a sweep and by a restart", async () => {
    await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("one")]);

    expect((await ledger.call(claimLookups, { everyRun: true })).lookups).toMatchObject([{ step: { task: "one" } }]);
    expect(await readSteps(ledger.db, hasRun)).toMatchObject([{ task: "one" }]);
  });

  test("lists its children in pages, each with its result as it was given", async () => {
    await ledger.save(spec("root"));
    const results = ["2024", '{"looks":"like JSON"}', { pages: [1] }, false, 0];
    const parent = await ledger.fanOut(
      "root",
      results.map((_, index) => child(`page-${index}`)),
    );
    for (const [index, result] of results.entries()) await succeed(`page-${index}`, { result });

    const first = await readChildren(ledger.db, parent.stepId, "processed", { limit: 3 });
    const second = await readChildren(ledger.db, parent.stepId, "processed", { limit: 3, cursor: first.nextCursor });
    expect([...first.children, ...second.children].map(({ result }) => result)).toEqual(results);
    expect(second.nextCursor).toBeNull();
  });
});

describe("Retry", () => {
  test("keeps what succeeded at every depth, and runs the rest again", async () => {
    const itemId = await ledger.save(spec("root"));
    const top = [child("done"), child("middle"), child("open")];
    const below = [child("deep-done"), child("bad")];
    const old = await ledger.fanOut("root", top);
    await succeed("done", { result: { kept: true } });
    await ledger.fanOut("middle", below);
    await succeed("deep-done");
    await fail("bad");

    expect(await retry(itemId)).toBe(true);
    const root = await ledger.fanOut("root", top);
    await ledger.fanOut("middle", below);
    for (const task of ["bad", "open"]) await succeed(task);

    expect(await ledger.item(itemId)).toMatchObject({ status: "completed" });
    expect(await ledger.step("root")).toMatchObject({ requeuedFrom: old.stepId });
    expect(await ledger.steps("done")).toMatchObject([{ parentId: root.stepId, attempts: 1, result: { kept: true } }]);
    expect(await ledger.steps("deep-done")).toMatchObject([{ parentId: (await ledger.step("middle")).id }]);
    expect(await counts(root.stepId)).toEqual({ ...NONE, processed: 3 });
  });

  test("resumes a cancelled child at its successor", async () => {
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("first")]);
    await succeed("first", { next: spec("second") });
    await ledger.commit(cancelling(itemId));

    await retry(itemId);
    await ledger.fanOut("root", [child("first")]);
    await succeed("second");
    expect(await ledger.steps("first")).toHaveLength(1);
    expect(await ledger.item(itemId)).toMatchObject({ status: "completed" });
  });
});

test("deleting an item leaves no step, event or file, and cancels every run", async () => {
  const itemId = await ledger.save(spec("root"));
  await ledger.fanOut("root", [child("middle"), child("other")]);
  await ledger.fanOut("middle", [child("leaf")]);
  const leaf = await ledger.start("leaf");
  const other = await ledger.step("other");
  await ledger.sql("insert into intake.files (id, item_id) values (gen_random_uuid(), $1)", [itemId]);
  await ledger.commit(deleting(itemId));

  expect(await ledger.finish(leaf)).toBe(false);
  for (const table of ["items", "steps", "events", "files"])
    expect(await ledger.sql(`table intake.${table}`)).toEqual([]);
  expect((await ledger.cancelledRuns()).sort()).toEqual([leaf.runId, other.runId].sort());
});
