import { describe, expect, test } from "vitest";
import { cancelItem } from "../../db/items/cancel.js";
import { deleteItems } from "../../db/items/delete.js";
import { expediteItem } from "../../db/items/expedite.js";
import { startItems } from "../../db/items/start.js";
import { CLAIM_SIZE, lookForReadySteps } from "../../db/outbox/claim-steps.js";
import { WINDOW_PER_HOST, WINDOW_PER_TASK } from "../../db/outbox/release-steps.js";
import { saveSettings } from "../../db/save-settings.js";
import { postponeWhileOffline } from "../../db/steps/postpone.js";
import { transition } from "../../db/transition.js";
import { onPostgres } from "../support/database.js";
import { child, DISPATCHER, spec, useLedger } from "./ledger.js";

const ledger = useLedger();
const HOUR_MS = 3_600_000;

const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const saveBulk = (count: number, task: string, host?: string) =>
  ledger.saveAll(
    times(count, () => spec(task, { host })),
    { bulk: true },
  );
const queued = async (filter = {}) =>
  (await ledger.steps()).filter(
    (step) => step.state === "queued" && Object.entries(filter).every(([key, value]) => step[key] === value),
  );
const endHolds = () => ledger.sql("update intake.holds set until = now() - interval '1 second'");
const set = (scope: string, value) => ledger.commit([], (t) => saveSettings(t, scope, value));

describe("the window", () => {
  test("takes so many steps of each task, oldest first", async () => {
    const ids = await saveBulk(WINDOW_PER_TASK + 5, "read");
    await saveBulk(3, "write");

    expect((await queued({ task: "read" })).map(({ itemId }) => itemId)).toEqual(ids.slice(0, WINDOW_PER_TASK));
    expect(await queued({ task: "write" })).toHaveLength(3);
  });

  test("takes one more for each that succeeds, fails, waits for children, is cancelled or is deleted", async () => {
    await saveBulk(WINDOW_PER_TASK + 10, "read");
    const ways = [
      async (step) => ledger.finish(await ledger.start(step)),
      async (step) => ledger.fail(await ledger.start(step)),
      async (step) => {
        const holder = await ledger.start(step);
        await ledger.addChildren(holder, [child("leaf")]);
        await ledger.finish(holder);
      },
      ({ itemId }) => ledger.commit(itemId, (t) => cancelItem(t, itemId)),
      ({ itemId }) => ledger.commit(itemId, (t) => deleteItems(t, [itemId])),
    ];
    for (const leave of ways) {
      await leave((await queued({ task: "read" }))[0]);
      expect(await queued({ task: "read" })).toHaveLength(WINDOW_PER_TASK);
    }
  });

  test("takes a few steps of one host, whatever their tasks", async () => {
    await ledger.saveAll(
      times(10, (index) => spec(index % 2 ? "read" : "write", { host: "a.test" })),
      { bulk: true },
    );
    expect(await queued()).toHaveLength(WINDOW_PER_HOST);

    await ledger.finish(await ledger.start((await queued())[0]));
    expect(await queued()).toHaveLength(WINDOW_PER_HOST);
  });

  test("is not filled by one slow host", async () => {
    await saveBulk(3 * WINDOW_PER_TASK, "read", "a-slow.test");
    await saveBulk(5, "read", "quick.test");

    for (let done = 0; done < 5; done++)
      await ledger.finish(await ledger.start((await queued({ host: "quick.test" }))[0]));
    expect((await queued()).map(({ host }) => host)).toEqual(Array(WINDOW_PER_HOST).fill("a-slow.test"));
  });

  test("gives the room of a step that waits for its retry to another host", async () => {
    await ledger.saveAll(
      times(WINDOW_PER_TASK + 1, (index) => spec("read", { host: `${index}.test` })),
      { bulk: true },
    );
    await ledger.retryLater(await ledger.start((await queued())[0]));

    expect(await queued()).toHaveLength(WINDOW_PER_TASK);
  });

  test("bounds children too", async () => {
    await ledger.save(spec("root"));
    await ledger.fanOut(
      "root",
      times(WINDOW_PER_TASK + 5, (index) => ({ key: String(index), step: spec("leaf") })),
    );
    expect(await queued()).toHaveLength(WINDOW_PER_TASK);
  });

  test.runIf(onPostgres)("holds its bounds when many save at once", async () => {
    await Promise.all(times(8, () => Promise.all([saveBulk(30, "read"), saveBulk(3, "fetch", "a.test")])));

    expect(await queued({ task: "read" })).toHaveLength(WINDOW_PER_TASK);
    expect(await queued({ task: "fetch" })).toHaveLength(WINDOW_PER_HOST);
  });
});

describe("a hold", () => {
  test("keeps bulk steps from a host that asked for a wait, until the wait is over", async () => {
    await saveBulk(4, "read", "busy.test");
    const [first, second] = await queued();
    await ledger.retryLater(await ledger.start(first), { requestedWaitMs: HOUR_MS });

    expect(await ledger.start(second)).toBeUndefined();
    expect(await ledger.stepById(second.id)).toMatchObject({ state: "pending", attempts: 0 });
    await saveBulk(1, "read", "other.test");
    expect((await queued()).map(({ host }) => host)).toEqual(["other.test"]);

    await endHolds();
    await ledger.dispatch();
    expect(await queued({ host: "busy.test" })).toMatchObject([{ id: second.id }]);
  });

  test("is never shortened", async () => {
    await saveBulk(2, "read", "busy.test");
    const [first, second] = await Promise.all((await queued()).map((step) => ledger.start(step)));
    await ledger.retryLater(first, { requestedWaitMs: HOUR_MS });
    await ledger.retryLater(second, { requestedWaitMs: 1 });

    expect(await ledger.sql("select from intake.holds where until > now() + interval '50 minutes'")).toHaveLength(1);
  });

  test("covers every host while the machine is offline, and costs no attempt", async () => {
    await saveBulk(1, "read", "a.test");
    const holder = await ledger.start("read");
    await ledger.commit(holder.itemId, (t) => postponeWhileOffline(t, holder, HOUR_MS));
    await saveBulk(1, "read", "b.test");
    await saveBulk(1, "local");
    expect(await queued()).toMatchObject([{ task: "local" }]);

    await endHolds();
    await ledger.dispatch();
    expect(await queued({ task: "read" })).toMatchObject([{ attempts: 0 }, { attempts: 0 }]);
  });
});

describe("a pause", () => {
  test("holds a task's steps, bulk or not, until it is lifted", async () => {
    await set("read", { paused: true });
    await Promise.all([saveBulk(2, "read"), ledger.save(spec("read")), ledger.save(spec("write"))]);
    expect(await queued()).toMatchObject([{ task: "write" }]);

    await set("read", {});
    expect(await queued({ task: "read" })).toHaveLength(3);
  });

  test("of all tasks spares one whose own record says so", async () => {
    await set("all", { paused: true });
    await set("write", { paused: false });
    await Promise.all([saveBulk(1, "read"), saveBulk(1, "write")]);

    expect(await queued()).toMatchObject([{ task: "write" }]);
  });

  test("keeps a paused task's steps from taking their host's turns", async () => {
    await set("read", { paused: true });
    await saveBulk(5, "read", "a.test");
    await saveBulk(5, "write", "a.test");

    expect(await queued({ task: "write" })).toHaveLength(WINDOW_PER_HOST);
  });
});

describe("a user's action", () => {
  test("passes a full window and a hold, and so do its successor and its children", async () => {
    await saveBulk(WINDOW_PER_TASK + 5, "read");
    await ledger.sql("insert into intake.holds values ('busy.test', now() + interval '1 hour')");
    const step = spec("read", { host: "busy.test" });
    const itemId = await ledger.save(step);

    await ledger.finish(await ledger.start("read"), { next: step });
    await ledger.fanOut("read", [{ key: "only", step }]);
    expect(await queued({ itemId })).toMatchObject([{ childKey: "only" }]);
  });

  test("gets its child the next turn on a host", async () => {
    await saveBulk(5, "read", "a.test");
    await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("leaf", undefined, { host: "a.test" })]);
    expect(await ledger.step("leaf")).toMatchObject({ state: "pending" });

    await ledger.finish(await ledger.start((await queued())[0]));
    expect((await queued()).map(({ task }) => task)).toEqual(["read", "leaf"]);
  });

  test("is claimed before bulk steps that are older", async () => {
    const elsewhere = { engine: undefined, subscriptions: [] };
    const start = (steps, bulk: boolean) => transition(ledger.db, elsewhere, [], (t) => startItems(t, steps, { bulk }));
    await start(Array(2 * CLAIM_SIZE).fill({ step: spec("read") }), true);
    await start([{ id: "mine", step: spec("read") }], false);

    const { news } = await transition(ledger.db, DISPATCHER, [], lookForReadySteps);
    expect(news.claims).toHaveLength(CLAIM_SIZE);
    expect(news.claims.map(({ itemId }) => itemId)).toContain("mine");
  });

  test("takes an item out of the line of bulk work", async () => {
    const itemId = (await saveBulk(5, "read", "a.test")).at(-1);

    expect(await ledger.commit(itemId, (t) => expediteItem(t, itemId))).toBe(true);
    expect(await queued({ itemId })).toMatchObject([{ bulk: false }]);
  });
});
