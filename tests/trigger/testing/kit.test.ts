import { join } from "node:path";
import { runs } from "@trigger.dev/sdk";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { connect, database, defineStep, getSettings, registerObservers, startItem } from "../../../trigger/index.js";
import { switchEngine } from "../../../trigger/library/engine/sweep.js";
import { startTestKit, type TestKit } from "../../../trigger/testing/index.js";
import { createTestDatabase } from "../../support/database.js";
import { chargeCard } from "./project/trigger/charge-card.js";

const configFile = join(import.meta.dirname, "project/trigger.config.ts");
const ELSEWHERE = "postgres://127.0.0.1:1/production";

const testDatabase = await createTestDatabase();
afterAll(() => testDatabase.drop());

describe("a running kit", () => {
  let kit: TestKit;
  beforeAll(async () => {
    vi.stubEnv("DATABASE_URL", ELSEWHERE);
    connect();
    kit = await startTestKit({ configFile, databaseUrl: testDatabase.url, env: { BANK: "sandbox" } });
  });
  afterAll(() => kit.stop());

  test("gives the tasks its environment, and the item its options", async () => {
    const item = await kit.run(chargeCard.with({ card: "good" }), { id: "order-1", owner: "ada" });
    expect(item).toMatchObject({ id: "order-1", owner: "ada", steps: [{ result: { bank: "sandbox" } }] });
    await expect(kit.run(chargeCard.with({ card: "good" }), { id: "order-1" })).rejects.toThrow("already an item");
  });

  test("answers the SDK's calls from the test's own process", async () => {
    const { steps } = await kit.run(chargeCard.with({ card: "good" }));
    expect((await runs.retrieve(steps[0].runId)).status).toBe("COMPLETED");
  });

  test("keeps one run's settings from the next", async () => {
    await kit.run(chargeCard.with({ card: "busy" }), { settings: { maxAttempts: 1 } });
    expect((await getSettings()).records.get("all").values).toEqual({});
    expect((await kit.run(chargeCard.with({ card: "busy" }))).steps[0].attempts).toBe(5);
  });

  test("times out a chosen attempt, and sweeps only when told", async () => {
    kit.timeOutNext(chargeCard, { skip: 2 });
    const item = await kit.run(chargeCard.with({ card: "busy" }));
    expect(item).toMatchObject({ status: "processing", steps: [{ state: "running", attempts: 3 }] });
    expect(await kit.sweep()).toEqual({ checked: 1, changed: 1 });
    expect((await kit.settle(item.id)).failureReason).toBe("timed_out");
  });

  test("settles an item that the caller's transaction started, and tells the test's observers", async () => {
    const onItemCompleted = vi.fn();
    registerObservers({ spy: { onItemCompleted } });
    const id = await database().transaction((tx) => startItem({ step: chargeCard.with({ card: "good" }) }, { tx }));
    expect((await kit.settle(id)).status).toBe("completed");
    expect(onItemCompleted.mock.calls.map(([event]) => event.itemId)).toEqual([id]);
  });

  test("names a task or an item that does not exist", async () => {
    const ship = defineStep({ id: "ship", input: z.object({}) });
    expect(() => kit.crashNext(ship)).toThrow('no task "ship". It has: charge-card, pay-out, refund.');
    await expect(kit.run(ship.with({}))).rejects.toThrow('no task "ship"');
    await expect(kit.settle("nothing")).rejects.toThrow('no item "nothing"');
  });

  test("refuses a second kit beside it", async () => {
    await expect(startTestKit({ configFile })).rejects.toThrow("already running");
  });

  test("puts the environment back when it stops, and will not start on a database of Trigger.dev's", async () => {
    await switchEngine({ kind: "trigger.dev", environment: "prod" });
    await kit.stop();
    expect(process.env.DATABASE_URL).toBe(ELSEWHERE);
    await expect(kit.run(chargeCard.with({ card: "good" }))).rejects.toThrow("was disconnected");
    await expect(startTestKit({ configFile, databaseUrl: testDatabase.url })).rejects.toThrow("does not use");
    expect(process.env.DATABASE_URL).toBe(ELSEWHERE);
  });
});

test("a kit can be in another environment, and let waits take their time", async () => {
  const anyTask = join(import.meta.dirname, "any-task/trigger.config.ts");
  const kit = await startTestKit({ configFile: anyTask, environment: "STAGING", skipWaits: false });
  onTestFinished(() => kit.stop());
  const delay = new Date(Date.now() + 500);
  const { output } = await kit.trigger("script", { act: "context" }, { delay });
  expect(output.environment.type).toBe("STAGING");
  expect(Date.now()).toBeGreaterThanOrEqual(delay.getTime());
  expect((await kit.trigger("script", { act: "approval", timeout: "1s" })).output).toBe("WaitpointTimeoutError");

  const unfinished = (await kit.start("script", { act: "sleep", hours: [1] })).result();
  await Promise.all([expect(unfinished).rejects.toThrow("was stopped"), kit.stop()]);
});

test("a missing config is named", async () => {
  const starting = startTestKit({ configFile: "nowhere.config.ts" });
  await expect(starting).rejects.toThrow(/nowhere\.config\.ts\. There is no such file/);
});
