import { until } from "../support/product.js";
import { latch } from "../support/site.js";
import type { TestLedger } from "./ledger.js";

/** How many connections to the ledger's database are waiting for a lock. */
export async function waiters(ledger: TestLedger): Promise<number> {
  const rows = await ledger.sql(
    "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
  );
  return rows.length;
}

/** Begins a transition, and keeps it from committing until `release` is called. */
export async function holdOpen(ledger: TestLedger, body) {
  const [done, hold] = [latch(), latch()];
  const committed = ledger.commit(async (t) => {
    const result = await body(t);
    done.release();
    await hold.released;
    return result;
  });
  await Promise.race([done.released, committed]);
  return { committed, release: hold.release };
}

/**
 * Runs transitions on one item at the worst moment for each other, every time: the first has done its work and not
 * committed while the others, each on its own connection, go as far as they can. Returns their results in order.
 */
export async function overlap(ledger: TestLedger, first, ...others) {
  const { committed, release } = await holdOpen(ledger, first);
  let ended = 0;
  const rest = Promise.all(others.map((body) => ledger.commit(body).finally(() => ended++)));
  const all = Promise.all([committed, rest]);
  all.catch(() => {});
  await until("the others to wait or end", async () => ended + (await waiters(ledger)) >= others.length).finally(
    release,
  );
  const [own, theirs] = await all;
  return [own, ...theirs];
}
