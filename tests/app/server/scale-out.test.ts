import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { TriggerClient } from "@trigger.dev/sdk";
import { afterAll, describe, expect, test } from "vitest";
import { WINDOW_PER_HOST } from "../../../db/ledger/functions/lines.js";
import { SCHEMA_VERSION } from "../../../db/migrations/index.js";
import { connect, disconnect, startItem, sweep } from "../../../trigger/index.js";
import { classifyUrl } from "../../../trigger/tasks/steps.js";
import { createTestDatabase } from "../../support/database.js";
import { nodeChildrenOf } from "../../support/processes.js";
import { Product, until } from "../../support/product.js";
import { latch, reply, startSite } from "../../support/site.js";
import { SERVER_KEY, startStandIn, WORKER_KEY } from "../../support/stand-in.js";

const database = await createTestDatabase();
const site = await startSite();

const heard = [];
const webhook = site.address(async (response, request) => {
  const event = JSON.parse(await text(request));
  // Longer than a hook waits for an observer.
  if (event.info.receiver === "slow" && event.type === "item_completed") await sleep(1500);
  heard.push(event);
  response.end();
});
const shared = {
  DATABASE_URL: database.url,
  INTAKE_WEBHOOK_URL: webhook.url,
  INTAKE_WEBHOOK_SECRET: `whsec_${Buffer.alloc(24).toString("base64")}`,
};

/** For each run that has ended, the events that the webhook had answered by then. */
const heardByEndOf = new Map();
const engine = await startStandIn(shared, ({ id }) => void heardByEndOf.set(id, [...heard]));
const products: Product[] = [];
function product(env = {}) {
  products.push(new Product({ ...shared, ...engine.env, ...env }));
  return products.at(-1);
}
const [first, second] = await Promise.all([product().start(), product().start()]);

afterAll(async () => {
  await disconnect();
  await Promise.all(products.map((each) => each.remove()));
  await engine.stop();
  site.close();
  await database.drop();
});

const triggersOf = (itemId: string) => engine.calls.filter(({ body }) => body?.payload?.includes(itemId));

describe("with two servers", () => {
  test("neither starts a runner, and each run goes to Trigger.dev tagged with its item", async () => {
    const id = await first.save(site.address(reply.article()).url);
    const { status, steps } = await second.settled(id);
    expect(status).toBe("completed");
    expect(await nodeChildrenOf(first.process.pid)).toEqual([]);
    expect(first.output).toContain("on Trigger.dev (proj_embedded, prod");

    const triggers = triggersOf(id);
    expect(triggers).toMatchObject([
      { path: "/api/v1/tasks/classify-url/trigger", key: SERVER_KEY },
      // Whichever of the worker and the servers claims the successor first dispatches it.
      { path: "/api/v1/tasks/enrich-item/trigger" },
    ]);
    for (const [index, { body }] of triggers.entries()) {
      expect(JSON.parse(body.payload)).toEqual({
        json: { itemId: id, stepId: steps[index].id, dispatchId: expect.any(String) },
      });
      // No parent: cancelling one run must not cancel the run of its successor.
      expect(body.options).toEqual({
        payloadType: "application/super+json",
        payloadSize: body.payload.length,
        // A key of this form is taken as it is, and so is global.
        idempotencyKey: expect.stringMatching(/^[0-9a-f]{64}$/),
        tags: [`item_${id}`],
        maxAttempts: 3,
        maxDuration: [120, 300][index],
        priority: 3600,
      });
    }
  });

  test("one Retry wins between them", async () => {
    const source = site.address(reply.status(404), reply.article());
    const id = await first.save(source.url);
    expect((await second.settled(id)).status).toBe("failed");
    const replies = await Promise.all([first, second].map((server) => server.call("POST", `/api/items/${id}/retry`)));
    expect(replies.map(({ status }) => status).sort()).toEqual([202, 409]);
    expect((await first.settled(id)).status).toBe("completed");
    expect(source.requests).toHaveLength(2);
  });

  test("one cancels the run that the other started", async () => {
    const source = site.address(reply.never());
    const id = await first.save(source.url);
    await until("the fetch", () => source.requests.length);
    await second.act(id, "cancel");
    const [{ run_id }] = await first.sql("select run_id from intake.events where item_id = $1 and type = 'started'", [
      id,
    ]);
    await expect.poll(() => engine.calls.map(({ path }) => path)).toContain(`/api/v2/runs/${run_id}/cancel`);
  });
});

const everyRunEnded = () =>
  until("the workers to finish", async () => {
    const runs = await first.sql("select distinct run_id from intake.events where type = 'started'");
    return runs.every(({ run_id }) => heardByEndOf.has(run_id));
  });

test("with no server, the tasks dispatch successors, release bulk work, and outlast a slow observer", async () => {
  const [bulk, last] = [latch(), latch()];
  const heldPage = ({ released }) => site.address(reply.after(released, reply.article()));
  const sources = Array.from({ length: 3 * WINDOW_PER_HOST }, () => heldPage(bulk));
  const ids = [];
  for (const { url } of sources) ids.push(await first.save(url, { bulk: true }));
  const slow = await first.save(heldPage(last).url, { info: { receiver: "slow" } });
  await until("the window to be dispatched", async () => {
    return (await first.sql("select from intake.dispatches where not accepted")).length === 0;
  });
  await Promise.all([first.kill("SIGTERM"), second.kill("SIGTERM")]);
  expect(ids.flatMap(triggersOf)).toHaveLength(WINDOW_PER_HOST);

  const completedIn = (events) => events.filter(({ type }) => type === "item_completed").map(({ itemId }) => itemId);
  bulk.release();
  await expect.poll(() => completedIn(heard)).toEqual(expect.arrayContaining(ids));
  last.release();
  await expect.poll(() => completedIn(heard)).toContain(slow);
  expect(triggersOf(slow).map(({ key }) => key)).toEqual([SERVER_KEY, WORKER_KEY]);

  // Trigger.dev ends a worker's process with its run, so the run that took the delivery must not end before it has.
  await everyRunEnded();
  expect(completedIn([...heardByEndOf.values()].flat())).toContain(slow);
});

describe("a laptop on this database", () => {
  async function dump() {
    const tables = await first.sql("select tablename from pg_tables where schemaname = 'intake' order by 1");
    const rowsOf = ({ tablename }) => `select '${tablename}', t::text from intake.${tablename} t`;
    return first.sql(`${tables.map(rowsOf).join(" union all ")} order by 1, 2`);
  }

  test.each([
    ["the embedded runner", { TRIGGER_SECRET_KEY: "" }],
    ["Trigger.dev (proj_embedded, dev,", { TRIGGER_SECRET_KEY: "tr_dev_sk_of_a_laptop" }],
    ["Trigger.dev (proj_other, prod,", { TRIGGER_PROJECT_REF: "proj_other" }],
    ["Trigger.dev (prod,", { TRIGGER_PROJECT_REF: "", TRIGGER_SECRET_KEY: "tr_prod_sk_of_who_knows" }],
  ])("touches nothing and says why, when it uses %s", async (own, env) => {
    await everyRunEnded();
    await engine.cancelWakeUps();
    const [before, calls] = [await dump(), engine.calls.length];
    const laptop = product(env);
    await expect(laptop.start()).rejects.toThrow("ended with code 1");
    expect(laptop.output).toContain("This database belongs to Trigger.dev (proj_embedded, prod,");
    expect(laptop.output).toContain(`but this process uses ${own}`);
    expect(await dump()).toEqual(before);
    expect(engine.calls).toHaveLength(calls);
  });

  test("cannot sweep from a script either", async () => {
    const before = await dump();
    connect({ databaseUrl: database.url, engine: { url: engine.url, secretKey: "tr_dev_sk_of_a_laptop" } });
    await expect(sweep().finally(disconnect)).rejects.toThrow("every run would look lost");
    expect(await dump()).toEqual(before);
  });
});

test.each([
  [`oldest_usable_version = ${SCHEMA_VERSION + 1}`, "newer than this Intake can use"],
  [`schema_version = ${SCHEMA_VERSION - 1}`, "older than this Intake can use"],
])("a worker that meets a ledger with %s does no work, and its run says so", async (versions, why) => {
  const source = site.address(reply.article());
  connect({ databaseUrl: database.url, engine: null });
  const itemId = await startItem({ step: classifyUrl.with({ url: source.url }) }).finally(disconnect);
  const [{ id: stepId }] = await first.sql("select id from intake.steps where item_id = $1", [itemId]);

  await first.sql(`update intake.ledger set ${versions}`);
  const client = new TriggerClient({ baseURL: engine.url, accessToken: SERVER_KEY });
  const { id } = await client.tasks.trigger("classify-url", { itemId, stepId }, { maxAttempts: 1 });
  await until("the run to end", () => heardByEndOf.has(id));
  await first.sql(`update intake.ledger set schema_version = ${SCHEMA_VERSION}, oldest_usable_version = 1`);

  expect(await client.runs.retrieve(id)).toMatchObject({
    status: "FAILED",
    error: { message: expect.stringContaining(why) },
  });
  expect(source.requests).toEqual([]);
  expect(await first.sql("select state, attempts from intake.steps where id = $1", [stepId])).toEqual([
    { state: "pending", attempts: 0 },
  ]);
});
