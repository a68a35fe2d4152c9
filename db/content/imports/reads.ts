import { and, desc, eq, gt, ne, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { inScope, type Scope } from "../../ledger/reads/item.js";
import { type Import, importBatches, imports, type Remark } from "../schema/imports.js";

const LISTED = 50;
const BATCHES_AT_A_TIME = 40;

const hasBegunIn = (scope: Scope) => and(ne(imports.phase, "reading"), inScope(scope, imports.owner));

export function listImports(db: Queryable, scope: Scope): Promise<Import[]> {
  return db.select().from(imports).where(hasBegunIn(scope)).orderBy(desc(imports.seq)).limit(LISTED);
}

export async function findImport(db: Queryable, id: string, scope: Scope = {}): Promise<Import | undefined> {
  const [found] = await db
    .select()
    .from(imports)
    .where(and(eq(imports.id, id), hasBegunIn(scope)));
  return found;
}

/** The encoding in which the owner last had the file with this hash read. */
export async function findLastEncoding(
  db: Queryable,
  owner: string,
  fileHash: string,
): Promise<string | null | undefined> {
  const [last] = await db
    .select({ encoding: imports.encoding })
    .from(imports)
    .where(and(eq(imports.fileHash, fileHash), hasBegunIn({ owner })))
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
