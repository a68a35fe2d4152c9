import { text } from "drizzle-orm/pg-core";
import { intake, time } from "./columns.js";

/** A few sites that answered lately, and those that have been silent since. They tell a dead link from a dead line. */
export const origins = intake.table("origins", {
  origin: text("origin").primaryKey(),
  answeredAt: time("answered_at"),
  silentSince: time("silent_since"),
});
