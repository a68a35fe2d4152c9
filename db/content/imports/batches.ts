import { and, eq, gt, isNotNull, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type Entry, type Import, importBatches, imports, type Remark } from "../schema/imports.js";

export type WaitingBatch = { importId: string; number: number; owner: string; entries: Entry[] };
type BatchKey = Pick<WaitingBatch, "importId" | "number">;

const isAdding = (id: string) => and(eq(imports.id, id), eq(imports.phase, "adding"));
const waitsIn = (id: string) => and(eq(importBatches.importId, id), isNotNull(importBatches.entries));

/** The first batch that waits after that number, unless the import has been cancelled. */
export async function nextBatch(db: Queryable, importId: string, after = -1): Promise<WaitingBatch | undefined> {
  const [batch] = await db
    .select({ number: importBatches.number, owner: imports.owner, entries: importBatches.entries })
    .from(importBatches)
    .innerJoin(imports, isAdding(importId))
    .where(and(waitsIn(importId), gt(importBatches.number, after)))
    .orderBy(importBatches.number)
    .limit(1);
  return batch && { ...batch, importId, entries: batch.entries ?? [] };
}

/**
 * Marks a batch as added, and counts its rows. False if a cancel or another process came first, or if an earlier batch
 * still waits: roll back then.
 */
export async function claimBatch(
  tx: Queryable,
  { importId, number }: BatchKey,
  { added, duplicates }: Pick<Import, "added" | "duplicates">,
): Promise<boolean> {
  // One batch at a time: two imports that wrote the same links in different orders would deadlock.
  await tx.execute(sql`lock table ${imports} in share row exclusive mode`);
  const [counted] = await tx
    .update(imports)
    .set({ added: sql`${imports.added} + ${added}`, duplicates: sql`${imports.duplicates} + ${duplicates}` })
    .where(isAdding(importId))
    .returning({ id: imports.id });
  if (!counted) return false;
  const first = sql`(select min(number) from ${importBatches} where ${waitsIn(importId)})`;
  const claimed = await tx
    .update(importBatches)
    .set({ entries: null })
    .where(and(waitsIn(importId), eq(importBatches.number, number), eq(importBatches.number, first)))
    .returning({ number: importBatches.number });
  return claimed.length > 0;
}

export async function recordMerges(tx: Queryable, { importId, number }: BatchKey, merged: Remark[]): Promise<void> {
  await tx
    .update(importBatches)
    .set({ merged })
    .where(and(eq(importBatches.importId, importId), eq(importBatches.number, number)));
}
