import { sql } from "drizzle-orm";
import { boolean, check, integer, jsonb, text } from "drizzle-orm/pg-core";
import type { EngineId } from "../../engine-id.js";
import { intake, time } from "./columns.js";

/** The one row that describes the ledger itself. */
export const ledger = intake.table(
  "ledger",
  {
    singleton: boolean("singleton").primaryKey().default(true),
    /** How many migrations have run. */
    schemaVersion: integer("schema_version").notNull(),
    /** Null until a process first dispatches. */
    engine: jsonb("engine").$type<EngineId>(),
    /** Why the last sweep could not reach the engine. */
    engineProblem: text("engine_problem"),
    sweptAt: time("swept_at"),
    /** All sweeps share one budget of look-ups, which is spent up to this time. */
    lookupsSpentTo: time("lookups_spent_to").notNull().defaultNow(),
  },
  () => [check("ledger_has_one_row", sql`singleton`)],
);

/** Operators may edit these rows by hand, so `value` is untrusted. */
export const settings = intake.table("settings", {
  scope: text("scope").primaryKey(),
  value: jsonb("value"),
});

/** Stands for every host, while the machine itself has no connection. */
export const EVERY_HOST = "*";

/** Hosts that bulk steps must leave alone for now. */
export const holds = intake.table("holds", {
  host: text("host").primaryKey(),
  until: time("until").notNull(),
});
