import { and, eq, inArray, sql } from "drizzle-orm";
import type { Database } from "../connect.js";
import { readDisposition } from "../disposition.js";
import type { ItemEvent } from "../event.js";
import { deliveries, observers } from "../ledger/schema/outbox.js";
import { UNFLUSHED } from "./unflushed.js";

export const DELIVERY_BATCH = 20;
const MAX_BACKOFF_SECONDS = 300;

export type Delivery = { seq: number; event: ItemEvent };

/** Leases an observer's deliveries that are due, oldest first. One that is not settled comes up again after 30 s. */
export async function claimDeliveries(db: Database, observer: string): Promise<Delivery[]> {
  const due = sql`select seq from ${deliveries} where observer = ${observer} and due_at <= now() and ${UNFLUSHED}
    order by due_at, seq limit ${sql.raw(String(DELIVERY_BATCH))} for update skip locked`;
  const claimed = await db
    .update(deliveries)
    .set({ dueAt: sql`now() + interval '30 seconds'` })
    .where(sql`${deliveries.seq} = any (array(${due}))`)
    .returning({ seq: deliveries.seq, event: deliveries.event });

  return claimed
    .sort((a, b) => a.seq - b.seq)
    .map(({ seq, event }) => ({
      seq,
      event: { ...event, disposition: event.disposition && readDisposition(event.disposition) },
    }));
}

/** Removes what was delivered. The rest backs off from 1 s, doubling, and is never given up. */
export async function settleDeliveries(db: Database, delivered: number[], failed: number[]): Promise<void> {
  if (delivered.length > 0) await db.delete(deliveries).where(and(inArray(deliveries.seq, delivered), UNFLUSHED));
  if (failed.length === 0) return;
  await db
    .update(deliveries)
    .set({
      dueAt: sql`now() + make_interval(secs => least(2 ^ least(${deliveries.failures}, 10), ${MAX_BACKOFF_SECONDS}))`,
      failures: sql`${deliveries.failures} + 1`,
    })
    .where(inArray(deliveries.seq, failed));
}

/** Forgets an observer that is gone for good, with what it was owed. False if the ledger did not know it. */
export function deleteObserver(db: Database, name: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    await tx.delete(deliveries).where(eq(deliveries.observer, name));
    return (await tx.delete(observers).where(eq(observers.name, name)).returning()).length > 0;
  });
}
