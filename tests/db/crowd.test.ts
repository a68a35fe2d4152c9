import { describe, expect, test } from "vitest";
import { cancelItem } from "../../db/items/cancel.js";
import { deleteItems } from "../../db/items/delete.js";
import { expediteItem } from "../../db/items/expedite.js";
import { requeueSteps } from "../../db/items/requeue.js";
import { restartItem } from "../../db/items/restart.js";
import { retryItem } from "../../db/items/retry.js";
import { WINDOW_PER_HOST } from "../../db/outbox/release-steps.js";
import { failStep } from "../../db/steps/fail.js";
import { heldBy } from "../../db/steps/guards.js";
import { applyVerdict } from "../../db/sweep/apply-verdict.js";
import { claimLookups } from "../../db/sweep/claim-lookups.js";
import { makePendingStepsDue } from "../../db/sweep/engine-change.js";
import { recordSweep } from "../../db/sweep/record-sweep.js";
import { createDice } from "../chaos/dice.js";
import { onPostgres } from "../support/database.js";
import { cause, spec, useLedger } from "./ledger.js";

const ACTORS = 8;
const MOVES_EACH = 40;

describe.runIf(onPostgres)("a crowd on a few items and hosts", () => {
  const ledger = useLedger();

  async function act(seed: number) {
    const dice = createDice(seed, "crowd");
    const fetching = () => spec(dice.pick(["read", "write"]), { host: dice.pick(["a.test", "b.test", "c.test"]) });
    const wait = { requestedWaitMs: 1 };

    async function work(step) {
      const holder = await ledger.start(step);
      if (!holder) return;
      if (dice.chance(0.4))
        await ledger.addChildren(
          holder,
          ["a", "b"].map((key) => ({ key, step: fetching() })),
        );
      await dice.pick([
        () => ledger.finish(holder),
        () => ledger.finish(holder, { next: fetching() }),
        () => ledger.retryLater(holder, wait),
        () =>
          ledger.commit(step.itemId, (t) => failStep(t, heldBy(holder), cause("busy", wait), { why: "non_retryable" })),
      ])();
    }
    async function sweep() {
      const since = new Date(Date.now() + 1000);
      const { steps } = await ledger.commit([], (t) => claimLookups(t, { since, limit: 3, budgeted: true }));
      for (const step of steps)
        await ledger.commit(step.itemId, (t) => applyVerdict(t, step, { action: "dispatch_again" }));
      await ledger.commit([], (t) => recordSweep(t, null));
      await makePendingStepsDue(ledger.db);
    }

    for (let move = 0; move < MOVES_EACH; move++) {
      const all = await ledger.steps();
      const itemIds = dice.shuffle([...new Set(all.map(({ itemId }) => itemId))]);
      const queued = dice.pick(all.filter(({ state }) => state === "queued"));
      const [itemId] = itemIds;

      if (itemIds.length < 4) await ledger.saveAll([fetching(), fetching()], { bulk: true });
      else if (queued && dice.chance(0.6)) await work(queued);
      else
        await dice.pick([
          sweep,
          () =>
            ledger.commit(itemIds, (t) =>
              requeueSteps(
                t,
                all.map(({ id }) => id),
              ),
            ),
          () => ledger.commit(itemId, (t) => deleteItems(t, [itemId])),
          () =>
            ledger.commit(
              itemId,
              async (t) =>
                t.items.has(itemId) && dice.pick([cancelItem, retryItem, restartItem, expediteItem])(t, itemId),
            ),
        ])();
    }
  }

  test("meets no deadlock, and leaves every status true and the window within its bounds", async () => {
    const outcomes = await Promise.allSettled(Array.from({ length: ACTORS }, (_, seed) => act(seed)));
    expect(outcomes.flatMap(({ reason }) => (reason ? [reason.cause ?? reason] : []))).toEqual([]);

    const untrue = await ledger.sql(`
      select id from intake.items where (status = 'processing') <> exists (
        select from intake.steps where item_id = items.id and parent_id is null and closed_at is null)`);
    expect(untrue).toEqual([]);
    const crowded = await ledger.sql(`
      select host from intake.steps where bulk and released and closed_at is null and state <> 'waiting_children'
      group by host having count(*) > ${WINDOW_PER_HOST}`);
    expect(crowded).toEqual([]);
  });
});
