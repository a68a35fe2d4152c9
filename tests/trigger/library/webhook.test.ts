import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeEach, expect, test } from "vitest";
import { registerObservers, webhookObserver } from "../../../trigger/index.js";
import { startTestKit } from "../../../trigger/testing/index.js";
import { json, serve } from "./rig/engine-proxy.js";
import { configFile, lapseWaits, prepareRig } from "./rig/rig.js";

const secret = `whsec_${randomBytes(24).toString("base64")}`;
const receiver = { answer: undefined, accepted: [], paths: new Set() };
const server = await serve((request) => {
  receiver.paths.add(request.url);
  if (receiver.answer) return receiver.answer();
  receiver.accepted.push(request);
  return json(200, {});
});
registerObservers({ webhook: webhookObserver({ url: `${server.url.replace("//", "//ada:p%40ss@")}/hook`, secret }) });

const { databaseUrl, env, step, logText } = await prepareRig();
let kit = await startTestKit({ configFile, databaseUrl, env });
afterAll(() => kit.stop().then(server.close));
beforeEach(() => void Object.assign(receiver, { answer: undefined, accepted: [] }));

const verified = () => receiver.accepted.map(({ body, headers }) => new Webhook(secret).verify(body, headers));

function expectReceived({ events }) {
  const owed = events
    .filter(({ type }) => type !== "started")
    .map(({ error: _, ...event }) => JSON.parse(JSON.stringify(event)));
  expect(verified()).toHaveLength(owed.length);
  expect(verified()).toEqual(expect.arrayContaining(owed));
}

test("each event is one signed request, named by the event's id and sent with the URL's credentials", async () => {
  expectReceived(await kit.run(step((run) => run.attempt === 1 && run.fail("busy", { message: "Trop occupé ☎" }))));
  for (const { headers, body } of receiver.accepted) {
    expect(headers).toMatchObject({ "webhook-id": JSON.parse(body).id, authorization: `Basic ${btoa("ada:p@ss")}` });
  }
});

test.each([
  ["a 500", () => json(500, {})],
  ["a redirect", () => json(302, {}, { location: "/elsewhere" })],
])("%s is no delivery", async (_, answer) => {
  receiver.answer = answer;
  const item = await kit.run(step());
  receiver.answer = undefined;
  await lapseWaits();
  await kit.sweep();
  expectReceived(item);
  expect([...receiver.paths]).toEqual(["/hook"]);
});

test("a receiver that asks for a pause gets no request until it is over, and then every event", async () => {
  let refused = 0;
  receiver.answer = () => json(429, { refused: ++refused }, { "retry-after": "3600" });
  const first = await kit.run(step());
  await kit.sweep();
  const refusedAtFirst = refused;
  const second = await kit.run(step());
  await kit.sweep();
  expect([refusedAtFirst > 0, refused]).toEqual([true, refusedAtFirst]);

  receiver.answer = undefined;
  await lapseWaits();
  await kit.sweep();
  expectReceived({ events: [...first.events, ...second.events] });
});

test("nothing is lost while the receiver is down across a restart", async () => {
  receiver.answer = () => undefined;
  const item = await kit.run(step((run) => run.fail("gone", { permanent: true })));
  expect(logText()).toContain("An observer failed");
  expect(logText()).not.toMatch(/p%40ss|p@ss/);
  await kit.stop();

  receiver.answer = undefined;
  kit = await startTestKit({ configFile, databaseUrl, env });
  await lapseWaits();
  await kit.sweep();
  expectReceived(item);
});
