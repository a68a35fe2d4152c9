import { sql } from "drizzle-orm";
import {
  type AnyPgColumn,
  bigint,
  boolean,
  check,
  customType,
  index,
  integer,
  jsonb,
  text,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { AttemptError } from "../event.js";
import type { Policy } from "../policy.js";
import { readStamp, type Stamp, type TaskSettings } from "../settings.js";
import {
  CHILD_POLICIES,
  IN_LINE_SINCE,
  OPEN_STATES,
  OUTSTANDING_FAILURE,
  RUN_STATES,
  STEP_ROLES,
  STEP_STATES,
} from "../step.js";
import { type Info, type Plain, readInput, type StepSpec, type TriggerOptions } from "../step-spec.js";
import { anyJson, intake, listOf, sequence, time } from "./columns.js";
import { items } from "./items.js";

export const isOutstandingFailure = sql.raw(OUTSTANDING_FAILURE);
export const isOpen = sql`steps.state in ${listOf(OPEN_STATES)}`;
export const hasRun = sql`steps.state in ${listOf(RUN_STATES)}`;

const settingsStamp = customType<{ data: TaskSettings; driverData: Stamp }>({
  dataType: () => "jsonb",
  fromDriver: readStamp,
});

const stepInput = customType<{ data: unknown }>({
  dataType: () => "jsonb",
  toDriver: (value) => JSON.stringify(value),
  fromDriver: readInput,
});

export const steps = intake.table(
  "steps",
  {
    id: uuid("id").primaryKey(),
    seq: sequence(),
    itemId: text("item_id")
      .notNull()
      .references(() => items.id, { onDelete: "cascade" }),
    task: text("task").notNull(),
    role: text("role", { enum: STEP_ROLES }).notNull(),
    state: text("state", { enum: STEP_STATES }).notNull().default("pending"),

    // What it was enqueued with.
    /** Null once erased. */
    input: stepInput("input"),
    /** The results of `once`, by key. They are erased with the input. */
    memo: jsonb("memo").$type<Record<string, unknown>>(),
    info: jsonb("info").$type<Info>().notNull(),
    policy: jsonb("policy").$type<Policy>().notNull(),
    fallback: jsonb("fallback").$type<StepSpec>(),
    /** The host that the step will call. Bulk steps take turns on it. */
    host: text("host"),
    /** What it calls: its host, or a name. While that is down, bulk steps are held. */
    dependency: text("dependency"),
    bulk: boolean("bulk").notNull(),
    triggerOptions: jsonb("trigger_options").$type<TriggerOptions>(),
    plain: jsonb("plain").$type<Plain>(),

    // Its place among the item's steps.
    parentId: uuid("parent_id").references((): AnyPgColumn => steps.id, { onDelete: "cascade" }),
    childKey: text("child_key"),
    childPolicy: text("child_policy", { enum: CHILD_POLICIES }),
    predecessorId: uuid("predecessor_id"),
    requeuedFrom: uuid("requeued_from"),
    /** Held while the step waits for its children, and for a Retry that need not run the step again. */
    successor: jsonb("successor").$type<StepSpec>(),
    /** Another step has taken its place: a successor, a fallback, a requeue or a fresh start. */
    replaced: boolean("replaced").notNull().default(false),

    // While it waits.
    /** It may not start before this time, which a delay or a backoff has set. Null once an attempt has begun. */
    nextRunAt: time("next_run_at"),
    /** The line in which it waits. A pending step has either a line or a dispatch, and never both. */
    line: bigint("line", { mode: "number" }),

    // Its run.
    /** The settings as they stood at dispatch. */
    settings: settingsStamp("settings"),
    runId: text("run_id"),
    attempts: integer("attempts").notNull().default(0),

    // Its outcome.
    result: anyJson("result"),
    failureReason: text("failure_reason"),
    failureMessage: text("failure_message"),
    error: jsonb("error").$type<AttemptError>(),
    /** Someone has seen the failure, and wants nothing done about it. */
    dismissed: boolean("dismissed").notNull().default(false),
    createdAt: time("created_at").notNull(),
    /** When its latest attempt began. */
    startedAt: time("started_at"),
    closedAt: time("closed_at"),
  },
  (step) => [
    uniqueIndex("steps_one_open_root")
      .on(step.itemId)
      .where(sql`parent_id is null and role <> 'side' and state in ${listOf(OPEN_STATES)}`),
    uniqueIndex("steps_one_requeue").on(step.requeuedFrom).where(sql`requeued_from is not null`),
    uniqueIndex("steps_one_child_a_key")
      .on(step.parentId, step.childKey)
      .where(sql`parent_id is not null and not replaced`),

    index("steps_of_item").on(step.itemId, step.seq),
    index("steps_of_parent").on(step.parentId, step.seq).where(sql`parent_id is not null`),
    index("steps_open_children")
      .on(step.parentId)
      .where(sql`parent_id is not null and state in ${listOf(OPEN_STATES)}`),
    index("steps_in_line").on(step.line, sql.raw(IN_LINE_SINCE), step.seq).where(sql`line is not null`),
    index("steps_outstanding_failures").on(step.closedAt).where(isOutstandingFailure),

    check("steps_state_is_known", sql`state in ${listOf(STEP_STATES)} and role in ${listOf(STEP_ROLES)}`),
    check("steps_are_closed_exactly_when_final", sql`(closed_at is null) = (state in ${listOf(OPEN_STATES)})`),
    check("steps_keep_their_input_while_open", sql`closed_at is not null or (input is not null and not replaced)`),
    check(
      "steps_have_a_run_once_dispatched",
      sql`case when state = 'pending' then run_id is null else run_id is not null or state not in ${listOf(RUN_STATES)} end`,
    ),
    check("steps_know_when_they_retry", sql`state <> 'retry_wait' or next_run_at is not null`),
    check(
      "steps_have_a_failure_exactly_when_failed",
      sql`num_nonnulls(failure_reason, failure_message) = case state when 'failed' then 2 else 0 end`,
    ),
    check("steps_that_are_children_have_a_key", sql`num_nonnulls(parent_id, child_key, child_policy) in (0, 3)`),
    check("steps_child_policy_is_known", sql`child_policy in ${listOf(CHILD_POLICIES)}`),
    check("steps_count_the_attempt_that_runs", sql`attempts >= case state when 'running' then 1 else 0 end`),
    check("steps_wait_in_line_only_while_pending", sql`line is null or state = 'pending'`),
  ],
);

export type Step = typeof steps.$inferSelect;
export type StepState = Step["state"];
