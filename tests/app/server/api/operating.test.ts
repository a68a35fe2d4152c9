import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { Product } from "../../../support/product.js";
import { reply, startSite } from "../../../support/site.js";

const product = new Product();
const site = await startSite();
beforeAll(() => product.start());
afterEach(() => product.sql("delete from intake.settings"));
afterAll(() => {
  site.close();
  return product.remove();
});

const saved = async (...replies) => product.settled(await product.save(site.address(...replies).url));

describe("settings", () => {
  const scopeOf = async (name) => (await product.get("/api/settings")).scopes.find(({ scope }) => scope === name);

  test("show where each value comes from", async () => {
    await product.set("all", { maxAttempts: 5, backoffMs: 100 });
    await product.set("classify-url", { maxAttempts: 2 });
    expect(await product.get("/api/settings/classify-url")).toEqual({ maxAttempts: 2 });
    expect((await scopeOf("classify-url")).inForce).toMatchObject({
      maxAttempts: { value: 2, source: "task" },
      backoffMs: { value: 100, source: "all" },
      backoff: { value: "exponential_jitter", source: "code" },
    });
  });

  test.each([
    ["all", { maxAttempts: 11 }, /maxAttempts/],
    ["all", { maxAtempts: 2 }, /maxAtempts/],
    ["all", { maxDuration: 4 }, /maxDuration/],
    ["all", { observers: ["pager"] }, /pager.*log/],
    ["all", { retryOn: ["source_unreachabel"] }, /source_unreachabel/],
    ["all", [], /object/],
    ["clasify-url", { paused: true }, /classify-url/],
  ])("for %s refuse %j, and say why", async (scope, record, message) => {
    const { status, body } = await product.call("PUT", `/api/settings/${scope}`, record);
    expect([status, body.error.message]).toEqual([400, expect.stringMatching(message)]);
    expect(await product.sql("select from intake.settings")).toEqual([]);
  });

  test("that were mistyped in SQL are shown with their warnings", async () => {
    await product.sql(
      `insert into intake.settings values ('enrich-item', '{"maxAttempts": 500, "backoff": "slow"}'), ('enrich', null)`,
    );
    expect(await scopeOf("enrich-item")).toMatchObject({
      inForce: { maxAttempts: { value: 10, source: "task" }, backoff: { source: "code" } },
      warnings: [expect.stringContaining("slow"), expect.stringContaining("500")],
    });
    expect((await scopeOf("enrich")).warnings).toContainEqual(expect.stringContaining("no task"));
  });
});

test("failures are grouped, and a group's requeue takes exactly its members", async () => {
  const blocked = [await saved(reply.status(403), reply.article()), await saved(reply.status(403), reply.article())];
  await saved(reply.status(404));
  const upload = await product.settled(await product.upload("notes.rtf", "{\\rtf1 words}"));

  const { groups } = await product.get("/api/failures");
  expect(groups.map(({ reason, host, count }) => [reason, host, count])).toEqual([
    ["source_blocked", "127.0.0.1", 2],
    ["unsupported_content", null, 1],
    ["source_not_found", "127.0.0.1", 1],
  ]);
  expect((await product.get("/api/failures?since=2999-01-01")).groups).toEqual([]);
  expect((await product.ok("POST", "/api/requeue", { host: null, dryRun: true })).requeued).toEqual([upload.id]);

  const { reason, task, host } = groups[0];
  expect((await product.ok("POST", "/api/requeue", { reason, task, host })).requeued).toEqual(
    blocked.map(({ id }) => id),
  );
  for (const { id } of blocked) expect((await product.settled(id)).status).toBe("completed");

  const since = new Date(Date.now() - 3_600_000).toISOString();
  expect((await product.get(`/api/outcomes?since=${since}&intervalSeconds=86400`)).intervals).toEqual([
    { at: since, completed: 2, failed: 4 },
  ]);
});

test("metrics count each attempt once, however often they are scraped", async () => {
  await product.set("all", { backoff: "fixed", backoffMs: 1 });
  await product.get("/metrics");
  await saved(reply.status(500));
  for (const metrics of [await product.get("/metrics"), await product.get("/metrics")]) {
    expect(metrics.split("\n")).toEqual(
      expect.arrayContaining([
        "intake_database_up 1",
        'intake_attempts_total{task="classify-url",outcome="retry_scheduled"} 2',
        'intake_failures_total{task="classify-url",reason="source_unreachable"} 1',
        'intake_failed_items{reason="source_unreachable"} 1',
        'intake_items{status="processing"} 0',
        expect.stringMatching(/^intake_step_duration_seconds_count\{task="classify-url"\} [1-9]/),
        expect.stringMatching(/^intake_last_sweep_timestamp_seconds [1-9]/),
      ]),
    );
  }
});

test("stats say that the engine is reachable, and what is paused", async () => {
  await product.set("ocr-pages", { paused: true });
  expect((await product.get("/api/stats")).engine).toMatchObject({
    reachable: true,
    pickingUpWork: true,
    paused: ["ocr-pages"],
  });
});

test("the API's description has every field that an item has", async () => {
  const item = await saved(reply.article());
  const { schemas } = (await product.get("/openapi.json")).components;
  expect(Object.keys(item).sort()).toEqual(Object.keys(schemas.Item.properties).sort());
  expect(Object.keys(item.steps[0]).sort()).toEqual(Object.keys(schemas.Step.properties).sort());
});

test("every operation has a name of its own, and all but the health check may answer 401", async () => {
  const { paths, components } = await product.get("/openapi.json");
  const operations = Object.values(paths).flatMap(Object.values);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  expect(paths["/api/items/{id}/events"].get.operationId).toBe("getItemsByIdEvents");
  expect(operations.filter(({ responses }) => !responses[401])).toEqual([paths["/healthz"].get]);
  expect(components).toMatchObject({ schemas: { Error: {} }, securitySchemes: { token: { scheme: "bearer" } } });
});

test("a failure that has not happened yet is counted as 0", async () => {
  const metrics = await (await fetch(`${product.url}/metrics`)).text();
  expect(metrics).toContain('intake_failures_total{task="ocr-pages",reason="timed_out"} 0');
});
