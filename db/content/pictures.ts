// What the reader shows: the current version's layout, and the pictures that are stored for that version.
import { and, eq, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { isCurrentReading } from "./readings.js";
import { contents, readings } from "./schema/contents.js";
import { files } from "./schema/files.js";
import { isItsOriginal } from "./versions.js";

/** The ids of a reading's stored pictures, by their addresses. */
const stored = sql<Record<string, string>>`(
  select coalesce(json_object_agg(name, files.id), '{}') from ${files} where reading_id = readings.id and role = 'picture')`;

/** The reader's HTML, or the text of an item that has none. */
export async function readLayout(db: Queryable, itemId: string) {
  const [found] = await db
    .select({
      html: sql<string | null>`layout ->> 'html'`,
      text: sql<string | null>`case when layout -> 'html' is null then text end`,
      language: sql<string | null>`contents.facts ->> 'language'`,
      stored,
    })
    .from(contents)
    .leftJoin(readings, isCurrentReading)
    .where(eq(contents.itemId, itemId));
  return found;
}

/** The addresses of the current version's pictures that have not been stored, and those that later versions show. */
export async function findUnstoredPictures(db: Queryable, itemId: string) {
  const [found] = await db
    .select({
      readingId: readings.id,
      wanted: sql<string[] | null>`layout -> 'pictures'`,
      stored,
      shownLater: sql<string[]>`to_json(array(
        select jsonb_array_elements_text(later.layout -> 'pictures') from ${readings} later
        where later.item_id = readings.item_id and later.number > readings.number))`,
    })
    .from(contents)
    .innerJoin(readings, isCurrentReading)
    .where(eq(contents.itemId, itemId));
  if (!found) return undefined;
  const { readingId, wanted, shownLater } = found;
  return { readingId, shownLater, unstored: wanted?.filter((url) => !found.stored[url]) ?? [] };
}

/** The current version's cover, if it was never made. What an address that a later version uses gives by now may be that one's. */
export async function findUnmadeCover(db: Queryable, itemId: string) {
  const isUnmade = sql`layout -> 'cover' is not null
    and not exists (select from ${files} cover where cover.reading_id = readings.id and cover.role = 'cover')
    and not exists (select from ${readings} later
      where later.item_id = readings.item_id and later.number > readings.number and later.layout -> 'cover' = readings.layout -> 'cover')`;
  const [found] = await db
    .select({ url: sql<string>`layout ->> 'cover'`, originalId: files.id })
    .from(contents)
    .innerJoin(readings, isCurrentReading)
    .innerJoin(files, isItsOriginal)
    .where(and(eq(contents.itemId, itemId), isUnmade));
  return found;
}
