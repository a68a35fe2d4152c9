// Work that is triggered from outside must be done whatever becomes of the step that it joined, and a trigger of the
// task that failed takes that task's place.
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import * as intake from "../../trigger/index.js";
import { HOUR, MINUTE, spec, useWorld } from "./world.js";

const world = await useWorld();

const itemId = "order";
const hooks = intake.createItemHooks({ item: ({ owner }) => ({ id: itemId, owner }) });
const plain = (task: string, payload = {}) => hooks.step(task, payload);
const status = async () => (await intake.getItem(itemId))?.status;
const runsOf = (task: string) => [...world.engine.runs.values()].filter((run) => run.task === task && run.attempts > 0);

async function start(task: string) {
  const run = world.working.find((one) => one.task === task) ?? world.ready.find((one) => one.task === task);
  if (!run.attempt) await world.start(run);
  return run;
}
const succeed = async (task: string, outcome = {}) => world.succeed(await start(task), outcome);
async function fanOut(task: string, step) {
  await (await start(task)).attempt.record({ children: [{ key: "only", step }] });
  await succeed(task);
}
const fail = async (task: string) =>
  world.throw(await start(task), new intake.StepError("declined", "No.", { permanent: true }));

test("joined work that fails is not hidden by the root step's fallback", async () => {
  await intake.startItem({ id: itemId, step: spec("read", { fallback: spec("skim") }) });
  await hooks.trigger("charge", {});
  await fail("charge");
  await world.runFor(HOUR);
  expect([await status(), runsOf("skim")]).toEqual(["failed", []]);
});

test("the successor of joined work survives the root step's fallback", async () => {
  await intake.startItem({ id: itemId, step: spec("read", { fallback: spec("skim") }) });
  await hooks.trigger("charge", {});
  await succeed("charge", { next: spec("receipt") });
  await fail("read");
  await world.runFor(HOUR);
  expect([await status(), runsOf("receipt").length]).toEqual(["completed", 1]);
});

test("triggering a failed item again resumes the work that had joined it", async () => {
  await hooks.trigger("read", {});
  await hooks.trigger("charge", {});
  await fail("read");
  await hooks.trigger("read", {});
  await world.runFor(HOUR);
  expect([await status(), runsOf("charge").length]).toEqual(["completed", 1]);
});

test("Retry does not repeat a plain task that had succeeded, and keeps its successor", async () => {
  await hooks.trigger("charge", {});
  await hooks.trigger("thumbnail", {});
  await succeed("charge", { next: await plain("receipt") });
  await fail("thumbnail");
  await intake.claimFailedRetry(itemId);
  await world.runFor(HOUR);
  expect([await status(), runsOf("charge").length, runsOf("receipt").length]).toEqual(["completed", 1, 1]);
});

test("a trigger of the grandchild that failed takes its place, with none of its stored results", async () => {
  await hooks.trigger("plan", {});
  await fanOut("plan", await plain("split"));
  await fanOut("split", await plain("sum", { draft: 1 }));
  await (await start("sum")).attempt.record({ memo: { total: { value: 1 } } });
  await fail("sum");

  await hooks.trigger("sum", { draft: 2 }, { version: "v2" });
  const { steps } = await intake.getItem(itemId);
  expect(steps.at(-1)).toMatchObject({ input: { draft: 2 }, memo: null, triggerOptions: { version: "v2" } });
  await world.runFor(HOUR);
  expect([await status(), ...["plan", "split", "sum"].map((task) => runsOf(task).length)]).toEqual([
    "completed",
    1,
    1,
    2,
  ]);
});

test("work that is triggered along with a row's deletion is done, and the item goes after it", async () => {
  await world.sql("insert into orders values ('order', 'completed')");
  await intake.database().transaction(async (tx) => {
    await hooks.trigger("purge", {}, { tx });
    await tx.execute(sql`delete from orders`);
  });
  await intake.dispatch();
  await world.runFor(HOUR);
  expect([runsOf("purge").length, await status()]).toEqual([1, undefined]);
});

test("a failed row that has no item yet stays failed when another task is triggered", async () => {
  await world.sql("insert into orders values ('order', 'failed')");
  await hooks.trigger("thumbnail", {});
  await world.runFor(HOUR);
  expect([await status(), runsOf("thumbnail").length]).toEqual(["failed", 1]);
});

test("an old row's claim has time for its trigger, and is then put right with no server", async () => {
  await world.sql("insert into orders values ('order', 'completed', '2020-01-01')");
  await world.sql("update orders set status = 'processing'");
  await intake.sweep();
  expect(await status()).toBeUndefined();
  await world.runFor(6 * MINUTE);
  expect(await intake.getItem(itemId)).toMatchObject({ status: "failed", failureReason: "stalled" });
});

test("an item's first step reads as it was given", async () => {
  await hooks.trigger("read", { draft: 1 });
  expect((await intake.getItem(itemId)).firstStep.input).toEqual({ draft: 1 });
});
