import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { claimFailedRetry } from "../../../trigger/index.js";
import { startTestKit } from "../../../trigger/testing/index.js";
import { chargeCard } from "./project/trigger/charge-card.js";
import { payOut, refund } from "./project/trigger/refund.js";

const kit = await startTestKit({ configFile: join(import.meta.dirname, "project/trigger.config.ts") });
afterAll(() => kit.stop());

kit.stub(payOut, ({ cents }) => ({ receipt: `paid ${cents}` }));

test("a small refund is paid, with no waiting for its two hours", async () => {
  const run = await kit.trigger(refund, { cents: 500 });

  expect(run).toMatchObject({ status: "COMPLETED", output: "paid 500", children: [{ task: "pay-out" }] });
});

test("a large refund waits for an approval, and then cools off", async () => {
  const started = await kit.start(refund, { cents: 90_000 });
  await kit.completeToken(await started.token(), { approved: true });
  expect(await started.idle()).toMatchObject({ status: "EXECUTING", metadata: { stage: "cooling off" } });

  await kit.advance("2h");
  expect((await started.idle()).output).toBe("paid 90000");
});

test("a busy bank is tried as often as the settings allow", async () => {
  const item = await kit.run(chargeCard.with({ card: "busy" }), { settings: { maxAttempts: 2 } });

  expect(item).toMatchObject({ status: "failed", failureReason: "bank_busy" });
  expect(item.events.filter(({ type }) => type === "started")).toHaveLength(2);
});

test("the reaper fails a crashed charge, and Retry completes it", async () => {
  kit.crashNext(chargeCard);
  const { id, status } = await kit.run(chargeCard.with({ card: "good" }));
  expect(status).toBe("processing");

  await kit.sweep();
  expect(await kit.settle(id)).toMatchObject({ status: "failed", failureReason: "crashed" });

  await claimFailedRetry(id);
  expect(await kit.settle(id)).toMatchObject({ status: "completed" });
});
