import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { enrich } from "../../../../trigger/extract/text/enrich.js";
import { readModelSettings } from "../../../../trigger/extract/text/model-settings.js";
import { chooseTags } from "../../../../trigger/extract/text/tags.js";
import { classifyFailure } from "../../../../trigger/library/failures.js";
import { type Reply, reply } from "../../../support/site.js";

const KEY = "key-of-the-test";
const TEXT = "Beekeepers in the valley move their hives to the orchards in April.";
const ANSWER = '{"tags": ["Bees", "#orchards", "bees"], "summary": "Hives {and \\"bees\\"} move."}';

const says = (content) => reply.body(JSON.stringify({ choices: [{ message: { content } }] }), "application/json");
const refuses =
  (status, error = {}, headers = {}): Reply =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error }));
async function run(text = TEXT, signal = new AbortController().signal, onFiltered = undefined) {
  const { candidates, ...rest } = await enrich({ title: "Hives", text }, { signal, onFiltered });
  return { ...rest, tags: chooseTags(candidates, []) };
}
const failure = () => run().then(() => undefined, classifyFailure);

/** Starts a model server, configures it, and returns the requests that it gets. */
async function serveModel(answer, key = KEY) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await json(request) });
    answer(response, request, requests.at(-1).body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv("INTAKE_MODEL_URL", `http://127.0.0.1:${server.address().port}/v1`);
  vi.stubEnv("INTAKE_MODEL", "small");
  vi.stubEnv("INTAKE_MODEL_KEY", key);
  return requests;
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["bare", ANSWER],
  ["fenced", `\`\`\`json\n${ANSWER}\n\`\`\``],
  ["chatty", `Sure {happy} to help, a 5" job: ${ANSWER} Anything else?`],
  ["reasoned", `<think>Maybe {"tags": ["draft"]}</think>${ANSWER}`],
  ["wrapped", `{"result": ${ANSWER}}`],
  [
    "many-part",
    [
      { type: "thinking", thinking: [] },
      ...ANSWER.split(/(?<=\],)/).map((text) => ({ type: "text", text })),
      { type: "reasoning", text: '{"tags": ["draft"]}' },
    ],
  ],
  ["comma-separated", ANSWER.replace(/\[.*\]/, '"bees, orchards"')],
])("a %s answer gives the tags and the summary", async (_, content) => {
  await serveModel(says(content));
  expect(await run()).toEqual({ language: "en", tags: ["bees", "orchards"], summary: 'Hives {and "bees"} move.' });
});

test("the request names the model, carries the key and holds a bounded part of the text", async () => {
  const requests = await serveModel(says(ANSWER));
  await run("天気".repeat(100_000));
  expect(requests).toMatchObject([
    { url: "/v1/chat/completions", headers: { authorization: `Bearer ${KEY}` }, body: { model: "small" } },
  ]);
  expect(Buffer.byteLength(requests[0].body.messages[1].content)).toBeLessThanOrEqual(8000);
});

test("another program's key is never sent", async () => {
  vi.stubEnv("OPENAI_API_KEY", "not-ours");
  const requests = await serveModel(says(ANSWER), "");
  await run();
  expect(requests[0].headers.authorization).toBeUndefined();
});

test("the model is not asked about an item with no text", async () => {
  const requests = await serveModel(says(ANSWER));
  expect([(await run(" ")).tags, requests]).toEqual([["hives"], []]);
});

test.each([
  ["a throttle", refuses(429), "model_throttled", false],
  ["a quota per minute", refuses(429, { message: "Quota exceeded for requests per minute" }), "model_throttled", false],
  ["a spent quota", refuses(429, { code: "insufficient_quota" }), "model_quota_spent", true],
  ["a demand for payment", refuses(402), "model_quota_spent", true],
  ["an outage", refuses(503), "model_unavailable", false],
  ["a dropped connection", (response) => response.destroy(), "model_unavailable", false],
  ["an answer without JSON", says("This is about insufficient funds."), "model_unavailable", false],
  ["a bad key", refuses(401, { message: `Incorrect key: ${KEY}` }), "model_rejected", true],
  ["an unknown model", refuses(404), "model_rejected", true],
  ["a redirect", refuses(307, {}, { location: "/elsewhere" }), "model_rejected", true],
])("%s costs one request, has its own reason and keeps the key secret", async (_, answer, reason, permanent) => {
  const requests = await serveModel(answer);
  const error = await run().catch((error) => error);
  expect(classifyFailure(error)).toMatchObject({ reason, permanent });
  expect(inspect(error, { depth: null })).not.toContain(KEY);
  expect(requests).toHaveLength(1);
});

test.each([
  ["in seconds", () => "120", 2],
  ["as a date", () => new Date(Date.now() + 600_000).toUTCString(), 10],
  ["beyond an hour", () => "86400", 60],
])("Retry-After %s", async (_, value, minutes) => {
  await serveModel(refuses(429, {}, { "retry-after": value() }));
  const { notBefore } = await failure();
  expect(notBefore && Math.round((notBefore - Date.now()) / 60_000)).toBe(minutes);
});

const inSeconds = (seconds) => Date.now() + seconds * 1000;

test.each([
  ["retry-after-ms", {}, () => ({ "retry-after-ms": "45000", "retry-after": "1" }), 45],
  ["a detail of the error", { details: [{ retryDelay: "37s" }] }, () => ({}), 37],
  ["a detail that a gateway quotes", { metadata: { raw: '{"retryDelay": "37s"}' } }, () => ({}), 37],
  ["a field in seconds", { retry_after: 90 }, () => ({}), 90],
  ["a sentence", { message: "Limit 3, used 3. Please try again in 1m12.5s. Visit us." }, () => ({}), 72.5],
  ["a sentence in words", { message: "Please retry after 2 minutes." }, () => ({}), 120],
  ["a sentence that asks for next to nothing", { message: "Please try again in 60ms." }, () => ({}), 1],
  [
    "the reset of the limit that is used up",
    {},
    () => ({
      "x-ratelimit-remaining-requests": "9",
      "x-ratelimit-reset-requests": "50m0s",
      "x-ratelimit-remaining-tokens": "0",
      "x-ratelimit-reset-tokens": "1m30s",
    }),
    90,
  ],
  ["a reset in Unix milliseconds", {}, () => ({ "x-ratelimit-reset": inSeconds(300) }), 300],
  ["a reset in Unix seconds", {}, () => ({ "x-ratelimit-reset": inSeconds(300) / 1000 }), 300],
  ["nothing but the status", { message: "Try again later." }, () => ({ "retry-after": "soon" }), 20],
])("a 429's wait is read from %s", async (_, error, headers, seconds) => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  await serveModel(refuses(429, error, headers()));
  expect((await failure()).notBefore - Date.now()).toBeCloseTo(seconds * 1000, -1);
});

test.each([
  ["an outage", refuses(503, {}, { "x-ratelimit-reset": "60" })],
  ["the model's own prose", says("The recipe says to wait 20 minutes.")],
])("%s asks for no pause", async (_, answer) => {
  await serveModel(answer);
  expect(await failure()).toEqual({ reason: "model_unavailable", message: expect.any(String), permanent: false });
});

const ends = (choice) => reply.body(JSON.stringify({ choices: [choice] }), "application/json");

test.each([
  ["an error's code", refuses(400, { code: "content_filter" })],
  ["a gateway's moderation", refuses(403, { message: "Your input was flagged." })],
  ["the end of a completion", ends({ finish_reason: "content_filter", message: { content: null } })],
  ["a refusal", ends({ finish_reason: "stop", message: { content: null, refusal: "I cannot help." } })],
])("text that is filtered by %s gets the built-in tags", async (_, answer) => {
  await serveModel(answer);
  const onFiltered = vi.fn();
  const { tags } = await run(TEXT, undefined, onFiltered);
  expect([tags[0], onFiltered.mock.calls.length]).toEqual(["hives", 1]);
});

test("a filter's findings in a completion are no refusal", async () => {
  await serveModel(ends({ content_filter_results: {}, message: { content: "Hm.", refusal: null } }));
  expect((await failure()).reason).toBe("model_unavailable");
});

test("an abort is not blamed on the model server", async () => {
  const controller = new AbortController();
  await serveModel(() => controller.abort(new Error("Cancelled")));
  await expect(run(TEXT, controller.signal)).rejects.toThrow("Cancelled");
});

test("no model is used unless Intake's own variables name one", () => {
  expect(
    readModelSettings({ OPENAI_API_KEY: KEY, OPENAI_BASE_URL: "http://127.0.0.1:1", INTAKE_MODEL_URL: "" }),
  ).toBeNull();
});

test.each(["/v1", "/v1/", "/v1/chat/completions"])("the address may end in %s", (path) => {
  const settings = readModelSettings({ INTAKE_MODEL_URL: `http://localhost${path}`, INTAKE_MODEL: "small" });
  expect(settings?.endpoint.href).toBe("http://localhost/v1/chat/completions");
});

test.each([
  [{ INTAKE_MODEL_URL: "" }, /INTAKE_MODEL_URL is not/],
  [{ INTAKE_MODEL_URL: "localhost:11434" }, /http or https/],
  [{ INTAKE_MODEL_URL: "http://me:secret@localhost" }, /user name or password/],
  [{ INTAKE_MODEL: "" }, /must name the model/],
  [{ INTAKE_MODEL_KEY: "two\nlines" }, /INTAKE_MODEL_KEY holds/],
])("%j is refused", (env, message) => {
  expect(() => readModelSettings({ INTAKE_MODEL_URL: "http://localhost", INTAKE_MODEL: "small", ...env })).toThrow(
    message,
  );
});

const OVERFLOW = { type: "exceed_context_size_error", message: "the request exceeds the available context size" };

test("a text that overflows the model's context is sent again, shorter", async () => {
  const requests = await serveModel((response, request, { messages }) =>
    (messages[1].content.length > 3000 ? refuses(400, OVERFLOW) : says(ANSWER))(response, request),
  );
  expect((await run(`${TEXT} `.repeat(200))).tags).toEqual(["bees", "orchards"]);
  expect(requests).toHaveLength(3);
});

test.each([400, 500])("a context that holds no text at all is named as the cause, under status %i", async (status) => {
  await serveModel(refuses(status, OVERFLOW));
  expect(await failure()).toMatchObject({ permanent: true, message: expect.stringMatching(/context is too small/) });
});

test("the answer's length is limited once a server asks for that, and an empty account still fails", async () => {
  const tooDear = refuses(402, { message: "This request requires more credits, or fewer max_tokens." });
  const requests = await serveModel((response, request, body) =>
    (body.max_tokens ? says(ANSWER) : tooDear)(response, request),
  );
  expect((await run()).tags).toEqual(["bees", "orchards"]);
  expect(requests.map(({ body }) => body.max_tokens)).toEqual([undefined, 2000]);

  await serveModel(tooDear);
  expect(await failure()).toMatchObject({ reason: "model_quota_spent" });
});
