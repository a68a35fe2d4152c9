import { sql } from "drizzle-orm";
import { check, customType, index, jsonb, text } from "drizzle-orm/pg-core";
import { type Info, readInput, type StepSpec } from "../step-spec.js";
import { intake, listOf, sequence, time } from "./columns.js";

export const ITEM_STATUSES = ["processing", "completed", "failed"] as const;
export const DEFAULT_OWNER = "default";

const stepSpec = customType<{ data: StepSpec; driverData: StepSpec | string }>({
  dataType: () => "jsonb",
  toDriver: (spec) => JSON.stringify(spec),
  fromDriver(stored) {
    const spec: StepSpec = typeof stored === "string" ? JSON.parse(stored) : stored;
    return "input" in spec ? { ...spec, input: readInput(spec.input) } : spec;
  },
});

export const items = intake.table(
  "items",
  {
    id: text("id").primaryKey(),
    seq: sequence(),
    owner: text("owner").notNull().default(DEFAULT_OWNER),
    /** For people, where the item has no content to take a title from. */
    title: text("title"),
    status: text("status", { enum: ITEM_STATUSES }).notNull(),
    failureReason: text("failure_reason"),
    failureMessage: text("failure_message"),
    /** Where reprocessing starts, and Retry when the failed step's input was erased. Under `keepInput: false` it has no input. */
    firstStep: stepSpec("first_step").notNull(),
    /** The task that it first began at, once `firstStep` has been replaced. A mirror knows its items by it. */
    beganAt: text("began_at"),
    /** Why the application's own row could not be given the status. Each sweep tries again. */
    mirrorProblem: text("mirror_problem"),
    host: text("host"),
    concurrencyKey: text("concurrency_key"),
    info: jsonb("info").$type<Info>().notNull(),
    createdAt: time("created_at").notNull(),
    statusChangedAt: time("status_changed_at").notNull(),
  },
  (item) => [
    index("items_by_age").on(item.createdAt, item.seq),
    index("items_by_status").on(item.status, item.createdAt, item.seq),
    index("items_by_owner").on(item.owner, item.createdAt, item.seq).where(sql`owner <> 'default'`),
    index("items_by_site").on(sql`reverse('.' || host) text_pattern_ops`),
    index("items_not_completed")
      .on(item.owner, item.status, item.createdAt, item.seq)
      .where(sql`status <> 'completed'`),
    index("items_not_mirrored").on(item.id).where(sql`mirror_problem is not null`),
    check("items_status_is_known", sql`status in ${listOf(ITEM_STATUSES)}`),
    check(
      "items_have_a_failure_exactly_when_failed",
      sql`num_nonnulls(failure_reason, failure_message) = case status when 'failed' then 2 else 0 end`,
    ),
  ],
);

export type Item = typeof items.$inferSelect;
export type ItemStatus = Item["status"];
