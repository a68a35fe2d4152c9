// What remains to be told. These rows outlive their items, so none of them has a foreign key.
import { index, integer, jsonb, text } from "drizzle-orm/pg-core";
import type { ItemEvent } from "../../event.js";
import { intake, sequence, time } from "./columns.js";
import type { EventType } from "./events.js";

/** Every observer that any process has registered, so that a process without one still writes its deliveries. */
export const observers = intake.table("observers", {
  name: text("name").primaryKey(),
  eventTypes: jsonb("event_types").$type<EventType[]>().notNull(),
  /** Null for an observer of all tasks. */
  task: text("task"),
});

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

export type Subscription = typeof observers.$inferSelect;
