import { and, desc, eq, gt, ne, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { type Batch, type Import, importBatches, imports } from "../schema/imports.js";

const LISTED = 50;
const BATCHES_AT_A_TIME = 40;

const hasBegun = ne(imports.phase, "reading");

export function listImports(db: Queryable): Promise<Import[]> {
  return db.select().from(imports).where(hasBegun).orderBy(desc(imports.seq)).limit(LISTED);
}

export async function findImport(db: Queryable, id: string): Promise<Import | undefined> {
  const [found] = await db
    .select()
    .from(imports)
    .where(and(eq(imports.id, id), hasBegun));
  return found;
}

export async function readRemarks(db: Queryable, id: string): Promise<Omit<Batch, "entries">> {
  const { importId, number, rejected, warnings } = importBatches;
  const batches: (Omit<Batch, "entries"> & { number: number })[] = [];
  for (let isDone = false; !isDone; ) {
    const isNext = and(eq(importId, id), gt(number, batches.at(-1)?.number ?? -1));
    const page = await db
      .select({ number, rejected, warnings })
      .from(importBatches)
      .where(and(isNext, sql`(${rejected} <> '[]' or ${warnings} <> '[]')`))
      .orderBy(number)
      .limit(BATCHES_AT_A_TIME);
    batches.push(...page);
    isDone = page.length < BATCHES_AT_A_TIME;
  }
  return { rejected: batches.flatMap((batch) => batch.rejected), warnings: batches.flatMap((batch) => batch.warnings) };
}
