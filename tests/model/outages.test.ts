// Circuit breakers, with no server, on a clock that skips ahead.
import { describe, expect, test } from "vitest";
import {
  expediteItem,
  getHealth,
  getItem,
  giveUpHold,
  listItems,
  StepError,
  startItem,
  startItems,
  tryHeldNow,
} from "../../trigger/index.js";
import { HOUR, MINUTE, SECOND, spec, useWorld } from "./world.js";

const world = await useWorld();

const times = (count: number, value) => Array(count).fill(value).flat();
const link = (host: string, rest = {}) => ({ step: spec("read", { host, ...rest }) });
const importLinks = (hosts: string[], owner = "ann") =>
  startItems(
    hosts.map((host) => ({ ...link(host), owner })),
    { bulk: true },
  );
const setHosts = (state, ...hosts: string[]) => hosts.map((host) => world.hosts.set(host, state));
const held = async () => (await getHealth()).holds.map(({ dependency }) => dependency).sort();
const requestsTo = (host: string) => world.requests.filter((request) => request.host === host);

async function statuses(owner = "ann") {
  const counts = {};
  for (const { status } of (await listItems({ owner, limit: 1000 })).items) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

describe("three sites that answer 503 among healthy ones", () => {
  const DOWN = ["a.test", "b.test", "c.test"];
  async function outage() {
    setHosts("503", ...DOWN);
    await importLinks(times(4, [...DOWN, "up.test"]));
    await world.runFor(MINUTE);
  }

  test("are named, are tried gently, and fail nothing", async () => {
    await outage();
    expect(await getHealth()).toMatchObject({
      offline: false,
      holds: DOWN.map(() => ({ steps: 4, reason: "source_unreachable" })),
    });
    expect(await held()).toEqual(DOWN);
    await world.runFor(30 * MINUTE);
    const gaps = requestsTo("a.test").map(({ at }, index, all) => at - (all[index - 1]?.at ?? at));
    expect(gaps.length).toBeLessThan(20);
    expect(gaps.at(-1)).toBeGreaterThanOrEqual(5 * MINUTE);

    setHosts("up", ...DOWN);
    await world.runFor(6 * MINUTE);
    expect(await statuses()).toEqual({ completed: 16 });
  });

  test("hold nobody's healthy links, and no user's own action", async () => {
    await outage();
    await importLinks(["other.test"], "bob");
    await startItem({ ...link("a.test"), owner: "bob" });
    await world.runFor(10 * SECOND);
    expect(await statuses("bob")).toEqual({ completed: 1, failed: 1 });
  });

  test("can be given up one at a time", async () => {
    await outage();
    expect([await giveUpHold("a.test"), await giveUpHold("a.test"), await giveUpHold("up.test")]).toEqual([
      true,
      false,
      false,
    ]);
    await world.runFor(2 * MINUTE);
    expect([await statuses(), await held()]).toEqual([
      { completed: 4, failed: 4, processing: 8 },
      ["b.test", "c.test"],
    ]);
  });

  test("can be tried at once, by one step", async () => {
    await outage();
    await world.runFor(20 * MINUTE);
    const before = requestsTo("a.test").length;
    await tryHeldNow("a.test");
    await world.runFor(0);
    expect(requestsTo("a.test")).toHaveLength(before + 1);
  });

  test("let their steps go on and fail once the patience is over", async () => {
    await outage();
    await world.runFor(HOUR - 2 * MINUTE);
    expect(await statuses()).toEqual({ completed: 4, processing: 12 });
    await world.runFor(5 * MINUTE);
    expect([await statuses(), await world.sql("table intake.breakers")]).toEqual([{ completed: 4, failed: 12 }, []]);
  });

  test("let go of an item that a user asks for", async () => {
    await outage();
    const [{ id }] = (await listItems({ status: "processing" })).items;
    await expediteItem(id);
    expect((await getItem(id)).steps).toMatchObject([{ bulk: false, runId: expect.any(String) }]);
  });
});

test("a site's first link waits for its others, however much later in the import they come", async () => {
  setHosts("503", "down.test");
  await importLinks(["down.test", ...Array.from({ length: 130 }, (_, n) => `${n}.test`), "down.test", "down.test"]);
  // The healthy links take their time, and the first link's backoff is long over when they are done.
  while (world.ready.length > 0) {
    const [run] = world.ready;
    if (await world.start(run)) await world.work(run);
    await world.passUntilWakeUp(SECOND);
  }
  setHosts("up", "down.test");
  await world.runFor(6 * MINUTE);
  expect(await statuses()).toEqual({ completed: 133 });
});

test("broken links at the head of a site spend their own attempts, and hold up the rest only briefly", async () => {
  const broken = (await importLinks(times(26, "a.test"))).slice(0, 6);
  await world.runFor(5 * MINUTE, ({ itemId }) => (broken.includes(itemId) ? "503" : "up"));
  expect([await statuses(), await held()]).toEqual([{ completed: 20, failed: 6 }, []]);
});

test("a step that is not safe to repeat is given no attempt back", async () => {
  setHosts("503", "a.test");
  await startItems(times(5, link("a.test", { policy: { maxAttempts: 1 } })), { bulk: true });
  await world.runFor(0);
  expect([await statuses("default"), await held()]).toEqual([{ failed: 2, processing: 3 }, ["a.test"]]);
});

test.for([
  ["a bug", (run) => world.throw(run, new Error("A bug."))],
  [
    "a permanent failure with no answer",
    (run) => world.throw(run, new Error("Aborted.", { cause: new StepError("unknown", "?", { permanent: true }) })),
  ],
])("a trial that ends in %s moves the next one on too", async ([, end]) => {
  setHosts("503", "a.test");
  await importLinks(times(6, "a.test"));
  await world.runFor(10 * MINUTE);
  await tryHeldNow("a.test");
  const [trial, ...others] = world.ready;
  await world.start(trial);
  await end(trial);
  expect([others, world.ready]).toEqual([[], []]);
});

test("a host that asks for a pause is held at once, and no success shortens that", async () => {
  await importLinks(times(5, "a.test"));
  const [first, second] = world.ready;
  await Promise.all([world.start(first), world.start(second)]);
  await world.work(first, {}, "429");
  await world.work(second);
  await world.runFor(19 * SECOND);
  expect([world.requests.length, await held()]).toEqual([2, ["a.test"]]);

  await world.runFor(MINUTE);
  expect(await statuses()).toEqual({ completed: 5 });
  expect(await world.sql("select from intake.steps where attempts > 1")).toEqual([]);
});

describe("the connection", () => {
  const HOSTS = Array.from({ length: 40 }, (_, n) => `${n}.test`);

  test("is one breaker, which holds every host and nothing else, and ends by itself", async () => {
    world.isOffline = true;
    await importLinks(HOSTS);
    await world.runFor(30 * MINUTE);
    await startItems([{ step: spec("local") }], { bulk: true });
    await world.runFor(0);
    expect(await getHealth()).toMatchObject({ offline: true, holds: [{ dependency: "*", steps: 40 }] });
    expect(await statuses("default")).toEqual({ completed: 1 });
    expect(world.requests.length).toBeLessThan(25);

    world.isOffline = false;
    await world.runFor(6 * MINUTE);
    expect(await statuses()).toEqual({ completed: 40 });
  });

  test("is proved by an answer of any kind", async () => {
    world.isOffline = true;
    await importLinks(HOSTS);
    await world.runFor(MINUTE);
    world.isOffline = false;
    await world.runFor(MINUTE, () => "503");
    expect(await held()).not.toContain("*");
  });

  test("is not blamed for hosts that timed out while another answered", async () => {
    await importLinks(HOSTS.slice(0, 5));
    const [good, ...dead] = world.ready;
    for (const run of [good, ...dead]) await world.start(run);
    await world.clock.pass(SECOND);
    await world.work(good);
    for (const run of dead) await world.work(run, {}, "silent");
    expect(await held()).toEqual([]);
  });

  test("has its trial on a host that has not failed, so that dead hosts at the head hold up nothing", async () => {
    const dead = HOSTS.slice(0, 3);
    setHosts("silent", ...dead);
    await importLinks(times(20, dead));
    await world.runFor(0);
    expect(await held()).toContain("*");
    await importLinks(["up.test"]);
    await world.runFor(MINUTE);
    expect([(await statuses()).completed, await held()]).toEqual([1, dead]);
  });

  test.for(["*", "0.test"])("lets %s be given up, and those steps then end", async (dependency) => {
    world.isOffline = true;
    await importLinks(times(3, HOSTS.slice(0, 3)).sort());
    await world.runFor(MINUTE);
    for (const name of dependency === "*" ? await held() : [dependency]) expect(await giveUpHold(name)).toBe(true);
    await world.runFor(3 * MINUTE);
    expect((await statuses()).failed).toBe(dependency === "*" ? 9 : 3);
  });
});
