import { and, desc, eq, gt, ne, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { type Import, importBatches, imports, type Remark } from "../schema/imports.js";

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

/** The encoding in which the file with this hash was last read. */
export async function findLastEncoding(db: Queryable, fileHash: string): Promise<string | null | undefined> {
  const [last] = await db
    .select({ encoding: imports.encoding })
    .from(imports)
    .where(and(eq(imports.fileHash, fileHash), hasBegun))
    .orderBy(desc(imports.seq))
    .limit(1);
  return last?.encoding;
}

type Remarks = Record<"rejected" | "warnings" | "merged", Remark[]>;

export async function readRemarks(db: Queryable, id: string): Promise<Remarks> {
  const { importId, number, rejected, warnings, merged } = importBatches;
  const batches: (Remarks & { number: number })[] = [];
  for (let isDone = false; !isDone; ) {
    const isNext = and(eq(importId, id), gt(number, batches.at(-1)?.number ?? -1));
    const page = await db
      .select({ number, rejected, warnings, merged })
      .from(importBatches)
      .where(and(isNext, sql`(${rejected} <> '[]' or ${warnings} <> '[]' or ${merged} <> '[]')`))
      .orderBy(number)
      .limit(BATCHES_AT_A_TIME);
    batches.push(...page);
    isDone = page.length < BATCHES_AT_A_TIME;
  }
  const all = (kind: keyof Remarks) => batches.flatMap((batch) => batch[kind]);
  return { rejected: all("rejected"), warnings: all("warnings"), merged: all("merged") };
}
