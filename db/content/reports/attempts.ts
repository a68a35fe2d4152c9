import { and, inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { events } from "../../ledger/schema/events.js";

const { seq, at, type, task, reason, durationMs } = events;

export type AttemptEnd = Awaited<ReturnType<typeof listAttemptEnds>>[number];

/** The events that end an attempt or a step, after the place given, oldest first. */
export function listAttemptEnds(db: Queryable, after: { at: Date; seq: number }, limit: number) {
  return db
    .select({ seq, at, type, task, reason, durationMs })
    .from(events)
    .where(
      and(
        sql`${at} >= ${after.at.toISOString()} and (${at}, ${seq}) > (${after.at.toISOString()}, ${after.seq})`,
        inArray(type, ["succeeded", "retry_scheduled", "failed"]),
      ),
    )
    .orderBy(at, seq)
    .limit(limit);
}
