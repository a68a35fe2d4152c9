import { randomUUID } from "node:crypto";
import { and, eq, lt, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type Batch, type Import, importBatches, imports } from "../schema/imports.js";

/** Stores a file's batches, each in a statement of its own. The import begins only with the last, so never in part. */
export async function stageImport(
  db: Queryable,
  file: Pick<Import, "owner" | "fileName" | "fileHash" | "encoding">,
  batches: Iterable<Batch>,
): Promise<string> {
  const id = randomUUID();
  await db.insert(imports).values({ ...file, id, phase: "reading" });
  let [number, read, rejected, warnings] = [0, 0, 0, 0];
  for (const batch of batches) {
    const entries = batch.entries.length > 0 ? batch.entries : null;
    await db.insert(importBatches).values({ ...batch, entries, importId: id, number: number++ });
    read += batch.entries.length + batch.rejected.length;
    rejected += batch.rejected.length;
    warnings += batch.warnings.length;
  }
  await db.update(imports).set({ phase: "adding", read, rejected, warnings }).where(eq(imports.id, id));
  return id;
}

/** Deletes what was staged by a process that died, or that lost its database. */
export async function deleteAbandonedImports(db: Queryable): Promise<void> {
  await db
    .delete(imports)
    .where(and(eq(imports.phase, "reading"), lt(imports.createdAt, sql`now() - interval '1 hour'`)));
}
