// A database may make every transaction stricter than read committed by default.
import { eq, sql } from "drizzle-orm";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDatabase } from "../../db/connection/connect.js";
import { cancelItem } from "../../db/ledger/functions/cancel-item.js";
import { finishStep } from "../../db/ledger/functions/finish-step.js";
import { lockItems } from "../../db/ledger/functions/run.js";
import { items } from "../../db/ledger/schema/items.js";
import { call } from "../../db/ledger/transition.js";
import { onPostgres } from "../support/database.js";
import { until } from "../support/product.js";
import { adding, CALLER, child, finishing, heldBy, spec, useLedger } from "./ledger.js";
import { holdOpen, waiters } from "./overlap.js";

describe.runIf(onPostgres).each(["repeatable read", "serializable"])("where transactions are %s", (level) => {
  const ledger = useLedger();
  function openStrictly() {
    const db = openDatabase(`${ledger.url}?default_transaction_isolation=${encodeURIComponent(level)}`, 4);
    onTestFinished(() => db.$client.end());
    return db;
  }

  test.for([
    ["by itself", (db, args) => call(db.$client, CALLER, finishStep, args)],
    [
      "in a transaction",
      (db, args) => db.transaction((tx) => call(tx, { ...CALLER, within: "intake" }, finishStep, args)),
    ],
  ])("a transition %s sees what the one before it has left", async ([, finish]) => {
    const db = openStrictly();
    expect([...(await db.execute(sql`show transaction_isolation`))]).toEqual([{ transaction_isolation: level }]);
    const itemId = await ledger.save(spec("root"));
    await ledger.fanOut("root", [child("one"), child("two")]);
    const [one, two] = [await ledger.start("one"), await ledger.start("two")];

    const first = await holdOpen(ledger, finishing(one));
    const second = finish(db, { guard: heldBy(two) });
    await until("the second to wait", () => waiters(ledger)).finally(first.release);
    await second;
    expect((await ledger.item(itemId)).status).toBe("completed");
  });

  test("an application's transaction cannot cancel an item past a child that it does not see", async () => {
    const itemId = await ledger.save(spec("root"));
    const root = await ledger.start("root");
    const cancelling = openStrictly().$client.begin(async (tx) => {
      await tx`select from intake.steps`;
      await ledger.commit(adding(root, [child("late")]));
      await call(tx, { ...CALLER, within: "application" }, cancelItem, { itemId });
    });
    await expect(cancelling).rejects.toMatchObject({ code: "40001" });
  });

  test("a single statement that has lost to another is repeated", async () => {
    const itemId = await ledger.save(spec("root"));
    const rename = (db, letter) =>
      db
        .update(items)
        .set({ title: sql`concat(title, ${letter}::text)` })
        .where(eq(items.id, itemId));
    const first = await holdOpen(ledger, (t) => t(lockItems, { itemIds: [itemId] }).then(() => rename(t.tx, "a")));
    const second = rename(openStrictly(), "b").execute();
    await until("the second to wait", () => waiters(ledger)).finally(first.release);
    await second;
    expect((await ledger.item(itemId)).title).toBe("ab");
  });
});
