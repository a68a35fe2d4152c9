import { runs } from "@trigger.dev/sdk";
import { describe, expect, test } from "vitest";
import {
  cancelItem,
  claimFailedRetry,
  countChildren,
  deleteItem,
  listChildren,
  startItem,
  sweep,
} from "../../../trigger/index.js";
import { other } from "./project/steps.js";
import { gate } from "./rig/director.js";
import { history, peek, startRig } from "./rig/rig.js";

const { kit, step } = await startRig();

const NONE = { unprocessed: 0, processed: 0, ignored: 0, unsuccessful: 0 };
const failing = (reason) => step((run) => run.fail(reason, { permanent: true }));
const returning = (result) => step((run) => run.finish({ result }));
const parentOf = (children, next) => step((run) => run.addChildren(children).then(() => run.finish({ next })));
const keysOf = (children) => children.map(({ childKey }) => childKey);
const failuresOf = (item) => history(item).filter((line) => /^(item_)?failed/.test(line));
const untilSteps = (id, states) =>
  expect.poll(async () => (await peek(id)).steps.map(({ state }) => state)).toEqual(states);

test("the successor starts once, after every child, and reads their results and ignored failures", async () => {
  const read = [];
  const successor = step(async (run) =>
    read.push(await run.listChildren("processed"), await run.listChildren("ignored")),
  );
  const children = [
    { key: "a", step: returning({ pages: 4 }) },
    { key: "b", step: failing("unreadable"), onFailure: "ignore" },
    { key: "c", step: step((run) => (run.attempt === 1 ? run.fail("busy") : run.finish({ result: "42" }))) },
  ];
  const item = await kit.run(parentOf(children, successor));
  expect(item.status).toBe("completed");
  expect(read).toMatchObject([
    [
      { childKey: "a", result: { pages: 4 } },
      { childKey: "c", result: "42" },
    ],
    [{ childKey: "b", failureReason: "unreadable", failureMessage: "It was unreadable." }],
  ]);
  expect(await countChildren(item.steps[0].id)).toEqual({ ...NONE, processed: 2, ignored: 1 });

  const first = await listChildren(item.steps[0].id, "processed", { limit: 1 });
  const second = await listChildren(item.steps[0].id, "processed", { limit: 1, cursor: first.nextCursor });
  expect([keysOf(first.children), keysOf(second.children), second.nextCursor]).toEqual([["a"], ["c"], null]);
});

test("a waiting parent holds no run, and the sweep leaves it alone", async () => {
  const child = gate();
  const id = await startItem({ step: parentOf([{ key: "a", step: step(child.wait) }]) });
  await untilSteps(id, ["waiting_children", "running"]);
  const [parent] = (await peek(id)).steps;
  await expect.poll(async () => (await runs.retrieve(parent.runId)).status).toBe("COMPLETED");
  expect(await sweep()).toEqual({ checked: 1, changed: 0 });
  expect((await peek(id)).status).toBe("processing");
  child.open();
  expect((await kit.settle(id)).status).toBe("completed");
});

test("children run while their parent does, and it may add more after the first have finished", async () => {
  const script = async (run) => {
    await run.addChildren([{ key: "a", step: step() }]);
    await untilSteps(run.itemId, ["running", "succeeded"]);
    await run.addChildren([{ key: "b", step: step() }]);
  };
  const item = await kit.run(step(script));
  expect(item.status).toBe("completed");
  expect(await countChildren(item.steps[0].id)).toEqual({ ...NONE, processed: 2 });
});

test("a parent with no children at all goes on at once", async () => {
  expect(await kit.run(parentOf([], step()))).toMatchObject({ status: "completed", steps: [{}, {}] });
});

test("a parent's repeated attempt adds no child twice", async () => {
  const children = ["a", "b"].map((key) => ({ key, step: step() }));
  const item = await kit.run(step((run) => run.addChildren(children).then(() => run.attempt < 3 && run.fail("busy"))));
  expect(item.status).toBe("completed");
  expect(keysOf(item.steps)).toEqual([null, "a", "b"]);
});

test("a child's successor or fallback takes its place", async () => {
  const children = [
    { key: "a", step: step((run) => run.finish({ next: returning("second half") })) },
    { key: "b", step: { ...failing("gone"), fallback: returning("stand-in") } },
  ];
  const item = await kit.run(parentOf(children));
  expect(item.status).toBe("completed");
  const processed = (await listChildren(item.steps[0].id, "processed")).children;
  expect(Object.fromEntries(processed.map(({ childKey, result }) => [childKey, result]))).toEqual({
    a: "second half",
    b: "stand-in",
  });
});

describe("a child's final failure", () => {
  test("fails a waiting parent with the child's reason, and drops and cancels its sibling", async () => {
    const [sibling, doomed] = [gate(), gate()];
    const children = [
      { key: "sibling", step: step((run) => Promise.all([sibling.wait(run), run.untilCancelled()])) },
      { key: "doomed", step: step((run) => doomed.wait(run).then(() => run.fail("unreadable", { permanent: true }))) },
    ];
    const id = await startItem({ step: parentOf(children, step()) });
    await untilSteps(id, ["waiting_children", "running", "running"]);
    sibling.open();
    doomed.open();

    const item = await kit.settle(id);
    expect(item.steps.map(({ state }) => state)).toEqual(["failed", "dropped", "failed"]);
    expect(failuresOf(item)).toEqual([
      "failed 1 unreadable non_retryable",
      "failed 1 unreadable child_failed",
      "item_failed unreadable",
    ]);
    expect((await runs.retrieve(item.steps[1].runId)).status).toBe("CANCELED");
    expect(await countChildren(item.steps[0].id)).toEqual({ ...NONE, unprocessed: 1, unsuccessful: 1 });
  });

  test("fails a running parent, whose run is cancelled", async () => {
    const item = await kit.run(
      step((run) => run.addChildren([{ key: "a", step: failing("unreadable") }]).then(() => run.untilCancelled())),
    );
    expect(item).toMatchObject({ status: "failed", failureReason: "unreadable" });
    expect((await runs.retrieve(item.steps[0].runId)).status).toBe("CANCELED");
  });

  test("climbs to the grandparent", async () => {
    const item = await kit.run(
      parentOf([{ key: "middle", step: parentOf([{ key: "leaf", step: failing("unreadable") }]) }]),
    );
    expect(failuresOf(item).slice(1)).toEqual([
      "failed 1 unreadable child_failed",
      "failed 1 unreadable child_failed",
      "item_failed unreadable",
    ]);
  });

  test("stops climbing at an ignore", async () => {
    const middle = parentOf([{ key: "leaf", step: failing("unreadable") }]);
    const item = await kit.run(parentOf([{ key: "middle", step: middle, onFailure: "ignore" }]));
    expect(item.status).toBe("completed");
    expect((await listChildren(item.steps[0].id, "ignored")).children).toMatchObject([{ failureReason: "unreadable" }]);
  });

  test.each([
    ["fail_parent", { status: "failed", failureReason: "timed_out" }],
    ["ignore", { status: "completed" }],
  ])("found by the reaper follows the policy %s", async (onFailure, outcome) => {
    kit.timeOutNext(other);
    const { id, status } = await kit.run(parentOf([{ key: "a", step: step(undefined, { task: other }), onFailure }]));
    expect(status).toBe("processing");
    await kit.sweep();
    expect(await kit.settle(id)).toMatchObject(outcome);
  });
});

test("Retry runs only the children that had not succeeded", async () => {
  const ran = [];
  const flaky = async (run) => {
    if (ran.includes("flaky")) return ran.push("flaky again");
    await expect.poll(async () => (await peek(run.itemId)).steps[1].state).toBe("succeeded");
    ran.push("flaky");
    await run.fail("unreadable", { permanent: true });
  };
  const { id } = await kit.run(
    parentOf([
      { key: "good", step: step(() => ran.push("good")) },
      { key: "flaky", step: step(flaky) },
    ]),
  );
  await claimFailedRetry(id);
  expect((await kit.settle(id)).status).toBe("completed");
  expect(ran).toEqual(["good", "flaky", "flaky again"]);
});

test.each([
  ["cancelling", cancelItem],
  ["deleting", deleteItem],
])("%s the item cancels its children's runs", async (_, action) => {
  const id = await startItem({ step: parentOf([{ key: "a", step: step((run) => run.untilCancelled()) }]) });
  await untilSteps(id, ["waiting_children", "running"]);
  const [, child] = (await peek(id)).steps;
  await action(id);
  expect((await runs.retrieve(child.runId)).status).toBe("CANCELED");
});
