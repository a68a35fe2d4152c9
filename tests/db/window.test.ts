import { describe, expect, test } from "vitest";
import { CLAIM_SIZE } from "../../db/ledger/functions/claim-work.js";
import { OPEN_PER_DEPENDENCY, WINDOW_PER_HOST, WINDOW_PER_TASK } from "../../db/ledger/functions/lines.js";
import { saveSettings } from "../../db/ledger/functions/settings.js";
import { startItems } from "../../db/ledger/functions/start-items.js";
import { onPostgres } from "../support/database.js";
import { cancelling, child, deleting, expediting, HOUR_MS, spec, useLedger } from "./ledger.js";

const ledger = useLedger({ stopsClock: true });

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
const set = (scope: string, value) => ledger.commit((t) => t(saveSettings, { scope, value }));

describe("the window", () => {
  test("takes so many steps of each task, oldest first", async () => {
    const ids = await saveBulk(WINDOW_PER_TASK + 5, "read");
    await saveBulk(3, "write");

    expect((await queued({ task: "read" })).map(({ itemId }) => itemId)).toEqual(ids.slice(0, WINDOW_PER_TASK));
    expect(await queued({ task: "write" })).toHaveLength(3);
  });

  test("takes the oldest first, whatever the hosts are called and however many wait for a busy one", async () => {
    await saveBulk(450, "read", "m-busy.test");
    const hosts = times(WINDOW_PER_TASK + 20, (index) => `${999 - index}.test`);
    await ledger.saveAll(
      hosts.map((host) => spec("read", { host })),
      { bulk: true },
    );
    const expected = (count) => ["m-busy.test", "m-busy.test", ...hosts.slice(count, count + WINDOW_PER_TASK - 2)];
    expect((await queued()).map(({ host }) => host)).toEqual(expected(0));

    for (const host of ["m-busy.test", hosts[0], hosts[1]])
      await ledger.finish(await ledger.start((await queued({ host }))[0]));
    expect((await queued()).map(({ host }) => host)).toEqual(expected(2));
  });

  test("gives a host's turn to the oldest step, whatever its task is called", async () => {
    await saveBulk(3, "write", "a.test");
    await saveBulk(3, "read", "a.test");
    await ledger.finish(await ledger.start((await queued())[0]));

    expect((await queued()).map(({ task }) => task)).toEqual(["write", "write"]);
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
      ({ itemId }) => ledger.commit(cancelling(itemId)),
      ({ itemId }) => ledger.commit(deleting(itemId)),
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
    await ledger.retryLater(await ledger.start((await queued())[0]), { inNewRun: true });

    expect(await queued()).toHaveLength(WINDOW_PER_TASK);
  });

  test("keeps no place for children that are delayed, and takes them when their time has come", async () => {
    const later = (index) => ({ key: String(index), step: spec("leaf", { triggerOptions: { delay: "1w" } }) });
    await ledger.save(spec("root"));
    await ledger.fanOut("root", times(WINDOW_PER_TASK, later));
    await ledger.save(spec("other"));
    await ledger.fanOut("other", [child("leaf")]);
    expect(await queued()).toMatchObject([{ childKey: "leaf" }]);

    await ledger.pass(7 * 24 * HOUR_MS - 1);
    await ledger.dispatch();
    expect(await queued()).toHaveLength(1);
    await ledger.pass(1);
    await ledger.dispatch();
    expect(await queued()).toHaveLength(WINDOW_PER_TASK);
  });

  test.for([
    ["many hosts", (index) => `${index}.test`],
    ["one host", () => "a.test"],
  ])("lets owners take turns, on %s", async ([, hostOf]) => {
    await set("all", { paused: true });
    for (const [owner, count] of [
      ["b", 3 * WINDOW_PER_TASK],
      ["a", 3],
      ["c", 3],
    ]) {
      const items = times(count, (index) => ({ owner, step: spec("read", { host: hostOf(index) }) }));
      await ledger.commit((t) => t(startItems, { items, bulk: true }));
    }
    await set("all", {});
    for (let done = 0; done < 9; done++) {
      const [{ id }] = await ledger.sql(`select steps.id from intake.steps join intake.items on items.id = item_id
        where state = 'queued' order by owner = 'b', steps.seq limit 1`);
      await ledger.finish(await ledger.start({ id }));
    }

    expect(await ledger.sql("select from intake.items where owner <> 'b' and status = 'completed'")).toHaveLength(6);
  });

  test("gives every owner a turn on a host before any has a second, with more owners than open lines", async () => {
    const owners = times(2 * OPEN_PER_DEPENDENCY + 3, (index) => `owner${100 + index}`);
    const items = owners.flatMap((owner) => times(3, () => ({ owner, step: spec("read", { host: "a.test" }) })));
    await set("all", { paused: true });
    await ledger.commit((t) => t(startItems, { items, bulk: true }));
    await ledger.pass(1);
    await set("all", {});
    for (const _ of owners.slice(WINDOW_PER_HOST)) {
      await ledger.pass(1);
      await ledger.finish(await ledger.start((await queued())[0]));
    }

    const served = await ledger.sql(
      "select owner from intake.items join intake.steps on item_id = items.id where state <> 'pending' order by owner",
    );
    expect(served.map(({ owner }) => owner)).toEqual(owners);
    expect(await ledger.sql("select from intake.lines where opens_at is null")).toHaveLength(OPEN_PER_DEPENDENCY);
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

describe("a pause", () => {
  test("holds a task's steps, bulk or not, until it is lifted", async () => {
    await set("read", { paused: true });
    await Promise.all([saveBulk(2, "read"), ledger.save(spec("read")), ledger.save(spec("write"))]);
    expect(await queued()).toMatchObject([{ task: "write" }]);

    await set("read", {});
    expect(await queued({ task: "read" })).toHaveLength(3);
  });

  test("turns away a run that was queued or waiting for its retry, and spends no attempt", async () => {
    await ledger.saveAll([spec("read"), spec("write")]);
    await ledger.retryLater(await ledger.start("write"));
    await set("all", { paused: true });
    expect([await ledger.start("read"), await ledger.start("write")]).toEqual([undefined, undefined]);
    expect(await ledger.steps()).toMatchObject([
      { state: "pending", attempts: 0 },
      { state: "pending", attempts: 1 },
    ]);

    await ledger.pass(1000);
    await set("all", {});
    expect(await ledger.steps()).toMatchObject([{ state: "queued" }, { state: "retry_wait" }]);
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
    await ledger.sql(
      "insert into intake.breakers (dependency, state, until) values ('busy.test', 'open', '2100-01-01')",
    );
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
    const start = (steps, bulk: boolean) => ledger.call(startItems, { items: steps, bulk });
    await start(Array(2 * CLAIM_SIZE).fill({ step: spec("read") }), true);
    await start([{ id: "mine", step: spec("read") }], false);

    const claims = await ledger.claim();
    expect(claims).toHaveLength(CLAIM_SIZE);
    expect(claims.map(({ itemId }) => itemId)).toContain("mine");
  });

  test("takes an item out of the line of bulk work", async () => {
    const itemId = (await saveBulk(5, "read", "a.test")).at(-1);

    expect(await ledger.commit(expediting(itemId))).toBe(true);
    expect(await queued({ itemId })).toMatchObject([{ bulk: false }]);
  });
});
