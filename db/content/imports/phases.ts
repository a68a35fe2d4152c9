import { and, eq, inArray, isNotNull } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type Import, importBatches, imports } from "../schema/imports.js";

type Phase = Import["phase"];

async function move(db: Queryable, id: string, from: Phase[], to: Phase): Promise<void> {
  await db
    .update(imports)
    .set({ phase: to })
    .where(and(eq(imports.id, id), inArray(imports.phase, from)));
}

export const finishAdding = (db: Queryable, id: string) => move(db, id, ["adding"], "added");

/** It waits for a batch that is being added, and no other is added after it. */
export const beginCancelling = (db: Queryable, id: string) => move(db, id, ["adding", "added"], "cancelling");

export async function finishCancelling(db: Queryable, id: string): Promise<void> {
  await db
    .update(importBatches)
    .set({ entries: null })
    .where(and(eq(importBatches.importId, id), isNotNull(importBatches.entries)));
  await move(db, id, ["cancelling"], "cancelled");
}

export function listUnfinished(db: Queryable): Promise<Pick<Import, "id" | "phase">[]> {
  return db
    .select({ id: imports.id, phase: imports.phase })
    .from(imports)
    .where(inArray(imports.phase, ["reading", "adding", "cancelling"]));
}
