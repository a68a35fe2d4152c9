// What spares the reports a visit to every item. Triggers write all of it but `tagTotals`, in the transaction of the
// change, so no report is ever behind. The triggers are in the migration `counted_tags_and_failures`.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";
import { steps } from "../../ledger/schema/steps.js";

/** An owner has as many items as these rows add up to. Writers only add rows, so none waits for another. */
export const tallies = intake.table("tallies", {
  owner: text("owner").notNull(),
  amount: bigint("amount", { mode: "number" }).notNull(),
});

const tagCounts = () => ({
  key: text("key").notNull(),
  owner: text("owner").notNull(),
  items: integer("items").notNull(),
  /** On how many of those it is the user's own tag. */
  own: integer("own").notNull(),
});

/** How the taggings have changed since the last fold. It has no index, so that a row costs a save next to nothing. */
export const tagTallies = intake.table("tag_tallies", tagCounts());

/** The taggings of each tag as of the last fold, the trash's included. Only the fold writes it. */
export const tagTotals = intake.table("tag_totals", tagCounts(), (total) => [
  primaryKey({ columns: [total.key, total.owner] }),
  // With `own` at its end, a search for a part of a name need not visit the table.
  index("tag_totals_commonest").on(total.owner, sql`(own > 0) desc`, sql`items desc`, total.key, total.own),
]);

/**
 * The failed root steps that have been neither replaced nor dismissed, the trash's included. Among the steps each
 * would lie on a page of its own, and so would its item. Here a page holds about fifty.
 */
export const unresolvedFailures = intake.table("unresolved_failures", {
  stepId: uuid("step_id")
    .primaryKey()
    .references(() => steps.id, { onDelete: "cascade" }),
  failedAt: time("failed_at").notNull(),
  isBackground: boolean("is_background").notNull(),
  itemId: text("item_id").notNull(),
  owner: text("owner").notNull(),
  task: text("task").notNull(),
  /** The host that the step called, or else its item's. */
  host: text("host"),
  reason: text("reason").notNull(),
  message: text("message").notNull(),
  /** For an unknown error: its name and message, and its place in the code. Only the operator may see them. */
  thrown: text("thrown"),
  thrownAt: text("thrown_at"),
});
