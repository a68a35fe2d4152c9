import { z } from "zod";

const requestedRetryAt = z.iso.datetime();

const retryScheduled = z.object({
  type: z.literal("retry_scheduled"),
  retryDelayMs: z.int().positive(),
  nextRunAt: z.iso.datetime(),
});

const retryScheduledAt = z.object({
  type: z.literal("retry_scheduled_at"),
  requestedRetryAt,
  nextRunAt: z.iso.datetime(),
});

const deadLettered = z.object({
  type: z.literal("dead_lettered"),
  reason: z.enum(["non_retryable", "attempts_exhausted", "run_died", "child_failed", "cancelled"]),
  /** Kept for the record. It had no effect. */
  requestedRetryAt: requestedRetryAt.optional(),
});

export const dispositionSchema = z.discriminatedUnion("type", [
  retryScheduled,
  retryScheduledAt,
  deadLettered,
  z.object({ type: z.literal("unknown") }),
]);

/** What was decided about a failed attempt. */
export type Disposition = z.infer<typeof dispositionSchema>;
export type RetryDisposition = z.infer<typeof retryScheduled | typeof retryScheduledAt>;
export type DeadLetterReason = z.infer<typeof deadLettered>["reason"];

export function readDisposition(stored: unknown): Disposition {
  return dispositionSchema.safeParse(stored).data ?? { type: "unknown" };
}

export const later = (now: Date, ms: number): Date => new Date(now.getTime() + ms);

/** A requested wait counts only when it is longer than the backoff. */
export function retryDisposition(now: Date, backoffMs: number, requestedWaitMs = 0): RetryDisposition {
  const nextRunAt = later(now, Math.max(backoffMs, requestedWaitMs)).toISOString();
  return requestedWaitMs > backoffMs
    ? { type: "retry_scheduled_at", requestedRetryAt: nextRunAt, nextRunAt }
    : { type: "retry_scheduled", retryDelayMs: backoffMs, nextRunAt };
}
