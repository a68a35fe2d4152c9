import { describe, expect, test } from "vitest";
import { endHold } from "../../db/ledger/functions/holds.js";
import { recordSweep } from "../../db/ledger/functions/sweep.js";
import { readHolds } from "../../db/ledger/reads/health.js";
import { expediting, failing, HOUR_MS, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

const saveBulk = (count: number, options, task = "read") =>
  ledger.saveAll(Array(count).fill(spec(task, options)), { bulk: true });
const withRuns = async () => (await ledger.steps()).filter(({ runId, closedAt }) => runId && !closedAt);
const queued = async () => (await ledger.steps()).filter(({ state }) => state === "queued");
const stumble = async (step, { outage = {}, ...rest } = {}) =>
  (await ledger.retryLater(await ledger.start(step), { outage, ...rest })).is;
const succeed = async (step) => ledger.finish(await ledger.start(step));
const held = async () => (await readHolds(ledger.db)).map(({ dependency }) => dependency);
const end = (dependency: string, giveUp: boolean) => ledger.commit((t) => t(endHold, { dependency, giveUp }));

/** Two steps have failed at a host, and the first has been turned away from its retry. Returns the probe. */
async function outageAt(host: string, count = 6) {
  await saveBulk(count, { host });
  const [first, second] = await queued();
  expect([await stumble(first), await stumble(second)]).toEqual(["scheduled", "held"]);
  expect(await ledger.start(first)).toBeUndefined();
  return (await queued())[0];
}

describe("a host at which different steps fail in a row", () => {
  test("is tried by one untried step at a time, at growing intervals, and no attempt is spent", async () => {
    await outageAt("down.test", 10);
    const probes = [];
    for (let round = 0; round < 6; round++) {
      const [probe, ...others] = await withRuns();
      expect([probe.startedAt, others]).toEqual([null, []]);
      probes.push(probe.probeAt.getTime());
      expect(await stumble(probe)).toBe("held");
    }
    const gaps = probes.slice(1).map((at, index) => at - probes[index]);
    expect(gaps[0]).toBeGreaterThanOrEqual(1000);
    expect(gaps.at(-1)).toBeGreaterThan(gaps[0]);
    expect((await ledger.steps()).map(({ attempts }) => attempts)).toEqual([1, ...Array(9).fill(0)]);
    expect(await readHolds(ledger.db)).toMatchObject([{ dependency: "down.test", reason: "busy", steps: 10 }]);
  });

  test("holds no other host, and no user's own action", async () => {
    await outageAt("down.test");
    await saveBulk(1, { host: "up.test" }, "other");
    await ledger.save(spec("mine", { host: "down.test" }));

    expect(await ledger.start("other")).toBeDefined();
    expect(await stumble("mine")).toBe("scheduled");
  });

  test.for(["the probe", "a user's own step"])("is released by the success of %s, oldest first", async (who) => {
    const probe = await outageAt("down.test");
    await ledger.save(spec("mine", { host: "down.test" }));
    await succeed(who === "the probe" ? probe : "mine");

    const oldest = (await ledger.steps("read")).slice(0, 2).map(({ id }) => ({ id, probeAt: null }));
    expect((await withRuns()).filter(({ bulk }) => bulk)).toMatchObject(oldest);
    expect(await ledger.cancelledRuns()).toEqual(who === "the probe" ? [] : [probe.runId]);
  });

  test("is released by any answer, such as a 404", async () => {
    const probe = await outageAt("down.test");
    await ledger.commit(failing(await ledger.start(probe), "gone", { isAnswer: true }));
    expect(await held()).toEqual([]);
  });

  test("is not held again by steps that fail after it has answered another", async () => {
    await succeed(await outageAt("mixed.test"));
    const [first, second] = await withRuns();

    expect([await stumble(first), await stumble(second)]).toEqual(["scheduled", "scheduled"]);
    expect(await held()).toEqual([]);
  });

  test("is held although one of the two steps failed just before its last answer", async () => {
    await saveBulk(4, { host: "down.test" });
    const [early, lucky] = await queued();
    await stumble(early);
    await succeed(lucky);
    await stumble((await queued())[0]);
    await stumble(early);

    expect(await held()).toEqual(["down.test"]);
  });

  test("gives no attempt back to a step that is not safe to repeat", async () => {
    const probe = await outageAt("down.test");
    expect(await stumble(probe, { outage: { mayRepeat: false }, backoffMs: undefined })).toBe("not_retried");
  });

  test("lets its steps go on and fail once their patience is over, with no sweep", async () => {
    await outageAt("down.test");
    const [{ since }] = await readHolds(ledger.db);
    let [probe] = await withRuns();
    while ((await stumble(probe, { outage: { patienceMs: 600_000 } })) === "held") [probe] = await withRuns();

    expect(probe.probeAt - since).toBe(600_000);
    expect(await held()).toEqual([]);
    expect(await stumble((await withRuns()).find(({ id }) => id !== probe.id))).toBe("scheduled");
  });

  test("is forgotten once nothing waits for it", async () => {
    await outageAt("down.test");
    await ledger.sql("delete from intake.items; update intake.holds set until = now() - interval '1 second'");
    await ledger.call(recordSweep, {});
    expect(await ledger.sql("select dependency, state from intake.holds")).toEqual([
      { dependency: "*", state: "watching" },
    ]);
  });
});

describe("a dependency that asks for a pause", () => {
  async function askedToWait() {
    await saveBulk(5, { dependency: "model" });
    const [first, inFlight] = await queued();
    const running = await ledger.start(inFlight);
    expect(await stumble(first, { requestedWaitMs: HOUR_MS / 2, backoffMs: undefined })).toBe("held");
    for (const step of await queued()) if (!step.probeAt) expect(await ledger.start(step)).toBeUndefined();
    return running;
  }
  const waitOf = async () =>
    (await queued()).map(({ probeAt }) => probeAt && Math.round((probeAt - Date.now()) / 600_000));

  test("holds at once, also on a step's last attempt, and is next tried when the pause is over", async () => {
    await askedToWait();
    expect(await waitOf()).toEqual([3]);
  });

  test.for(["a success", "a shorter pause"])("is left alone although %s follows", async (what) => {
    const running = await askedToWait();
    await (what === "a success"
      ? ledger.finish(running)
      : ledger.retryLater(running, { requestedWaitMs: 1, outage: {} }));
    expect(await waitOf()).toEqual([3]);
  });

  test("can be tried now", async () => {
    await askedToWait();
    expect(await end("model", false)).toBe(true);
    expect(await waitOf()).toEqual([expect.closeTo(0)]);

    await succeed((await queued())[0]);
    expect(await waitOf()).toEqual([null, null, null]);
  });

  test("can be given up, and its steps then spend their attempts", async () => {
    await askedToWait();
    expect([await end("model", true), await end("model", true)]).toEqual([true, false]);
    expect(await waitOf()).toEqual([null, null, null, null]);
    expect(await stumble((await queued())[0], { requestedWaitMs: 1000 })).toBe("scheduled");
  });

  test("lets go of a probe that a user asks for", async () => {
    await askedToWait();
    const [{ id, itemId }] = await queued();
    await ledger.commit(expediting(itemId));
    expect(await ledger.stepById(id)).toMatchObject({ state: "queued", bulk: false, probeAt: null });
  });
});

describe("failures on several hosts", () => {
  const hosts = ["a.test", "b.test", "c.test", "d.test", "e.test"];
  const saveOneEach = () =>
    ledger.saveAll(
      hosts.map((host) => spec("read", { host })),
      { bulk: true },
    );

  test("hold every host and nothing else, until a success on any", async () => {
    await saveOneEach();
    const [a, b, c, ...rest] = await queued();
    expect([await stumble(a), await stumble(b), await stumble(c)]).toEqual(["scheduled", "scheduled", "held"]);
    for (const step of [a, b, ...rest]) expect(await ledger.start(step)).toBeUndefined();
    await saveBulk(1, {}, "local");
    expect(await held()).toEqual(["*"]);
    expect(await ledger.start("local")).toBeDefined();

    expect(await stumble((await queued())[0])).toBe("held");
    expect(await queued()).toMatchObject([{ host: "d.test" }]);
    await succeed((await queued())[0]);
    expect((await withRuns()).filter(({ host }) => host)).toHaveLength(4);
  });

  test("hold nothing if another host answered while they waited for theirs", async () => {
    await saveOneEach();
    const [good, ...dead] = await queued();
    const hanging = await Promise.all(dead.map((step) => ledger.start(step)));
    await succeed(good);
    for (const holder of hanging) await ledger.retryLater(holder, { outage: {} });

    expect(await held()).toEqual([]);
  });

  test("are over once a host asks for a pause, and its own probe then waits for that", async () => {
    await saveBulk(3, { host: "a.test" });
    await stumble((await queued())[0], { outage: { offlineForMs: 1000 } });
    for (const step of await queued()) if (!step.probeAt) await ledger.start(step);
    await stumble((await queued())[0], { requestedWaitMs: HOUR_MS / 2 });

    expect(await held()).toEqual(["a.test"]);
    expect(await queued()).toMatchObject([{ probeAt: expect.any(Date) }]);
  });

  test.for([
    ["is down", "null"],
    ["has asked for a pause", "now() + interval '10 minutes'"],
  ])("leave a probe that can run, if all that wait are on a host that %s", async ([, askedUntil]) => {
    await ledger.sql(`update intake.holds set state = 'holding', until = now();
      insert into intake.holds (dependency, state, until, asked_until)
      values ('a.test', 'holding', now() + interval '10 minutes', ${askedUntil})`);
    await saveBulk(3, { host: "a.test" });

    expect(await queued()).toHaveLength(1);
    await succeed((await queued())[0]);
    expect(await held()).toEqual([]);
  });

  test("are not needed if a step itself finds the machine offline", async () => {
    await saveBulk(1, { host: "a.test" });
    expect(await stumble("read", { outage: { offlineForMs: HOUR_MS / 2 } })).toBe("held");
    await saveBulk(1, { host: "b.test" });

    expect(await ledger.steps()).toMatchObject([{ attempts: 0, probeAt: expect.any(Date) }, { state: "pending" }]);
  });
});
