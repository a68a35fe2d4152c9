import { once } from "node:events";
import { existsSync, lstatSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { request as secureRequest } from "node:https";
import { connect } from "node:net";
import { locals, logger, metadata, schedules, task, tasks, wait } from "@trigger.dev/sdk";
import postgres from "postgres";
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { claimFailedRetry, itemFailureHooks } from "../../../trigger/index.js";
import { startTestKit } from "../../../trigger/testing/index.js";

const HOUR = 3_600_000;
const hooks = [];
/** Each test says what the tasks do. */
const body = vi.fn();
const script = task({
  id: "script",
  run: (payload, params) => body(payload, params),
  onSuccess: () => void hooks.push("success"),
  onFailure: () => void hooks.push("failure"),
});
const NAME = locals.create("name");
const sleeper = task({
  id: "sleeper",
  run: async ({ hours }, { ctx }) => {
    const before = Date.now();
    locals.set(NAME, ctx.run.id);
    await wait.for({ hours });
    metadata.set("hours", hours);
    metadata.parent.increment("done", 1);
    console.info("woke after", hours);
    return [Math.round((Date.now() - before) / HOUR), locals.get(NAME) === ctx.run.id];
  },
});
const nightly = schedules.task({ id: "nightly", cron: "0 3 * * *", run: async (payload) => payload });
const order = task({
  id: "order",
  ...itemFailureHooks,
  onSuccess: async () => void hooks.push("own success"),
  run: (payload) => body(payload),
});
const unlisted = task({ id: "unlisted", run: async () => {} });

const site = createServer((_request, response) => response.end("from loopback"));
await once(site.listen(0, "127.0.0.1"), "listening");
const siteUrl = `http://127.0.0.1:${site.address().port}/`;
/** The same server, by an address that the kit does not count as loopback. */
const outsideUrl = siteUrl.replace("127.0.0.1", "0.0.0.0");

const kit = await startTestKit({
  tasks: [script, sleeper, nightly, order],
  config: { maxDuration: 60, onStart: async () => void hooks.push("config") },
  allowNetwork: ["/allowed"],
  env: { GREETING: "hello" },
});
afterAll(async () => {
  site.close();
  await kit.stop();
});
vi.spyOn(console, "error").mockImplementation(() => {});
afterEach(() => {
  hooks.length = 0;
  vi.unstubAllGlobals().unstubAllEnvs().useRealTimers();
});

async function outputOf(run) {
  body.mockImplementation(run);
  const { output, error } = await kit.trigger(script, {});
  if (error) throw error;
  return output;
}
const textAt = (url) => outputOf(async () => (await fetch(url)).text());

describe("runs that overlap", () => {
  test("each have their own clock, locals, metadata and logs, and leave the test's Date alone", async () => {
    const RealDate = Date;
    body.mockImplementation(() => sleeper.batchTriggerAndWait([{ payload: { hours: 5 } }, { payload: { hours: 2 } }]));
    const run = await kit.trigger(script, {});
    expect(run.metadata).toEqual({ done: 2 });
    expect(run.children).toMatchObject([
      { output: [5, true], metadata: { hours: 5 }, logs: [{ level: "info", message: "woke after 5" }] },
      { output: [2, true], metadata: { hours: 2 }, logs: [{ level: "info", message: "woke after 2" }] },
    ]);
    expect(Date).toBe(RealDate);
  });

  test("go on under fake timers", async () => {
    vi.useFakeTimers({ now: new Date("2040-01-01T00:00:00Z") });
    const hour = await outputOf(async () => {
      await sleeper.triggerAndWait({ hours: 3 });
      return new Date().toISOString();
    });
    expect(hour).toBe("2040-01-01T03:00:00.000Z");
  });
});

test("a task sees the config's defaults and hooks, the kit's variables and the test's", async () => {
  vi.stubEnv("NAME", "Ada").stubEnv("TRIGGER_SECRET_KEY", "tr_dev_of_the_shell");
  const seen = await outputOf(async (_payload, { ctx }) => {
    await sleeper.triggerAndWait({ hours: 1 });
    return [process.env.GREETING, process.env.NAME, ctx.run.maxDuration];
  });
  expect(seen).toEqual(["hello", "Ada", 60]);
  expect(hooks).toEqual(["config", "config", "success"]);
});

test("a log keeps its properties as they were, and its attempt", async () => {
  body.mockImplementation(() => {
    const facts = { error: new RangeError("far"), count: 1n };
    logger.debug("Trying", facts);
    facts.count = 2n;
  });
  const properties = { error: { name: "RangeError", message: "far" }, count: "1" };
  expect((await kit.trigger(script, {})).logs[0]).toEqual({
    level: "debug",
    message: "Trying",
    properties,
    attempt: 1,
  });
});

test("a scheduled task gets its payload, with the fields that the test gives", async () => {
  const timestamp = new Date("2040-01-01T03:00:00Z");
  const { output } = await kit.trigger(nightly, { timestamp, externalId: "ada" });
  expect(output).toMatchObject({ type: "DECLARATIVE", timezone: "UTC", timestamp, externalId: "ada" });
  expect(output.upcoming[0]).toEqual(new Date("2040-01-02T03:00:00Z"));
  expect((await kit.trigger(nightly)).output.timestamp).toBeInstanceOf(Date);
});

describe("a run's fetch", () => {
  test("is answered by the latest handler that has a response", async () => {
    onTestFinished(kit.fetch(() => new Response("first")));
    const remove = kit.fetch(({ url }) => (url.endsWith("/second") ? new Response("second") : undefined));
    expect([await textAt("https://a.example/first"), await textAt("https://a.example/second")]).toEqual([
      "first",
      "second",
    ]);
    remove();
    expect(await textAt("https://a.example/second")).toBe("first");
  });

  test("reaches loopback and what is allowed, and fails by name for anything else", async () => {
    expect(await textAt(siteUrl)).toBe("from loopback");
    await expect(textAt(`${outsideUrl}charges?key=secret`)).rejects.toThrow(
      `Nothing answers GET ${outsideUrl}charges, and the test kit keeps runs off the network.`,
    );
    expect(await textAt(`${outsideUrl}allowed`)).toBe("from loopback");
  });

  test("is kept to the same addresses when it is made with node:http, unless a mock takes it", async () => {
    // Whatever its name, it could reach only this file's server.
    const lookup = (_name, _options, done) => done(null, [{ address: "127.0.0.1", family: 4 }]);
    const { port } = site.address();
    const statusOf = (send, options) =>
      outputOf(async () => {
        const [response] = await once(send({ port, lookup, method: "POST", ...options }).end("body"), "response");
        return response.resume().statusCode;
      });

    expect(await statusOf(request, { host: "127.0.0.1" })).toBe(200);
    await expect(statusOf(request, { host: "bank.test" })).rejects.toThrow(`answers POST http://bank.test:${port}/,`);
    await expect(statusOf(secureRequest, { host: "bank.test" })).rejects.toThrow("answers POST https://bank.test:");
    const agent = Object.assign(new Agent(), { createConnection: () => connect(port, "127.0.0.1") });
    expect(await statusOf(request, { host: "bank.test", agent })).toBe(200);
  });

  test("that is unsafe and made with node:http keeps an exploration from passing as complete", async () => {
    vi.spyOn(console, "warn").mockImplementation(() => {});
    body.mockImplementation(async () => {
      await fetch(siteUrl);
      for (const method of ["GET", "POST"])
        (await once(request(`${siteUrl}pay`, { method }).end(), "response"))[0].resume();
    });
    const { stoppedShort } = await kit.explore(script, {});
    expect(stoppedShort).toMatch(
      /^No fault was tried at POST http:\/\/127.0.0.1\/pay, which the task sends with node:http/,
    );
  });

  test("reaches a mock with the task's own arguments, and the SDK's calls do not", async () => {
    vi.stubGlobal(
      "fetch",
      vi.fn(async () => new Response("mocked")),
    );
    onTestFinished(kit.fetch(() => undefined));
    const text = await outputOf(async () => {
      await sleeper.triggerAndWait({ hours: 1 });
      return (await fetch("https://a.example/", { method: "POST", body: "hello" })).text();
    });
    await tasks.trigger("nightly", {});
    expect(text).toBe("mocked");
    expect(fetch).toHaveBeenCalledExactlyOnceWith("https://a.example/", { method: "POST", body: "hello" });
  });

  test("is aborted by its signal while a handler has it", async () => {
    const controller = new AbortController();
    onTestFinished(kit.fetch(() => new Promise(() => controller.abort(new Error("too slow")))));
    await expect(outputOf(() => fetch("https://a.example/", { signal: controller.signal }))).rejects.toThrow(
      "too slow",
    );
  });
});

test("a crash aborts the signal, and then no hook runs and no request is sent", async () => {
  const handler = vi.fn(() => new Response());
  onTestFinished(kit.fetch(handler));
  let carriedOn = false;
  body.mockImplementation(async (_payload, { signal }) => {
    await once(signal, "abort");
    carriedOn = true;
    void fetch("https://a.example/");
  });
  body.mockClear();
  const started = await kit.start(script, {});
  await vi.waitUntil(() => body.mock.calls.length > 0);
  await kit.crash(script);
  expect((await started.result()).status).toBe("CRASHED");
  expect([carriedOn, hooks, handler.mock.calls]).toEqual([true, ["config"], []]);
});

describe("a mistake is named with its fix:", () => {
  test.each([
    ["trigger", () => unlisted.trigger()],
    ["triggerAndWait", () => unlisted.triggerAndWait()],
    ["batchTriggerAndWait", () => unlisted.batchTriggerAndWait([{ payload: undefined }])],
  ])("a child that is not in the list, by %s", async (_call, run) => {
    await expect(outputOf(run)).rejects.toThrow('no task "unlisted". Import it, and add it to startTestKit({ tasks })');
  });

  test("options of the other mode", async () => {
    await expect(startTestKit({ tasks: [], configFile: "a.ts" })).rejects.toThrow("either `tasks` or `configFile`");
    await expect(startTestKit({ config: {} })).rejects.toThrow("works only together with `tasks`");
  });
});

describe("the database", () => {
  const socket = `${new URL(kit.databaseUrl).searchParams.get("host")}/.s.PGSQL.5432`;

  test("starts only when something connects", async () => {
    // The address leads to the database once there is one.
    expect(lstatSync(socket).isSymbolicLink()).toBe(false);
    const sql = postgres(kit.databaseUrl, { prepare: false, fetch_types: false, connect_timeout: 5 });
    onTestFinished(() => sql.end());
    expect(await sql`select count(*)::int as items from intake.items`).toEqual([{ items: 0 }]);
    expect(lstatSync(socket).isSymbolicLink()).toBe(true);
  });

  test("keeps an item true through a crash, beside the task's own hook", async () => {
    body.mockImplementation(() => {});
    kit.crashNext(order);
    await itemFailureHooks.trigger(order, { itemId: "one" });
    expect((await kit.settle("one")).status).toBe("processing");
    await kit.sweep();
    expect(await kit.settle("one")).toMatchObject({ status: "failed", failureReason: "crashed" });
    await claimFailedRetry("one");
    expect((await kit.settle("one")).status).toBe("completed");
    expect(hooks).toContain("own success");
  });

  test("goes with the kit, and the next kit has neither its hooks nor a task that was never collected", async () => {
    await kit.stop();
    expect([existsSync(socket), process.env.GREETING]).toEqual([false, undefined]);
    await expect(startTestKit({ tasks: [{ id: "early" }] })).rejects.toThrow(
      /"early" was imported before.*import first/,
    );

    const next = await startTestKit({ tasks: [script] });
    onTestFinished(() => next.stop());
    await next.trigger(script, {});
    expect(hooks).toEqual(["success"]);
  });
});
