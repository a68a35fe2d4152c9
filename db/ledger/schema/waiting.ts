// How a pending step gets to the engine: it waits in a line, and leaves it with a dispatch.
import { sql } from "drizzle-orm";
import { bigint, boolean, index, integer, jsonb, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { QUEUED_FOR_A_USER } from "../step.js";
import { intake, sequence, time } from "./columns.js";
import { steps } from "./steps.js";

/**
 * Whom a step works for, most urgent first. A root step of a user's own action is never limited, and waits in a line
 * only while its task is paused. Its children, and bulk steps, each have a window of their own.
 */
export const LANES = ["user", "child", "bulk"] as const;

/**
 * The steps of one owner that wait for the same things, so that either the first may go or none may. The claim reads
 * only open lines, and so never visits a step that cannot go. Only the claim writes here.
 */
export const lines = intake.table(
  "lines",
  {
    /** A hash of what its steps have in common, so that a transition can name a line without reading this table. */
    id: bigint("id", { mode: "number" }).primaryKey(),
    task: text("task").notNull(),
    lane: text("lane", { enum: LANES }).notNull(),
    owner: text("owner").notNull(),
    dependency: text("dependency"),
    /** The dependency is a host, on which steps take turns. */
    onHost: boolean("on_host").notNull(),
    /** The breaker of the machine's connection holds it too. */
    needsConnection: boolean("needs_connection").notNull(),
    /** The `seq` of its first step. */
    head: bigint("head", { mode: "number" }),
    /** Since when that step has been first and due. */
    dueSince: time("due_since"),
    /** Null while it is open. It is infinity while its steps are all in the window, or it waits behind other lines. */
    opensAt: time("opens_at"),
  },
  (line) => [
    index("lines_open")
      .on(line.task, line.lane, line.needsConnection, line.owner, line.head)
      .where(sql`opens_at is null`),
    index("lines_closed").on(line.opensAt).where(sql`opens_at is not null`),
    index("lines_of_dependency")
      .on(line.dependency, line.task, line.lane, line.onHost, line.dueSince, line.head)
      .where(sql`dependency is not null`),
  ],
);

/**
 * Lines that a step has joined or left since the last claim. Transitions append here instead of updating `lines`,
 * where each would lock a row that all the others need, for as long as its transaction lasts.
 */
export const lineChanges = intake.table("line_changes", {
  seq: sequence().primaryKey(),
  line: bigint("line", { mode: "number" }).notNull(),
});

/** Owners take turns in a window, in the order of their names. This is whose turn it was last. */
export const turns = intake.table(
  "turns",
  { task: text("task").notNull(), lane: text("lane", { enum: LANES }).notNull(), owner: text("owner").notNull() },
  ({ task, lane }) => [primaryKey({ columns: [task, lane] })],
);

/** A step's one live request for a run. It ends when the step closes, waits for its children, or is sent back. */
export const dispatches = intake.table(
  "dispatches",
  {
    stepId: uuid("step_id")
      .primaryKey()
      .references(() => steps.id, { onDelete: "cascade" }),
    /** The idempotency key of the request, and the fencing token without which its run cannot take the step. */
    id: uuid("id").notNull().defaultRandom(),
    /** The line that it came from, if it takes a place in the window. */
    line: bigint("line", { mode: "number" }),
    /** The engine has a run for it. */
    accepted: boolean("accepted").notNull().default(false),
    /** The engine's number for the run's attempt. It tells a repeated call from a new attempt, and decides nothing else. */
    runAttempt: integer("run_attempt"),
    /** What the step's history has been warned of, and is not to be warned of again. */
    problem: text("problem", { enum: ["dispatch_failed", "not_deployed"] }),
    createdAt: time("created_at").notNull(),
    /** Since when its run could have started, or when it can. */
    readyAt: time("ready_at").notNull(),
    /** When it next needs attention: to be offered to the engine, or once accepted, to have its run looked up. */
    dueAt: time("due_at").notNull(),
  },
  (dispatch) => [
    index("dispatches_due").on(dispatch.accepted, dispatch.dueAt),
    index("dispatches_in_window").on(dispatch.line).where(sql`line is not null`),
    index("dispatches_queued_for_users").on(dispatch.readyAt).where(sql.raw(QUEUED_FOR_A_USER)),
  ],
);

/** A circuit breaker for each dependency at which steps have lately failed. `../breaker.ts` has its rules. */
export const breakers = intake.table("breakers", {
  dependency: text("dependency").primaryKey(),
  /** Counts its changes, so that one which was worked out from an older state is refused. */
  version: integer("version").notNull().default(0),
  state: text("state", { enum: ["closed", "open", "given_up"] })
    .notNull()
    .default("closed"),
  /** The steps, or for `EVERY_HOST` the hosts, that have failed since the last answer. */
  failing: jsonb("failing").$type<string[]>().notNull().default([]),
  /** When it opened, or while it is closed, when the first of `failing` failed. */
  since: time("since").notNull().defaultNow(),
  /** While it is open, the time of the next trial. Otherwise that of the latest failure. */
  until: time("until").notNull(),
  /** The end of a pause that the dependency asked for, which no success shortens. */
  askedUntil: time("asked_until"),
  answeredAt: time("answered_at"),
  /** Of the latest failure. */
  reason: text("reason"),
  message: text("message"),
});
