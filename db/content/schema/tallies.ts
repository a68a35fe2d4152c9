import { bigint, text } from "drizzle-orm/pg-core";
import { intake } from "../../ledger/schema/columns.js";

/**
 * Running totals, which spare the reports a visit to every item. Triggers write them, in the transaction of the change.
 * A total is the sum of its rows: writers only add rows, so none waits for another.
 */
export const tallies = intake.table("tallies", {
  /** An owner's items; or how often anyone's failures, or the trash, have changed. */
  counted: text("counted", { enum: ["items", "failure_changes"] }).notNull(),
  owner: text("owner"),
  amount: bigint("amount", { mode: "number" }).notNull(),
});
