import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { addOne, BACKLOGS, claim, growBacklog, removeOne } from "./backlogs.js";
import { useLedger } from "./ledger.js";

const ledger = useLedger();

/** Postgres counts the rows and index entries that a transaction has read. */
async function rowsReadByAClaim() {
  await addOne(ledger.db);
  const read = await ledger.db.transaction(async (tx) => {
    const count = async () =>
      (
        await tx.execute(
          sql`select sum(pg_stat_get_xact_tuples_returned(oid))::int as rows from pg_class where relnamespace = 'intake'::regnamespace`,
        )
      )[0].rows;
    const before = await count();
    expect((await claim(tx, "intake")).offers).toMatchObject([{ step: { task: "write" } }]);
    return (await count()) - before;
  });
  await removeOne(ledger.db);
  return read;
}

test.for(Object.entries(BACKLOGS))(
  "a claim reads no more with ten times as many steps that are %s",
  async ([, backlog]) => {
    // The first claim leaves rows behind, such as its owner's turn, that each later one reads.
    await rowsReadByAClaim();
    await growBacklog(ledger.db, backlog, 0, 250);
    const few = await rowsReadByAClaim();
    await growBacklog(ledger.db, backlog, 250, 2500);

    expect(few).toBeGreaterThan(0);
    expect(await rowsReadByAClaim()).toBeLessThanOrEqual(few * 1.2);
  },
);
