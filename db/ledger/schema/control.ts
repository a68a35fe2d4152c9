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
    functionsVersion: integer("functions_version").notNull().default(0),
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

/** The dependency that stands for every host: the machine's own connection. */
export const EVERY_HOST = "*";

/** What is known of each dependency at which steps have lately failed. */
export const holds = intake.table("holds", {
  dependency: text("dependency").primaryKey(),
  /** Its failures are being counted; or its bulk steps are held; or they have waited long enough, and go on. */
  state: text("state", { enum: ["watching", "holding", "lapsed"] })
    .notNull()
    .default("watching"),
  /** The steps, or for `EVERY_HOST` the hosts, that have failed since the last answer. */
  failing: jsonb("failing").$type<string[]>().notNull().default([]),
  since: time("since").notNull().defaultNow(),
  /** When the next step may try it. */
  until: time("until").notNull(),
  /** The end of a pause that it asked for, which no success shortens. */
  askedUntil: time("asked_until"),
  answeredAt: time("answered_at"),
  /** Of the latest failure. */
  reason: text("reason"),
  message: text("message"),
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
export const cancellations = intake.table("cancellations", {
  runId: text("run_id").primaryKey(),
  dueAt: time("due_at").notNull(),
});

export type Subscription = Pick<typeof observers.$inferSelect, "name" | "eventTypes" | "task">;
