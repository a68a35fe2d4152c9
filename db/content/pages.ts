import { eq, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { cleanText } from "../text.js";
import { insertMany } from "./insert-many.js";
import { filePages } from "./schema/files.js";

/** Stores pages of a PDF. A page given without text is one that waits for OCR, and keeps any text that it has. */
export async function savePages(
  tx: Queryable,
  fileId: string,
  pages: { number: number; text: string | null }[],
): Promise<void> {
  if (pages.length === 0) return;
  const rows = pages.map(({ number, text }) => ({ fileId, number, text: text && cleanText(text) }));
  await tx.execute(sql`${insertMany(filePages, rows)}
    on conflict (file_id, number) do update set text = excluded.text where excluded.text is not null`);
}

/** The text of all pages, in order. */
export async function joinPages(db: Queryable, fileId: string): Promise<string> {
  const pages = await db
    .select({ text: filePages.text })
    .from(filePages)
    .where(eq(filePages.fileId, fileId))
    .orderBy(filePages.number);
  return pages.flatMap(({ text }) => text || []).join("\n\n");
}

export async function deletePages(tx: Queryable, fileId: string): Promise<void> {
  await tx.delete(filePages).where(eq(filePages.fileId, fileId));
}
