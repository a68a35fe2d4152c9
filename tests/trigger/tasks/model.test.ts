import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, beforeEach, expect, test } from "vitest";
import { intakeOf } from "../../app/cli/intake.js";
import { form, Product } from "../../support/product.js";
import { reply, startSite } from "../../support/site.js";

const ANSWER = JSON.stringify({ choices: [{ message: { content: '{"tags": ["apiary"], "summary": "Bees."}' } }] });
const answers = reply.body(ANSWER, "application/json");
const refuses = (status, error) => (response) => response.writeHead(status).end(JSON.stringify({ error }));

const model = { answer: answers, calls: 0 };
const server = createServer((request, response) => {
  model.calls++;
  model.answer(response, request);
});
await once(server.listen(0, "127.0.0.1"), "listening");
const site = await startSite();
const product = new Product({ INTAKE_MODEL_URL: `http://127.0.0.1:${server.address().port}`, INTAKE_MODEL: "small" });
afterAll(async () => {
  await product.remove();
  site.close();
  server.close().closeAllConnections();
});
await product.start();
beforeEach(() => void Object.assign(model, { answer: answers, calls: 0 }));

const link = () => site.address(reply.article()).url;

test("a model's rate limit holds an import's steps, which spend no attempts", async () => {
  model.answer = refuses(429, { details: [{ retryDelay: "900s" }] });
  const { id } = await product.ok("POST", "/api/imports", form("links.txt", [link(), link(), link()].join("\n")));
  await expect
    .poll(async () => (await product.get("/api/stats")).engine.holds)
    .toMatchObject([{ dependency: "model-server", reason: "model_throttled", steps: 3 }]);

  model.answer = answers;
  await product.ok("POST", "/api/holds/model-server/try");
  await expect.poll(async () => (await product.get(`/api/imports/${id}`)).items.completed).toBe(3);
  expect(await product.sql("select from intake.steps where attempts > 1")).toEqual([]);
});

test("text that the model's filter refuses completes with the built-in tags and a warning", async () => {
  model.answer = refuses(400, { code: "content_filter" });
  const item = await product.settled(await product.save(link()));
  expect(item).toMatchObject({ status: "completed", tags: expect.arrayContaining(["hives"]) });
  expect(await product.events(item.id, "warning")).toMatchObject([{ reason: "model_filtered" }]);
});

test("the model is paid once, though publishing its answer fails until a Retry", async () => {
  await product.set("enrich-item", { backoffMs: 1 });
  await product.sql(`alter table intake.contents add constraint no_apiary check (not tags ? 'apiary') not valid`);
  const { id, status } = await product.settled(await product.save(link()));
  expect([status, (await product.events(id, "retry_scheduled")).length]).toEqual(["failed", 2]);

  await product.sql("alter table intake.contents drop constraint no_apiary");
  await product.act(id, "retry");
  expect([(await product.settled(id)).tags, model.calls]).toEqual([["apiary"], 1]);
});

test("an owner who wants only their own tags gets no others, from the model or in its place", async () => {
  const save = async (owner, tags = []) =>
    (await product.settled((await product.ok("POST", `/api/items?owner=${owner}`, { url: link(), tags })).id)).tags;
  await save("ann", ["Hive", "Insects"]);
  await save("bob", ["honey"]);
  expect((await intakeOf(product)(["tagging", "own", "--owner", "ann"])).out).toContain("only from among your own");

  const prompts = [];
  const content = '{"tags": ["apiary", "honey", "insects"], "summary": "Bees."}';
  model.answer = async (response, request) => {
    prompts.push((await json(request)).messages[0].content);
    response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  };
  expect([await save("ann"), await save("bob")]).toEqual([["Insects"], ["apiary", "honey", "insects"]]);
  expect(prompts.map((prompt) => /list.*: (.*)$/.exec(prompt)?.[1])).toEqual(['["Hive","Insects"]', undefined]);

  model.answer = refuses(400, { code: "content_filter" });
  expect(await save("ann")).toEqual(["Hive"]);
});
