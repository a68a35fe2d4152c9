import { randomUUID } from "node:crypto";
import { idempotencyKeys, task, wait } from "@trigger.dev/sdk";
import { afterAll, describe, expect, test, vi } from "vitest";
import { itemFailureHooks, listItems } from "../../../trigger/index.js";
import { startTestKit } from "../../../trigger/testing/index.js";

/** Each test says what the tasks do. */
const [body, childBody] = [vi.fn(), vi.fn()];
const retry = { maxAttempts: 3 };
const parent = task({ id: "parent", retry, run: (payload, { ctx }) => body(payload, ctx) });
const child = task({ id: "child", run: (payload) => childBody(payload) });
const order = task({ id: "order", retry, ...itemFailureHooks, run: (payload, { ctx }) => body(payload, ctx) });

const kit = await startTestKit({ tasks: [parent, child, order] });
afterAll(() => kit.stop());
kit.fetch(({ url }) => new Response("{}", { status: url.includes("declined") ? 402 : 200 }));
const warned = vi.spyOn(console, "warn").mockImplementation(() => {});
vi.spyOn(console, "log").mockImplementation(() => {});

async function post(path, { key, text = "", method = "POST" } = {}) {
  await fetch(`https://shop.example/${path}`, { method, body: text, headers: key ? { "Idempotency-Key": key } : {} });
}

function explore(run, options?, task = parent) {
  body.mockImplementation(run);
  return kit.explore(task, { itemId: "order" }, options);
}
const repeatedBy = async (...given) => {
  const { findings, stoppedShort } = await explore(...given);
  expect(stoppedShort).toBeUndefined();
  return findings.map(({ request }) => request.replace("https://shop.example/", ""));
};

test("a finding tells its story, the same each time, and can be run by itself", async () => {
  const run = async (_payload, ctx) => {
    await post("charges", { key: ctx.run.id });
    await post("mail?token=secret");
  };
  const exploration = await explore(run);
  expect(exploration).toMatchObject({ trials: 8, requests: { length: 2 }, findings: [{ fault: "lost_reply" }] });
  const [{ story, trial, source }] = exploration.findings;
  expect(source).toMatch(/^tests\/trigger\/testing\/explore\.test\.ts:2\d$/);
  expect(story.split("\n")).toEqual([
    "POST https://shop.example/mail takes effect more often than it should.",
    '  1. Attempt 1 of "parent" sends POST https://shop.example/mail, which takes effect, but the reply is lost.',
    '  2. Attempt 2 of "parent" sends POST https://shop.example/mail, which takes effect.',
    expect.stringContaining(`The request is made at ${source}, called from `),
    expect.stringContaining("The usual fix: Send an Idempotency-Key header"),
    'To run only this trial, give explore { only: "lost_reply:2" }.',
  ]);
  expect(await explore(run)).toEqual(exploration);
  expect(await explore(run, { only: trial })).toMatchObject({ trials: 1, findings: exploration.findings });
  await expect(explore(run, { only: "killed:9" })).rejects.toThrow('no trial "killed:9"');
});

test.each([
  ["a key that is new in each attempt", () => post("a", { key: randomUUID() })],
  ["a body that is new in each attempt", () => post("a", { text: randomUUID() })],
  ["a second try inside the task", () => post("a", { text: "x" }).catch(() => post("a", { text: "x" }))],
  ["a swallowed error, when the worker is lost", () => post("a").catch(() => {})],
  ["a child that its parent's retry triggers again", () => child.triggerAndWait({}).unwrap()],
  [
    "a repeat that needs no fault",
    (_payload, ctx) => post("a").then(() => ctx.attempt.number > 1 || Promise.reject(new Error())),
  ],
])("it finds %s", async (_name, run) => {
  childBody.mockImplementation(() => post("a"));
  expect(await repeatedBy(run)).toEqual(["POST a"]);
});

test.each([
  ["a loop whose requests each have a key", () => Promise.all(["1", "2"].map((key) => post("a", { key })))],
  ["a key in the body", () => post("a", { text: '{"idempotency_key":"one"}' })],
  ["a PUT", () => post("a", { method: "PUT" })],
  ["a request that was turned down", () => post("declined")],
  ["a URL that may repeat", () => post("search"), { mayRepeat: ["/search"] }],
  ["a key that keyOf finds", () => post("a", { text: "one" }), { keyOf: (request) => request.text() }],
  [
    "a child with a global key, which each trial runs anew",
    async () => child.triggerAndWait({}, { idempotencyKey: await idempotencyKeys.create("one", { scope: "global" }) }),
  ],
])("it clears %s", async (_name, run, options) => {
  childBody.mockImplementation(() => post("a"));
  expect(await repeatedBy(run, options)).toEqual([]);
});

describe("for an item", () => {
  test("it sweeps and presses Retry, and leaves no item behind", async () => {
    const { findings } = await explore((_payload, ctx) => post("a", { key: ctx.run.id }), {}, order);
    expect(findings).toMatchObject([{ type: "repeated_effect", fault: "killed" }]);
    expect(findings[0].story).toMatch(/killed just after it.*sweeps.*presses Retry.*run 2.*another idempotency key/s);
    expect(await repeatedBy(({ itemId }) => post("a", { key: itemId }), {}, order)).toEqual([]);
    expect((await listItems({})).items).toEqual([]);
  });

  test("it reports one that never comes to rest, but not one whose token times out", async () => {
    const askForHelp = (timeout) => () =>
      post("a", { key: "one" }).catch(async () => wait.forToken(await wait.createToken({ timeout })));
    const options = { only: "refused:1" };
    expect((await explore(askForHelp("1d"), options, order)).findings).toEqual([]);
    const { findings } = await explore(askForHelp(undefined), options, order);
    expect(findings).toMatchObject([{ type: "stuck_item", request: "POST https://shop.example/a" }]);
    expect(findings[0].story).toContain('"order" waits for a token that has no timeout');
  });
});

test.each([
  ["too many trials", () => post("a"), { maxTrials: 1 }, "It ran 1 of 4 trials"],
  ["a task that fails by itself", () => Promise.reject(new Error("no key")), {}, "is FAILED (no key)"],
  [
    "a task that asks for ever",
    async () => {
      for (;;) await post("a");
    },
    {},
    "it had made 1000 requests",
  ],
  ["a task that makes no request", () => {}, {}, "made no request with fetch"],
  ["a task that differs each time", vi.fn().mockImplementationOnce(() => post("a")), {}, "did not make POST"],
  [
    "a task that never ends",
    async () => {
      for (;;) await wait.for({ hours: 1 });
    },
    { trialTimeoutMs: 200 },
    "still at work when 0.2 s had passed",
  ],
])("it says that it stopped short, for %s", async (_name, run, options, why) => {
  expect((await explore(run, options)).stoppedShort).toContain(why);
  expect(warned).toHaveBeenLastCalledWith(expect.stringContaining(why));
});
