import { index, integer, jsonb, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { type AttemptError, EVENT_TYPES } from "../event.js";
import type { Info } from "../step-spec.js";
import { intake, sequence, time } from "./columns.js";
import { items } from "./items.js";

export const events = intake.table(
  "events",
  {
    itemId: text("item_id")
      .notNull()
      .references(() => items.id, { onDelete: "cascade" }),
    seq: sequence(),
    id: uuid("id").notNull(),
    at: time("at").notNull(),
    type: text("type", { enum: EVENT_TYPES }).notNull(),
    owner: text("owner").notNull(),
    host: text("host"),
    info: jsonb("info").$type<Info>().notNull(),
    stepId: uuid("step_id").notNull(),
    task: text("task").notNull(),
    runId: text("run_id"),
    attempt: integer("attempt"),
    /** How long the attempt took, on the event that ends it. */
    durationMs: integer("duration_ms"),
    reason: text("reason"),
    message: text("message"),
    /** Untyped, because a newer version may have written it. */
    disposition: jsonb("disposition"),
    error: jsonb("error").$type<AttemptError>(),
  },
  (event) => [primaryKey({ columns: [event.itemId, event.seq] }), index("events_by_time").on(event.at)],
);

export type EventType = (typeof EVENT_TYPES)[number];
