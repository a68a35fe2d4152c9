// A few pages of a scan as a PDF of their own, so that the child that reads them need not load the whole. An excerpt is
// a file that stays staged.
import { and, eq, isNotNull, isNull } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { readBytes, stageFile } from "./files.js";
import { files } from "./schema/files.js";

export type Excerpt = { itemId: string; fileId: string; pages: number[] };

/** The copy of a locked PDF that its password has opened. It is kept like an excerpt, and so only until it is read. */
export const unlockedCopyOf = (itemId: string, fileId: string): Excerpt => ({ itemId, fileId, pages: [] });

const nameOf = ({ fileId, pages }: Excerpt) => `${fileId} pages ${pages.join(", ")}`;
const excerptsOf = (itemId: string) => and(eq(files.itemId, itemId), isNull(files.role), isNotNull(files.name));
const is = (excerpt: Excerpt) => and(excerptsOf(excerpt.itemId), eq(files.name, nameOf(excerpt)));

/** It gets its name last, so that nobody finds half of it. A repeated call leaves the first as it is. */
export async function saveExcerpt(db: Queryable, excerpt: Excerpt, bytes: Uint8Array): Promise<void> {
  if ((await db.select({ id: files.id }).from(files).where(is(excerpt))).length > 0) return;
  const { id, size } = await stageFile(db, [bytes], excerpt.itemId);
  await db
    .update(files)
    .set({ name: nameOf(excerpt), size })
    .where(eq(files.id, id));
}

export async function readExcerpt(db: Queryable, excerpt: Excerpt): Promise<Buffer | undefined> {
  const [file] = await db.select().from(files).where(is(excerpt));
  return file && readBytes(db, file);
}

export async function deleteExcerpt(tx: Queryable, excerpt: Excerpt): Promise<void> {
  await tx.delete(files).where(is(excerpt));
}

/** Deletes those that no child read, because the scan was replaced or its step was repeated. */
export async function deleteExcerpts(tx: Queryable, itemId: string): Promise<void> {
  await tx.delete(files).where(excerptsOf(itemId));
}
