// What the reader shows: an item's layout, and the pictures that are stored for it.
import { eq, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { isCurrent } from "./files.js";
import { contents, versions } from "./schema/contents.js";
import { files } from "./schema/files.js";

/** The ids of the item's stored pictures, by their addresses. */
const storedPictures = (itemId: string) =>
  sql<Record<string, string>>`(
    select coalesce(json_object_agg(name, id), '{}') from ${files} where item_id = ${itemId} and role = 'picture')`;

/** The reader's HTML, or the text of an item that has none. */
export async function readLayout(db: Queryable, itemId: string) {
  const [found] = await db
    .select({
      html: sql<string | null>`layout ->> 'html'`,
      text: sql<string | null>`case when layout -> 'html' is null then text end`,
      language: sql<string | null>`facts ->> 'language'`,
      stored: storedPictures(itemId),
    })
    .from(contents)
    .where(eq(contents.itemId, itemId));
  return found;
}

/** The addresses of the current version's pictures that have not been stored. */
export async function findMissingPictures(db: Queryable, itemId: string): Promise<string[]> {
  const [found] = await db
    .select({ wanted: sql<string[] | null>`layout -> 'pictures'`, stored: storedPictures(itemId) })
    .from(contents)
    .where(eq(contents.itemId, itemId));
  return found?.wanted?.filter((url) => !found.stored[url]) ?? [];
}

/** Deletes the pictures that no version shows any more. */
export async function deleteUnusedPictures(tx: Queryable, itemId: string): Promise<void> {
  await tx.delete(files).where(sql`${isCurrent(itemId, ["picture"])} and name not in (
    select jsonb_array_elements_text(layout -> 'pictures') from ${contents} where item_id = ${itemId}
    union select jsonb_array_elements_text(layout -> 'pictures') from ${versions} where item_id = ${itemId})`);
}
