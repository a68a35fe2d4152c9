import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startItems } from "../../trigger/index.js";
import { spec, useLedger } from "./ledger.js";

const ledger = useLedger();

test("an item starts in the transaction of an application whose driver renames columns", async () => {
  const pool = postgres(ledger.url, { max: 1, fetch_types: false, transform: postgres.camel });
  onTestFinished(() => pool.end());
  const started = await drizzle(pool).transaction((tx) => startItems([{ id: "own", step: spec("work") }], { tx }));
  expect(started).toEqual(["own"]);
  expect(await ledger.step("work")).toMatchObject({ itemId: "own", state: "pending" });
});
