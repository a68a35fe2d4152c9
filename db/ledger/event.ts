import { z } from "zod/v4";
import type { events } from "./schema/events.js";

export const EVENT_TYPES = [
  "enqueued",
  "started",
  "succeeded",
  "retry_scheduled",
  "failed",
  "dropped",
  "warning",
  "item_completed",
  "item_failed",
] as const;

const requestedRetryAt = z.iso.datetime();

const deadLettered = z.object({
  type: z.literal("dead_lettered"),
  reason: z.enum(["non_retryable", "attempts_exhausted", "run_died", "child_failed", "cancelled"]),
  /** With `child_failed`: the child whose own `failed` event tells of the same failure. */
  childStepId: z.string().optional(),
  /** Kept for the record. It had no effect. */
  requestedRetryAt: requestedRetryAt.optional(),
});

const dispositionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("retry_scheduled"), retryDelayMs: z.int().positive(), nextRunAt: z.iso.datetime() }),
  z.object({ type: z.literal("retry_scheduled_at"), requestedRetryAt, nextRunAt: z.iso.datetime() }),
  deadLettered,
  z.object({ type: z.literal("unknown") }),
]);

/** What was decided about a failed attempt. */
export type Disposition = z.infer<typeof dispositionSchema>;
export type DeadLetterReason = z.infer<typeof deadLettered>["reason"];

/** A newer version may have written it. */
export function readDisposition(stored: unknown): Disposition {
  return dispositionSchema.safeParse(stored).data ?? { type: "unknown" };
}

const thrownSchema = z.object({ name: z.string(), message: z.string(), stack: z.string().optional() });

export const attemptErrorSchema = thrownSchema.extend({
  /** The first place in its stack that is in no package, by which like errors are grouped. */
  thrownAt: z.string().optional(),
  /** Its `cause`, the cause of that, and so on. */
  causes: z.array(thrownSchema),
});

/** What an attempt threw, bounded and with secrets masked. It is for operators, and not for an item's owner. */
export type AttemptError = z.infer<typeof attemptErrorSchema>;

/** Why an attempt failed. A requested wait is a duration, so that Postgres's clock turns it into a time. */
export type Cause = { reason: string; message: string; requestedWaitMs?: number; error?: AttemptError };

export const eventSchema = z.object({
  /** The same in every delivery of the event. */
  id: z.string(),
  at: z.iso.datetime(),
  type: z.enum(EVENT_TYPES),
  itemId: z.string(),
  owner: z.string(),
  /** The source: the host that the step calls, or else its item's. */
  host: z.string().optional(),
  info: z.record(z.string(), z.string()),
  /** For `item_completed` and `item_failed`, the step that decided it. */
  stepId: z.string(),
  task: z.string(),
  runId: z.string().optional(),
  attempt: z.int().optional(),
  durationMs: z.int().optional(),
  reason: z.string().optional(),
  message: z.string().optional(),
  disposition: dispositionSchema.optional(),
  error: attemptErrorSchema.optional(),
});

/** The record of a transition, as readers and observers get it. */
export type ItemEvent = z.infer<typeof eventSchema>;

export function toEvent({ seq: _, at, disposition, ...row }: typeof events.$inferSelect): ItemEvent {
  return {
    ...row,
    at: at.toISOString(),
    host: row.host ?? undefined,
    runId: row.runId ?? undefined,
    attempt: row.attempt ?? undefined,
    durationMs: row.durationMs ?? undefined,
    reason: row.reason ?? undefined,
    message: row.message ?? undefined,
    disposition: disposition === null ? undefined : readDisposition(disposition),
    error: row.error ?? undefined,
  };
}
