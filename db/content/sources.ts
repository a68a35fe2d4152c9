import { inArray } from "drizzle-orm";
import type { Queryable, Transaction } from "../connect.js";
import { errorCode } from "../errors.js";
import { insertMany } from "./insert-many.js";
import { derive, type Labels, labelColumns } from "./labels.js";
import { contents } from "./schema/contents.js";

export type NewContent = Pick<Labels, "itemId" | "ownTags"> & Partial<Labels> & { sourceKey: string };

/** Stores what the user gave. The transaction fails if another item has one of the sources: see `isSourceTaken`. */
export async function addContents(tx: Transaction, rows: NewContent[]): Promise<void> {
  const whole = rows.map((row) => ({ ...row, ...derive(row) }));
  await tx.execute(insertMany(contents, whole));
}

/** Whether a save lost its race against another save of the same source. */
export const isSourceTaken = (error: unknown): boolean => errorCode(error) === "23505";

/** The items that have these sources, by source key. */
export async function findSources(db: Queryable, keys: string[]): Promise<Map<string | null, Labels>> {
  const rows = await db.select(labelColumns).from(contents).where(inArray(contents.sourceKey, keys));
  return new Map(rows.map((row) => [row.sourceKey, row]));
}
