// The tables that belong to no item. What remains to be told outlives its item, so nothing here has a foreign key.
import { sql } from "drizzle-orm";
import { boolean, check, index, integer, jsonb, text, unique } from "drizzle-orm/pg-core";
import type { EngineId } from "../engine-id.js";
import type { ItemEvent } from "../event.js";
import { intake, sequence, time } from "./columns.js";
import type { EventType } from "./events.js";

/** The one row that describes the ledger itself. */
export const ledger = intake.table(
  "ledger",
  {
    singleton: boolean("singleton").primaryKey().default(true),
    /** How many migrations have run. */
    schemaVersion: integer("schema_version").notNull(),
    /** For how many of them the content's part has run too. Null, from before they had parts, means all. */
    contentVersion: integer("content_version"),
    /** The version that the last breaking migration made. Code that knows fewer migrations is stopped. */
    oldestUsableVersion: integer("oldest_usable_version").notNull().default(0),
    /** The digest of each set of SQL functions that has been installed, the present one last. */
    functions: jsonb("functions").$type<string[]>().notNull().default([]),
    /** Null until a process first dispatches. */
    engine: jsonb("engine").$type<EngineId>(),
    /** Why the last sweep could not reach the engine. */
    engineProblem: text("engine_problem"),
    sweptAt: time("swept_at"),
    /** The engine has a delayed run of the reaper for this time. */
    wakeUpAt: time("wake_up_at"),
    /** The engine lives in a process that also sweeps, so no wake-up is needed. */
    isWatched: boolean("is_watched").notNull().default(false),
    /** Within an hour of when a process with no engine last left work for a server to find. */
    workLeftAt: time("work_left_at"),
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

/** Every observer that any process has registered, so that a process without one still writes its deliveries. */
export const observers = intake.table(
  "observers",
  {
    name: text("name").notNull(),
    eventTypes: jsonb("event_types").$type<EventType[]>().notNull(),
    /** Null for an observer of all tasks. */
    task: text("task"),
    /** Within an hour of when a process with this version of it last asked for its deliveries. */
    seenAt: time("seen_at").notNull().defaultNow(),
    /** It has asked for a pause until then. */
    resumeAt: time("resume_at"),
  },
  ({ name, eventTypes, task }) => [unique("observers_one_a_version").on(name, eventTypes, task).nullsNotDistinct()],
);

export const deliveries = intake.table(
  "deliveries",
  {
    seq: sequence().primaryKey(),
    observer: text("observer").notNull(),
    event: jsonb("event").$type<ItemEvent>().notNull(),
    dueAt: time("due_at").notNull(),
    failures: integer("failures").notNull().default(0),
  },
  (delivery) => [index("deliveries_due").on(delivery.observer, delivery.dueAt, delivery.seq)],
);

/** Runs whose steps were closed from outside, and which the engine has yet to cancel. */
export const cancellations = intake.table(
  "cancellations",
  { runId: text("run_id").primaryKey(), dueAt: time("due_at").notNull() },
  (cancellation) => [index("cancellations_due").on(cancellation.dueAt)],
);

/**
 * Mirrored rows that have come to say `processing` with no item at work, and deleted ones whose items have work to
 * finish first. A sweep looks at each when it is due.
 */
export const doubtfulRows = intake.table(
  "doubtful_rows",
  {
    itemId: text("item_id").primaryKey(),
    isDeleted: boolean("is_deleted").notNull().default(false),
    dueAt: time("due_at").notNull(),
  },
  (row) => [index("doubtful_rows_due").on(row.dueAt)],
);

export type Subscription = Pick<typeof observers.$inferSelect, "name" | "eventTypes" | "task">;
