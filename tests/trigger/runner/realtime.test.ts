// Streams, subscriptions, lists, tokens, schedules and queues, through the SDK. The tasks run in this process, for speed.
import { auth, metadata, queues, runs, schedules, streams, task, wait } from "@trigger.dev/sdk";
import { afterAll, describe, expect, test, vi } from "vitest";
import { startTestKit } from "../../../trigger/testing/index.js";

/** Each test says what the tasks do. */
const [body, childBody] = [vi.fn(), vi.fn()];
const parent = task({ id: "parent", run: (payload, { ctx }) => body(payload, ctx) });
const child = task({ id: "child", run: (payload) => childBody(payload) });
const mail = task({ id: "mail", queue: { name: "post/office", concurrencyLimit: 2 }, run: async () => "sent" });
const nightly = schedules.task({ id: "nightly", cron: "0 3 * * *", run: async () => {} });

// One place, which a subscriber must leave to the run that it follows.
const kit = await startTestKit({ tasks: [parent, child, mail, nightly], workers: 1 });
afterAll(() => kit.stop());
vi.spyOn(console, "log").mockImplementation(() => {});

const ONCE = { retry: { maxAttempts: 1 } };
async function all(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}
async function outputOf(run) {
  body.mockImplementation(run);
  const { output, error } = await kit.trigger(parent, {});
  if (error) throw error;
  return output;
}

describe("streams", () => {
  test("are written in every way, by a child too, and read from any chunk on", async () => {
    childBody.mockImplementation(() => streams.append("text", "two\nlines", { target: "parent" }));
    body.mockImplementation(async () => {
      const { stream } = streams.pipe("text", ReadableStream.from([{ n: 1 }]));
      await all(stream);
      await streams.writer("other", { execute: ({ write }) => write("written") }).waitUntilComplete();
      await child.triggerAndWait({});
    });
    const run = await kit.trigger(parent, {});
    expect(run.streams).toEqual({ text: [{ n: 1 }, "two\nlines"], other: ["written"] });
    expect(await all(await streams.read(run.id, "text"))).toEqual(run.streams.text);
    expect(await all(await streams.read(run.id, "text", { startIndex: 1 }))).toEqual(["two\nlines"]);
  });

  test("carry input to a run, whether it listens or waits", async () => {
    const answers = streams.input({ id: "answers" });
    body.mockImplementation(async () => {
      const first = await answers.once().unwrap();
      await streams.append("heard", first);
      return [first, await answers.wait({ timeout: "1h" }).unwrap()];
    });
    const started = await kit.start(parent, {});
    const heard = (await streams.read(started.id, "heard")).getReader();
    await answers.send(started.id, "yes");
    expect((await heard.read()).value).toBe("yes");
    await started.idle();
    await answers.send(started.id, { sure: true });
    expect((await started.result()).output).toEqual(["yes", { sure: true }]);
  });
});

describe("a subscriber", () => {
  test("gets a child's result or error from triggerAndSubscribe, with its waits skipped", async () => {
    childBody.mockImplementation(async ({ fails }) => {
      await wait.for({ days: 1 });
      if (fails) throw new RangeError("far");
      return new Date(0);
    });
    const results = await outputOf(async () => {
      const [good, bad] = [await child.triggerAndSubscribe({}), await child.triggerAndSubscribe({ fails: true })];
      return [good.output, bad.error.message];
    });
    expect(results).toEqual([new Date(0), "far"]);
  });

  test("acts on an update before any token times out", async () => {
    childBody.mockImplementation(async () => {
      const token = await wait.createToken({ timeout: "1h" });
      metadata.set("token", token.id);
      return (await wait.forToken(token)).ok;
    });
    const output = await outputOf(async () => {
      for await (const run of runs.subscribeToRun(await child.trigger({}))) {
        if (run.isSuccess) return run.output;
        if (run.metadata?.token) await wait.completeToken(run.metadata.token, {});
      }
    });
    expect(output).toBe(true);
  });

  test("follows a tag and a batch", async () => {
    const tagged = runs.subscribeToRunsWithTag("followed");
    const { batchId } = await mail.batchTrigger([1, 2].map((n) => ({ payload: n, options: { tags: ["followed"] } })));
    for (const subscription of [tagged, runs.subscribeToBatch(batchId)]) {
      const done = new Set();
      for await (const run of subscription) if (run.isSuccess && done.add(run.payload).size === 2) break;
      expect([...done].sort()).toEqual([1, 2]);
    }
  });
});

test("runs.list filters, and pages both ways", async () => {
  const ids = [];
  for (let n = 0; n < 3; n++)
    ids.unshift(await mail.trigger(n, { tags: ["listed"], delay: "1h" }).then(({ id }) => id));
  const query = { tag: "listed", taskIdentifier: "mail", period: "2h", limit: 2 };
  const second = await (await runs.list(query)).getNextPage();
  expect(second.data.map(({ id }) => id)).toEqual(ids.slice(2));
  expect((await runs.list({ ...query, before: second.pagination.previous })).data.map(({ id }) => id)).toEqual(
    ids.slice(0, 2),
  );
  expect((await runs.list({ ...query, to: new Date(0) })).data).toEqual([]);
  await expect(runs.list({ region: "moon" })).rejects.toThrow("does not support runs.list() with filter[region]");
});

describe("a public token", () => {
  const as = (accessToken, call) => auth.withAuth({ accessToken }, call);

  test("opens what its scopes name, until it expires", async () => {
    const [own, other] = [await mail.trigger(1, { tags: ["mine"] }), await mail.trigger(2)];
    const byTag = await auth.createPublicToken({ scopes: { read: { tags: ["mine"] } } });
    for (const token of [own.publicAccessToken, byTag]) {
      expect((await as(token, () => runs.retrieve(own.id))).id).toBe(own.id);
      await expect(as(token, () => runs.retrieve(other.id))).rejects.toMatchObject({ status: 403 });
      await expect(as(token, () => runs.cancel(own.id))).rejects.toThrow("needs the secret key");
    }
    const expired = await auth.createPublicToken({ scopes: { read: { runs: true } }, expirationTime: new Date(1000) });
    await expect(as(expired, () => runs.retrieve(own.id))).rejects.toThrow("has expired");
  });

  test("triggers its task once, and gives a token for that run", async () => {
    const token = await auth.createTriggerPublicToken("mail");
    await expect(as(token, () => child.trigger({}))).rejects.toMatchObject({ status: 403 });
    const { id, publicAccessToken } = await as(token, () => mail.trigger(1));
    expect((await as(publicAccessToken, () => runs.retrieve(id))).payload).toBe(1);
    await expect(as(token, () => mail.trigger(2))).rejects.toThrow("has been used");
  });

  test("completes its waitpoint", async () => {
    const token = await wait.createToken();
    await as(token.publicAccessToken, () => wait.completeToken(token, "done"));
    expect((await wait.retrieveToken(token.id)).output).toBe("done");
  });
});

test("schedules are made, replaced by their key, switched off and deleted", async () => {
  const given = { task: "nightly", deduplicationKey: "ada", timezone: "Asia/Tokyo" };
  const { id } = await schedules.create({ ...given, cron: "0 3 * * *" });
  const replaced = await schedules.create({ ...given, cron: "0 9 * * *" });
  expect([replaced.id, replaced.nextRun.getUTCHours()]).toEqual([id, 0]);
  expect((await schedules.deactivate(id)).active).toBe(false);
  expect((await schedules.list()).data.map(({ type }) => type)).toEqual(["IMPERATIVE", "DECLARATIVE"]);
  for (const wrong of [{ cron: "often" }, { timezone: "Moon/Base" }, { task: "mail" }]) {
    await expect(schedules.update(id, { ...given, cron: "0 3 * * *", ...wrong })).rejects.toMatchObject({
      status: 422,
    });
  }
  await expect(schedules.del("sched_nightly")).rejects.toThrow("change it in the code");
  await schedules.del(id);
  await expect(schedules.retrieve(id, ONCE)).rejects.toMatchObject({ status: 404 });
});

test("a paused queue keeps its runs, and a parent that waits for one is in no deadlock", async () => {
  const queue = { type: "custom", name: "post/office" };
  const { id } = await queues.pause(queue);
  body.mockImplementation(() => mail.triggerAndWait(1).unwrap());
  const started = await kit.start(parent, {});
  await kit.advance("1m");
  expect(await started.idle()).toMatchObject({ status: "EXECUTING", children: [{ status: "QUEUED" }] });
  expect(await queues.overrideConcurrencyLimit(id, 5)).toMatchObject({
    paused: true,
    concurrency: { base: 2, current: 5 },
  });
  await queues.resume(id);
  expect((await started.result()).output).toBe("sent");
  expect((await queues.resetConcurrencyLimit(queue)).concurrencyLimit).toBe(2);
  expect((await queues.retrieve({ type: "task", name: "child" })).paused).toBe(false);
});

test("a trigger with over 256 KB of metadata is refused", async () => {
  await expect(mail.trigger(1, { metadata: { text: "a".repeat(300_000) } })).rejects.toMatchObject({ status: 413 });
});
