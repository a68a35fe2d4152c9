import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Idleness } from "../../../app/server/idleness.js";
import { startUpkeep } from "../../../app/server/upkeep.js";
import { connect, database, disconnect, migrate, startItem } from "../../../trigger/index.js";
import { createTestDatabase } from "../../support/database.js";
import { work } from "../../trigger/library/project/steps.js";
import { startTriggerDev } from "../../trigger/library/rig/trigger-dev.js";

const MINUTE_MS = 60_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ["performance"] }));
afterEach(() => void vi.useRealTimers());

const isAwake = (idleness: Idleness) =>
  Promise.race([
    idleness.untilAwake(new AbortController().signal).then(() => true),
    new Promise((resolve) => setImmediate(resolve, false)),
  ]);

test("a server falls asleep unless it must poll, and wakes for a request or for the ledger's next look", async () => {
  const [sleepy, polling] = [new Idleness(true), new Idleness(false)];
  expect(await isAwake(sleepy)).toBe(true);
  vi.advanceTimersByTime(MINUTE_MS);
  expect([await isAwake(sleepy), await isAwake(polling)]).toEqual([false, true]);

  sleepy.stayAwake();
  expect(await isAwake(sleepy)).toBe(true);
  vi.advanceTimersByTime(MINUTE_MS);
  sleepy.wakeIn(1);
  await sleepy.untilAwake(new AbortController().signal);
});

test("on Trigger.dev its upkeep goes on while a step is open, and then stops", async ({ onTestFinished }) => {
  const [{ url: databaseUrl, drop }, engine] = await Promise.all([createTestDatabase(), startTriggerDev()]);
  connect({ databaseUrl, engine, longLived: true });
  await migrate();
  const idleness = new Idleness(true);
  /** The jobs that are waiting to be woken. */
  let asleep = 0;
  const untilAwake = idleness.untilAwake.bind(idleness);
  idleness.untilAwake = async (signal) => {
    asleep++;
    await untilAwake(signal).finally(() => asleep--);
  };
  await startItem({ step: work.with({ script: "none" }) });
  const stop = startUpkeep({ databaseUrl, triggerDev: engine }, idleness);
  onTestFinished(async () => {
    stop();
    await disconnect().then(drop).then(engine.close);
  });

  const stayAwake = vi.spyOn(idleness, "stayAwake");
  await expect.poll(() => stayAwake.mock.calls.length).toBeGreaterThan(1);
  await database().$client`delete from intake.items`;
  const wakeIn = vi.spyOn(idleness, "wakeIn");
  await expect.poll(() => wakeIn).toHaveBeenCalledWith(null);
  vi.advanceTimersByTime(MINUTE_MS);
  // These five come round within 5 s. The slower jobs pass the same gate.
  await expect.poll(() => asleep).toBeGreaterThanOrEqual(5);
});
