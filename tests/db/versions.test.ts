// Two versions of an application, and so of an observer, run side by side during an upgrade.
import { expect, test } from "vitest";
import { recordAnswers } from "../../db/ledger/functions/claim-work.js";
import { claimDeliveries } from "../../db/ledger/functions/deliveries.js";
import { recordSweep } from "../../db/ledger/functions/sweep.js";
import { call } from "../../db/ledger/transition.js";
import { HOUR_MS, spec, useLedger } from "./ledger.js";

const ledger = useLedger();

const older = { name: "pager", eventTypes: ["enqueued", "succeeded"], task: null };
const newer = { name: "pager", eventTypes: ["enqueued", "item_completed"], task: null };

async function completeAnItem() {
  for (const version of [newer, older]) await call(ledger.db.$client, { subscriptions: [version] }, recordAnswers, {});
  await ledger.save(spec("work"));
  await ledger.finish(await ledger.start("work"));
}

async function deliverTo(version, pauseMs = 0) {
  const claimed = await ledger.call(claimDeliveries, { ...version, most: 20 });
  await ledger.call(claimDeliveries, { ...version, delivered: claimed.map(({ seq }) => seq), pauseMs, most: 0 });
  return claimed.map(({ event }) => event.type);
}

test("each event is owed once, and goes to a version that has a handler for it", async () => {
  await completeAnItem();
  expect([await deliverTo(older), await deliverTo(newer)]).toEqual([["enqueued", "succeeded"], ["item_completed"]]);
});

test("a version is forgotten a week after the other has gone on without it, with the events that only it would hear", async () => {
  await completeAnItem();
  await ledger.sql("update intake.observers set seen_at = now() - interval '8 days'");
  await ledger.call(recordSweep, {});
  expect(await ledger.sql("table intake.observers")).toHaveLength(2);

  await deliverTo(newer);
  await ledger.call(recordSweep, {});
  expect(await ledger.sql("select event_types from intake.observers")).toEqual([{ event_types: newer.eventTypes }]);
  expect(await ledger.sql("table intake.deliveries")).toEqual([]);
});

test("an observer that asks for a pause gets no event from any process until it is over", async () => {
  await completeAnItem();
  await deliverTo(older, HOUR_MS);
  expect(await deliverTo(newer)).toEqual([]);

  await ledger.sql("update intake.observers set resume_at = now() - interval '1 second'");
  expect(await deliverTo(newer)).toEqual(["item_completed"]);
});
