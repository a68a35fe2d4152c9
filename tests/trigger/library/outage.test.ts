import { afterAll, describe, expect, test } from "vitest";
import { database, getHealth, startItem } from "../../../trigger/index.js";
import { once } from "./project/steps.js";
import { startDatabaseProxy } from "./rig/database-proxy.js";
import { history, notesOf, prepareRig, startRig } from "./rig/rig.js";

// Only the worker goes through the proxy. There is one, so that a clock set by one item holds for the next.
const rig = await prepareRig();
const proxy = await startDatabaseProxy(rig.databaseUrl);
const { kit, step, logText } = await startRig({ rig, workers: 1, env: { DATABASE_URL: proxy.url } });
afterAll(() => proxy.close());

const setClockSpeed = (speed) => kit.run(step((run) => run.setClockSpeed(speed)));
const FIRST_TIME = ["enqueued", "started 1", "succeeded 1", "item_completed"];

/** A step whose first attempt calls `strike` and then `last`. Later attempts just return. */
function striking(strike, last, options) {
  let hasStruck = false;
  return step((run) => {
    if (hasStruck) return;
    hasStruck = true;
    strike();
    return last?.(run);
  }, options);
}

describe("a blip costs nothing", () => {
  async function throughBlip(spec) {
    proxy.refusals = 0;
    const id = await startItem({ step: spec });
    await expect.poll(() => proxy.refusals).toBeGreaterThan(1);
    proxy.mend();
    return kit.settle(id);
  }

  test("in onStartAttempt", async () => {
    proxy.cut();
    expect(history(await throughBlip(step(undefined, { task: once })))).toEqual(FIRST_TIME);
  });

  test("in onSuccess", async () => {
    expect(history(await throughBlip(striking(proxy.cut)))).toEqual(FIRST_TIME);
  });

  test("in catchError", async () => {
    const item = await throughBlip(striking(proxy.cut, (run) => run.fail("busy")));
    expect(history(item).slice(2)).toEqual(["retry_scheduled 1 busy", "started 2", "succeeded 2", "item_completed"]);
  });

  test("in onFailure", async () => {
    const item = await throughBlip(striking(proxy.cut, (run) => run.fail("gone", { permanent: true })));
    expect(history(item).slice(2)).toEqual(["failed 1 gone non_retryable", "item_failed gone"]);
  });

  test("at the finish", async () => {
    const item = await throughBlip(striking(proxy.cut, (run) => run.finish({ note: "paid for", next: step() })));
    expect(history(item)).toEqual([...FIRST_TIME.slice(0, -1), ...FIRST_TIME]);
    expect(await notesOf(item.id)).toEqual(["paid for"]);
  });
});

describe("a commit whose reply is lost is not made twice", () => {
  const loseReplyWith = (text: string) => () => Object.assign(proxy, { losesReplyWith: text });
  const loseReply = loseReplyWith("COMMIT\0");

  test("in onStartAttempt", async () => {
    loseReplyWith('"is": "started"')();
    expect(history(await kit.run(step(undefined, { task: once })))).toEqual(FIRST_TIME);
    expect(proxy.losesReplyWith).toBeUndefined();
  });

  test("in onSuccess", async () => {
    expect(history(await kit.run(striking(loseReplyWith('"finished"'))))).toEqual(FIRST_TIME);
    expect(proxy.losesReplyWith).toBeUndefined();
  });

  test("in catchError", async () => {
    const item = await kit.run(striking(loseReplyWith('"observersDue"'), (run) => run.fail("busy")));
    expect(history(item).slice(2)).toEqual(["retry_scheduled 1 busy", "started 2", "succeeded 2", "item_completed"]);
    expect(proxy.losesReplyWith).toBeUndefined();
  });

  test("at the finish, which still says that it held the step", async () => {
    const answers = [];
    const item = await kit.run(
      striking(loseReply, async (run) => answers.push(await run.finish({ note: "once" }), await run.finish())),
    );
    expect(history(item)).toEqual(FIRST_TIME);
    expect(await notesOf(item.id)).toEqual(["once"]);
    expect(answers).toEqual([true, false]);
    expect(proxy.losesReplyWith).toBeUndefined();
  });
});

test("after an outage that outlasts only catchError, the run's next attempt records the true reason", async () => {
  await setClockSpeed(200);
  proxy.losesRequestsWith = "retry_step";
  const item = await kit.run(step((run) => run.attempt === 1 && run.fail("busy")));
  proxy.losesRequestsWith = undefined;
  expect(history(item).slice(2)).toEqual(["warning 1 busy", "started 2", "succeeded 2", "item_completed"]);
  expect(item.events[2].message).toBe("It was busy.");
  expect(item.steps[0].runId).toBe(item.events[1].runId);
});

describe("an outage that outlasts the run is settled by the sweep", () => {
  async function throughOutage(spec, { fromTheStart = false } = {}) {
    await setClockSpeed(200);
    if (fromTheStart) proxy.cut();
    const { id, status } = await kit.run(spec);
    expect(status).toBe("processing");
    proxy.mend();
    await kit.sweep();
    return kit.settle(id);
  }

  test("in onStartAttempt: no attempt is spent, even of a task that allows only one", async () => {
    const item = await throughOutage(step(undefined, { task: once }), { fromTheStart: true });
    expect(history(item)).toEqual(["enqueued", "warning database_unavailable", ...FIRST_TIME.slice(1)]);
  });

  test("in onSuccess: the work is not repeated", async () => {
    expect(history(await throughOutage(striking(proxy.cut)))).toEqual(FIRST_TIME);
  });

  test("in catchError: the attempts that are left still run", async () => {
    const item = await throughOutage(striking(proxy.cut, (run) => run.fail("busy")));
    expect(history(item).slice(2)).toEqual(["warning 1 busy", "started 2", "succeeded 2", "item_completed"]);
    expect(logText()).toContain("An attempt's failure could not be recorded");
  });

  test.each([
    ["a permanent error", { permanent: true }, undefined, "non_retryable"],
    ["the last attempt", {}, { task: once }, "attempts_exhausted"],
  ])("in onFailure after %s: the item gets the true reason", async (_, error, options, why) => {
    const item = await throughOutage(striking(proxy.cut, (run) => run.fail("gone", error), options));
    expect(item).toMatchObject({ status: "failed", failureMessage: "It was gone." });
    expect(history(item).slice(2)).toEqual([`failed 1 gone ${why}`, "item_failed gone"]);
  });

  test("in onFailure after an error that the engine does not retry: no attempt follows", async () => {
    const item = await throughOutage(striking(proxy.cut, (run) => run.callSdkBadly()));
    expect(history(item).slice(2)).toEqual(["failed 1 unknown non_retryable", "item_failed unknown"]);
  });

  test("at the finish: nothing of it is kept, and the attempt is given back", async () => {
    const item = await throughOutage(striking(proxy.cut, (run) => run.finish({ note: "lost", next: step() })));
    expect(history(item).slice(2)).toEqual(["warning 1 database_unavailable", ...FIRST_TIME.slice(1)]);
    expect(await notesOf(item.id)).toEqual([]);
  });
});

test("a full disk spends no attempt, however often it refuses a step", async () => {
  await setClockSpeed(200);
  const sql = database().$client;
  await sql.unsafe(`
    create function no_room() returns trigger language plpgsql as $$ begin raise disk_full; end $$;
    create trigger no_room before update on intake.items for each row when (new.status = 'completed')
    execute function no_room()`);
  const { id } = await kit.run(step((run) => run.finish()));
  await expect
    .poll(async () => {
      await kit.sweep();
      return history(await kit.settle(id)).filter((event) => event === "warning 1 disk_full").length;
    })
    .toBeGreaterThan(4);
  expect(await getHealth()).toMatchObject({ diskFull: true });

  await sql`drop trigger no_room on intake.items`;
  await kit.sweep();
  expect(await kit.settle(id)).toMatchObject({ status: "completed", steps: [{ attempts: 1 }] });
});
