import { text } from "drizzle-orm/pg-core";
import { intake, time } from "../../ledger/schema/columns.js";

/** A few sites that answered lately, and those that have been silent since. They tell a dead link from a dead line. */
export const origins = intake.table("origins", {
  origin: text("origin").primaryKey(),
  host: text("host").notNull(),
  answeredAt: time("answered_at"),
  /** The first and the latest silence since any site answered. */
  silentSince: time("silent_since"),
  silentAt: time("silent_at"),
  /** A step is asking the site whether it answers, so no other does until then. */
  askedUntil: time("asked_until"),
});
