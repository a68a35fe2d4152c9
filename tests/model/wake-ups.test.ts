// With no server and no schedule, the ledger has the reaper run whenever something needs a look.
import { expect, test } from "vitest";
import * as starting from "../../db/ledger/functions/start-items.js";
import { call } from "../../db/ledger/transition.js";
import { database, dispatch, getItem, startItem, startItems } from "../../trigger/index.js";
import { dispatchAndSurvey } from "../../trigger/library/engine/dispatch.js";
import { takeBackSteps } from "../../trigger/library/engine/sweep.js";
import { isWakeUp } from "./engine.js";
import { HOUR, MINUTE, SECOND, spec, useWorld } from "./world.js";

const world = await useWorld();

const DAY = 24 * HOUR;
const OUT_OF_MEMORY = { message: "trigger.dev internal error (TASK_PROCESS_OOM_KILLED)" };
const wakeUps = () => [...world.engine.runs.values()].filter(isWakeUp);

async function running(step = spec("read")) {
  const id = await startItem({ step });
  const [run] = world.ready;
  await world.start(run);
  return { id, run };
}

test.for([0, 1, 44, 59, 60, 61, 3600])(
  "a run that dies after %i s shows within a minute and the reaper's start",
  async (seconds) => {
    const { id, run } = await running();
    await world.runFor(seconds * SECOND);
    world.engine.end(run, "CRASHED", OUT_OF_MEMORY);
    await world.runFor(MINUTE);
    expect(await getItem(id)).toMatchObject({ status: "failed", failureReason: "crashed" });
  },
);

test("many commits share one wake-up, and nothing runs once nothing is open", async () => {
  for (let count = 0; count < 20; count++) {
    await startItem({ step: spec("read") });
    await world.runFor(SECOND);
  }
  await world.runFor(DAY);
  expect([wakeUps().length, world.engine.alive]).toEqual([1, []]);
});

test("looks at a run that is delayed by a week grow further apart, and begin again when it is due", async () => {
  const id = await startItem({ step: spec("read", { triggerOptions: { delay: "1w" } }) });
  await world.runFor(7 * DAY - SECOND);
  expect(wakeUps().length).toBeLessThan(30);

  await world.clock.pass(SECOND);
  world.engine.end(world.ready[0], "CRASHED", OUT_OF_MEMORY);
  await world.runFor(MINUTE);
  expect((await getItem(id)).status).toBe("completed");
});

test("so do looks at a run that is suspended in a wait, until it says that it has resumed", async () => {
  const { id, run } = await running();
  const { retrieve } = world.engine.client.runs;
  world.engine.client.runs.retrieve = async () => ({ status: "WAITING" });
  await world.runFor(7 * DAY);
  world.engine.client.runs.retrieve = retrieve;
  expect(wakeUps().length).toBeLessThan(60);

  await run.attempt.record({});
  world.engine.end(run, "CRASHED", OUT_OF_MEMORY);
  await world.runFor(MINUTE);
  expect((await getItem(id)).status).toBe("failed");
});

test("a delayed bulk step costs one wake-up, at its time", async () => {
  const [id] = await startItems([{ step: spec("read", { triggerOptions: { delay: "1w" } }) }], { bulk: true });
  await world.runFor(7 * DAY);
  expect([wakeUps().length, (await getItem(id)).status]).toEqual([1, "processing"]);
  await world.runFor(15 * SECOND);
  expect((await getItem(id)).status).toBe("completed");
});

test("a step whose trigger's reply was lost is offered again, and gets one run", async () => {
  const { run } = await running();
  world.engine.api = "losing replies";
  await world.succeed(run, { next: spec("write") });
  world.engine.api = "up";
  world.engine.end(world.ready[0], "EXPIRED");
  await world.runFor(3 * MINUTE);
  expect(await world.sql("select state, attempts from intake.steps order by seq")).toEqual(
    Array(2).fill({ state: "succeeded", attempts: 1 }),
  );
});

test("a delay does not begin again when the engine has lost its runs", async () => {
  await startItem({ step: spec("read", { triggerOptions: { delay: "1h" } }) });
  const [{ readyAt }] = world.engine.alive.filter((run) => !isWakeUp(run));
  await world.clock.pass(40 * MINUTE);
  world.engine.forgetEverything();
  await takeBackSteps({ cleanShutdown: false });
  expect(world.engine.alive.filter((run) => !isWakeUp(run))).toMatchObject([{ readyAt }]);
});

test("a dispatch ends when the engine takes none of very many cancellations", async () => {
  await world.sql(
    "insert into intake.cancellations select 'run_gone' || n, '2000-01-01' from generate_series(1, 100) n",
  );
  world.engine.api = "down";
  await dispatch();
  expect(await world.sql("select from intake.cancellations where due_at < '2001-01-01'")).toHaveLength(75);
});

test("a server is told to keep polling once a process with no engine has left it work", async () => {
  await dispatch();
  expect((await dispatchAndSurvey()).mustPoll).toBe(false);
  await call(database().$client, { subscriptions: [], claims: "own" }, starting.startItems, {
    items: [{ step: spec("read") }],
    bulk: false,
  });
  expect((await dispatchAndSurvey()).mustPoll).toBe(true);
  await world.runFor(31 * DAY);
  expect((await dispatchAndSurvey()).mustPoll).toBe(false);
});

test("a wake-up that cannot reach the database, or cannot schedule the next, is tried again", async () => {
  const { id, run } = await running();
  world.losesNextReply = true;
  await world.passUntilWakeUp(2 * MINUTE);
  world.engine.api = "down";
  await world.passUntilWakeUp(2 * MINUTE);
  world.engine.api = "up";
  world.engine.end(run, "CRASHED", OUT_OF_MEMORY);
  await world.runFor(2 * MINUTE);
  expect((await getItem(id)).status).toBe("failed");
});
