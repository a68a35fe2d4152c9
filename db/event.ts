import { z } from "zod";
import { dispositionSchema, readDisposition } from "./disposition.js";
import { EVENT_TYPES, type events } from "./ledger/schema/events.js";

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
  };
}
