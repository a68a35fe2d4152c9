import { describe, expect, test } from "vitest";
import { newBreaker } from "../../db/ledger/breaker.js";
import { swapBreakers } from "../../db/ledger/functions/breakers.js";
import { WINDOW_PER_HOST } from "../../db/ledger/functions/lines.js";
import { claimLookups } from "../../db/ledger/functions/looks.js";
import { recordSweep, resetEngine } from "../../db/ledger/functions/sweep.js";
import { stepFromJson } from "../../db/ledger/step.js";
import { createDice } from "../chaos/dice.js";
import { onPostgres } from "../support/database.js";
import {
  cancelling,
  deleting,
  expediting,
  failing,
  requeuing,
  restarting,
  retrying,
  STOPPED,
  settling,
  spec,
  useLedger,
} from "./ledger.js";

const ACTORS = 8;
const MOVES_EACH = 40;

describe.runIf(onPostgres)("a crowd on a few items and hosts", () => {
  const ledger = useLedger();

  async function act(seed: number) {
    const dice = createDice(seed, "crowd");
    const fetching = () => spec(dice.pick(["read", "write"]), { host: dice.pick(["a.test", "b.test", "c.test"]) });

    async function flipBreaker() {
      const dependencies = [dice.pick(["a.test", "b.test", "*"])];
      const { now, breakers } = await ledger.call(swapBreakers, { dependencies });
      const changed = [
        { ...(breakers[0] ?? newBreaker(dependencies[0], now)), state: dice.pick(["open", "closed"]), until: now },
      ];
      await ledger.commit((t) => t(swapBreakers, { dependencies, changed }));
    }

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
        () => ledger.retryLater(holder, { backoffMs: 1, inNewRun: true }),
        () => ledger.retryLater(holder),
        () => ledger.commit(failing(holder, "gone")),
      ])();
    }
    async function sweep() {
      const { lookups } = await ledger.call(claimLookups, { everyRun: true });
      for (const { step } of lookups.slice(0, 3)) await ledger.commit(settling(stepFromJson(step), STOPPED));
      await ledger.call(recordSweep, { hasAsked: false });
      await ledger.call(resetEngine, { isWatched: false });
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
          flipBreaker,
          () => ledger.commit(requeuing(all)),
          () => ledger.commit(deleting(itemId)),
          () => ledger.commit(dice.pick([cancelling, retrying, restarting, expediting])(itemId)),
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
      select host from intake.steps join intake.dispatches on step_id = steps.id where bulk
      group by host having count(*) > ${WINDOW_PER_HOST}`);
    expect(crowded).toEqual([]);
  });
});
