import { eq, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { cleanText } from "../text.js";
import { insertMany } from "./insert-many.js";
import { isCurrentReading } from "./readings.js";
import { contents, type Layout, readings } from "./schema/contents.js";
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

/** The text of all pages, in order, and where each begins in it. A blank page begins where the next does. */
export async function joinPages(db: Queryable, fileId: string): Promise<{ text: string; layout: Layout }> {
  const pages = await db
    .select({ text: filePages.text })
    .from(filePages)
    .where(eq(filePages.fileId, fileId))
    .orderBy(filePages.number);
  let whole = "";
  const pageStarts = pages.map(({ text }) => {
    const start = whole.length;
    if (text) whole += `${text}\n\n`;
    return start;
  });
  return { text: whole.slice(0, -2), layout: { pageStarts } };
}

/** An item's text. `pageStarts` is null unless it is a PDF's, and was stored with them. */
export async function readPagedText(db: Queryable, itemId: string) {
  const [found] = await db
    .select({
      text: readings.text,
      language: sql<string | null>`contents.facts ->> 'language'`,
      pageStarts: sql<number[] | null>`layout -> 'pageStarts'`,
    })
    .from(contents)
    .leftJoin(readings, isCurrentReading)
    .where(eq(contents.itemId, itemId));
  return found;
}

export async function deletePages(tx: Queryable, fileId: string): Promise<void> {
  await tx.delete(filePages).where(eq(filePages.fileId, fileId));
}
