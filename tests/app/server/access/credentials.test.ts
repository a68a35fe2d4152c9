import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { createTestDatabase } from "../../../support/database.js";
import { Product } from "../../../support/product.js";
import { startStandIn } from "../../../support/stand-in.js";
import { OPERATOR_TOKEN } from "../../../support/tokens.js";
import { startDatabaseProxy } from "../../../trigger/library/rig/database-proxy.js";
import { intakeOf, NO_SERVER, runIntake } from "../../cli/intake.js";
import { bearer, postToken, send, signIn, statusAs } from "./callers.js";

const database = await createTestDatabase();
const line = await startDatabaseProxy(database.url);
const engine = await startStandIn({ DATABASE_URL: database.url });
const serverOn = (DATABASE_URL) => new Product({ ...engine.env, DATABASE_URL, INTAKE_TOKEN: OPERATOR_TOKEN });
const [first, second] = await Promise.all([serverOn(database.url).start(), serverOn(line.url).start()]);

afterAll(async () => {
  await Promise.all([first.remove(), second.remove(), engine.stop()]);
  line.close();
  await database.drop();
});

const make = (fields = {}) => first.ok("POST", "/api/tokens", { name: "Phone", ...fields });
const listed = async (id) => (await first.get("/api/tokens")).tokens.find((token) => token.id === id);
const onBoth = (headers) => Promise.all([statusAs(first, headers), statusAs(second, headers)]);

describe("a named token", () => {
  test("is shown once, and neither it nor a session stands in the database or the log", async () => {
    const { token, ...made } = await make({ name: " Tablet ", owner: "home", readOnly: true });
    expect(made).toMatchObject({ name: "Tablet", owner: "home", readOnly: true, lastUsedAt: null });
    expect(await listed(made.id)).toEqual(made);

    const session = (await signIn(first, token)).cookie.split("=")[1];
    const stored = await first.sql("select t::text from intake.tokens t union select s::text from intake.sessions s");
    expect(stored).toHaveLength(2);
    for (const secret of [token.slice(-32), session])
      expect(JSON.stringify(stored) + first.output).not.toContain(secret);
  });

  test.each([
    [{ name: " " }, "name: must not be empty"],
    [{ name: "two\nlines" }, "name: must be one line"],
    [{ owner: "" }, "owner: must not be empty"],
    [{ readonly: true }, '"readonly"'],
    [{ readOnly: "yes" }, "readOnly"],
  ])("is not made from %j", async (fields, cause) => {
    const { status, body } = await first.call("POST", "/api/tokens", { name: "Phone", ...fields });
    expect([status, body.error.message]).toEqual([400, expect.stringContaining(cause)]);
  });

  test("records its use, or its session's, only when the last record is a minute old", async () => {
    const { id, token } = await make();
    const session = await signIn(first, token);
    const setUse = (age) => first.sql(`update intake.tokens set last_used_at = now() - interval '${age}'`);
    const lastUse = async () => (await listed(id)).lastUsedAt;
    expect(await lastUse()).not.toBeNull();

    for (const headers of [bearer(token), session]) {
      await setUse("-1 hour");
      const recent = await lastUse();
      await onBoth(headers);
      expect(await lastUse()).toBe(recent);

      await setUse("61 seconds");
      const old = await lastUse();
      await onBoth(headers);
      expect(Date.parse(await lastUse())).toBeGreaterThan(Date.parse(old));
    }
  });

  test("is revoked on every server, with its sessions and no others", async () => {
    const [revoked, kept] = [await make(), await make()];
    const callers = [bearer(revoked.token), await signIn(first, revoked.token), await signIn(first, kept.token)];
    expect((await Promise.all(callers.map(onBoth))).flat()).toEqual([200, 200, 200, 200, 200, 200]);

    expect((await first.call("DELETE", `/api/tokens/${revoked.id}`)).status).toBe(204);
    expect((await Promise.all(callers.map(onBoth))).flat()).toEqual([401, 401, 401, 401, 200, 200]);
    expect((await postToken(second, revoked.token)).status).toBe(401);
    expect((await first.call("DELETE", `/api/tokens/${revoked.id}`)).status).toBe(404);
  });
});

describe("a session", () => {
  test("holds on every server, until it is signed out of on any", async () => {
    const [laptop, phone] = [await signIn(first), await signIn(first)];
    expect(await onBoth(laptop)).toEqual([200, 200]);
    await send(second, "POST", "/sign-out", laptop);
    expect([await onBoth(laptop), await onBoth(phone)].flat()).toEqual([401, 401, 200, 200]);
  });

  test("ends when its browser signs in again", async () => {
    const earlier = await signIn(first);
    const later = await signIn(first, OPERATOR_TOKEN, earlier);
    expect([await statusAs(first, earlier), await statusAs(first, later)]).toEqual([401, 200]);
  });

  test("expires on the server, whatever the browser keeps", async () => {
    const session = await signIn(first);
    const age = (days) => first.sql(`update intake.sessions set expires_at = expires_at - interval '${days} days'`);
    await age(89);
    expect(await statusAs(first, session)).toBe(200);
    await age(2);
    expect(await statusAs(first, session)).toBe(401);
  });

  test("is no token, and lends no rights to a wrong one beside it", async () => {
    const session = await signIn(first);
    expect(await statusAs(first, bearer(session.cookie.split("=")[1]))).toBe(401);
    expect(await statusAs(first, { ...session, ...bearer("wrong") })).toBe(401);
  });

  test("outlasts a restart, but not a new INTAKE_TOKEN, which named tokens do", async () => {
    const { token } = await make();
    const callers = [await signIn(first), await signIn(first, token), bearer(token)];
    const third = serverOn(database.url);
    onTestFinished(() => third.remove());
    const statuses = () => Promise.all(callers.map((headers) => statusAs(third, headers)));
    await third.start();
    expect(await statuses()).toEqual([200, 200, 200]);

    await third.kill();
    third.env.INTAKE_TOKEN = "pears-ripen-in-the-attic";
    await third.start();
    expect(await statuses()).toEqual([401, 401, 200]);
  });
});

test("while the database is down, nobody is signed out, and the operator's token reads the metrics", async () => {
  const { token } = await make();
  const session = await signIn(second);
  line.cut();
  onTestFinished(() => line.mend());

  const refused = [
    await send(second, "GET", "/api/items", session),
    await send(second, "GET", "/api/items", bearer(token)),
    await postToken(second, token),
    await postToken(second, OPERATOR_TOKEN),
    await send(second, "POST", "/sign-out", session),
  ];
  expect(refused.map(({ status, headers }) => [status, headers.get("set-cookie")])).toEqual(Array(5).fill([503, null]));
  const page = await send(second, "GET", "/", { ...session, accept: "text/html" });
  expect([page.status, await page.text()]).toEqual([503, expect.stringContaining(">The database is not answering.")]);
  expect(await second.get("/metrics")).toContain("intake_database_up 0");

  line.mend();
  await expect.poll(() => statusAs(second, session)).toBe(200);
});

test("a restore brings back the tokens, and no session", async () => {
  const { token } = await make();
  const callers = [bearer(token), await signIn(first), await signIn(first, token)];
  const restored = new Product({ DATABASE_URL: "", INTAKE_TOKEN: OPERATOR_TOKEN });
  onTestFinished(() => restored.remove());
  const file = join(restored.folder, "backup.gz");
  await intakeOf(first)(["backup", file]);
  const { out } = await runIntake(["restore", file], { cwd: restored.folder, env: { ...restored.env, ...NO_SERVER } });
  expect(out).toContain("Any that you revoked since work again");

  await restored.start();
  expect(await Promise.all(callers.map((headers) => statusAs(restored, headers)))).toEqual([200, 401, 401]);
});

// Last, because it leaves the server slowed.
test("guessing is slowed and logged, at the form and the API, and locks nobody out", async () => {
  const { token } = await make();
  const session = await signIn(first);
  const guesses = Promise.all(
    Array.from({ length: 150 }, (_, n) => [
      postToken(first, `guess-${n}`),
      send(first, "GET", "/api/items", { ...bearer(`guess-${n}`), "x-forwarded-for": `203.0.113.${n}` }),
    ]).flat(),
  );
  await expect.poll(() => first.output).toContain("answers are slowed");
  const admitted = [bearer(OPERATOR_TOKEN), bearer(token), session, await signIn(first)];
  for (const headers of admitted) expect(await statusAs(first, headers)).toBe(200);

  const slowed = (await guesses).filter(({ status }) => status === 429);
  expect(slowed.length).toBeGreaterThan(250);
  expect(new Set(slowed.map(({ url }) => new URL(url).pathname))).toEqual(new Set(["/sign-in", "/api/items"]));
  expect(first.output).toMatch(/"address":"127\.0\.0\.1".*A wrong token was refused/);
  expect(first.output).not.toContain("guess-");
});
