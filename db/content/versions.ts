// A reading that has been published is a version, and the item points at one. Publishing and restoring move that
// pointer. Only the holder of an item's root step does either, so what it has read of the versions stays true.
import { and, desc, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import { builtOnce, type Database, type Queryable, runPrepared } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { cleanJson, cleanText } from "../text.js";
import type { Facts } from "./facts.js";
import { changeContent, labelColumns, revision } from "./labels.js";
import { asJson, isCurrentReading, isUpload } from "./readings.js";
import { type Content, contents, type Draft, readings } from "./schema/contents.js";
import { files } from "./schema/files.js";
import { indexText } from "./search-vector.js";
import { takesOwnTagsOnly } from "./tag-settings.js";

/** Of one item, the current one included. */
export const MAX_VERSIONS = 10;

export const isItsOriginal = and(eq(files.readingId, readings.id), eq(files.role, "original"));

/** In a query of `contents`, something of the current version. The `readings` inside hides that of the outer query. */
const ofCurrent = <Value>(column: SQL) => sql<Value | null>`(
  select ${column} from ${readings} left join ${files} its on its.reading_id = readings.id and its.role = 'original'
  where ${isCurrentReading})`;

/** What the item takes from an original. One with no link is known by its file, unless another of its owner's has that. */
const sourceColumns = {
  fileName: sql<string | null>`case when files.is_upload and files.page_list is null then files.name end`,
  sourceKey: sql<string | null>`case when not exists (
    select from ${contents} twin
    where twin.source_key = files.digest and twin.owner = contents.owner and twin.item_id <> contents.item_id)
    then files.digest end`,
};

/** The columns that point the item at a version, and name its file. */
async function pointerTo(tx: Queryable, itemId: string, version: number): Promise<Partial<Content>> {
  const [found] = await tx
    .select({ ...sourceColumns, url: contents.url })
    .from(contents)
    .innerJoin(readings, and(eq(readings.itemId, contents.itemId), eq(readings.number, version)))
    .leftJoin(files, isItsOriginal)
    .where(eq(contents.itemId, itemId))
    .prepare("")
    .execute();
  return { version, fileName: found?.fileName, ...(found?.url === null && { sourceKey: found.sourceKey }) };
}

export type DraftReading = NonNullable<Awaited<ReturnType<typeof readDraft>>>;

/** The reading that has the item's draft, with what publishing it needs to know. */
export async function readDraft(db: Database, itemId: string) {
  const [found] = await draftQuery(db, itemId);
  return found;
}

const draftQuery = builtOnce((db, itemId) => {
  const isNewFetch = sql`readings.number is null and verdict is distinct from 'kept' and not ${isUpload}`;
  return db
    .select({
      ...{ id: readings.id, number: readings.number, draft: sql<Draft>`${readings.draft}`, originalId: files.id },
      isUpload: files.isUpload,
      /** Null for a page. */
      fileName: sql<string | null>`case when files.page_list is null then files.name end`,
      labels: { ...labelColumns, revision },
      ownOnly: takesOwnTagsOnly,
      /** The current version's text, if this reading would replace it with something that the user has not chosen. */
      textAtRisk: sql<string | null>`case when ${isNewFetch} then ${ofCurrent(sql`readings.text`)} end`,
      /** The current version's reading, if its original has the same bytes as this one. */
      twinId: sql<string | null>`case when readings.number is null and files.digest = ${ofCurrent(sql`its.digest`)}
        then ${ofCurrent(sql`readings.id`)} end`,
      isOnly: sql<boolean>`not exists (select from ${readings} other where other.item_id = contents.item_id and other.id <> readings.id)`,
    })
    .from(readings)
    .innerJoin(contents, eq(contents.itemId, readings.itemId))
    .leftJoin(files, isItsOriginal)
    .where(and(eq(readings.itemId, itemId), isNotNull(readings.draft)));
});

/** The same bytes again make no version. The current one takes the new original and any new cover, and keeps its pictures. */
async function mergeIntoTwin(tx: Queryable, id: string, twinId: string): Promise<void> {
  // The update counts the deleted rows so that it runs after the delete, as the unique index needs.
  await tx.execute(sql`
    with displaced as (
      delete from ${files} where reading_id = ${twinId} and role in (select role from ${files} where reading_id = ${id})
      returning id)
    update ${files} set reading_id = ${twinId} where reading_id = ${id} and (select count(*) from displaced) >= 0`);
  await tx.delete(readings).where(eq(readings.id, id));
}

/**
 * Deletes what a newly published reading makes needless: fetches that were never published, and a first file that was
 * replaced before it could be read. A replacement that came later still waits.
 *
 * It also keeps the versions to their limit. The first one stays, as do this one and the one that was current until now.
 * Of the others, those with this one's text go first, and then the one that was current longest ago.
 */
async function pruneAround(
  tx: Queryable,
  id: string,
  { itemId, version: previous }: DraftReading["labels"],
): Promise<void> {
  const kept = sql`array[1, published.number, ${previous}::int]`;
  await tx.execute(sql`
    delete from ${readings} using ${readings} published
    where published.id = ${id} and readings.item_id = ${itemId} and (
      (readings.number is null and (not ${isUpload} or (${previous === null} and readings.seq < published.seq)))
      or readings.id in (
        select id from ${readings} other where item_id = ${itemId} and number is not null
        order by number = any (${kept}) desc nulls last, coalesce(text = published.text, false), chosen_at desc nulls last, number desc
        offset ${MAX_VERSIONS}))`);
}

/** Indexes the text now, outside any transaction, and returns the write that makes `content` the reading's and the item's. */
export function preparePublishing(reading: DraftReading, content: Draft): (tx: Queryable) => Promise<void> {
  const { labels, twinId, isOnly } = reading;
  const { itemId } = labels;
  const id = twinId ?? reading.id;
  const text = cleanText(content.text);
  const facts = cleanJson(content.facts);
  const terms = indexText(text, content.facts.language);

  return async (tx) => {
    if (twinId) await mergeIntoTwin(tx, reading.id, twinId);
    const [published] = await runPrepared<{ version: number }>(
      tx,
      sql`
        update ${readings} set facts = ${asJson(facts)}, text = ${text || null}, layout = ${asJson(content.layout)},
          number = coalesce(number, (select coalesce(max(number), 0) + 1 from ${readings} where item_id = ${itemId})),
          chosen_at = now(), draft = null, verdict = null
        where id = ${id} returning number as version`,
    );
    // Reading a version again never moves the pointer.
    if (!published || (reading.number !== null && reading.number !== labels.version)) return;

    const { version } = published;
    // Most items are a link and its one fetch, from which they take no name or key.
    const pointer = isOnly && !reading.isUpload ? { version } : await pointerTo(tx, itemId, version);
    await changeContent(tx, itemId, () => ({ facts, ...terms, ...pointer }), labels);
    if (!isOnly) await pruneAround(tx, id, labels);
  };
}

/** Reads and indexes a version now, and returns the write that makes it the current one. */
export async function prepareRestoring(db: Queryable, itemId: string, number: number) {
  const isVersion = and(eq(readings.itemId, itemId), eq(readings.number, number));
  const [version] = await db.select({ facts: readings.facts, text: readings.text }).from(readings).where(isVersion);
  if (!version) return undefined;
  const { facts, text } = version;
  const terms = indexText(text, facts?.language);

  return async (tx: Queryable): Promise<void> => {
    await tx.update(readings).set({ chosenAt: sql`now()` }).where(isVersion);
    const pointer = await pointerTo(tx, itemId, number);
    await changeContent(tx, itemId, () => ({ facts, ...terms, ...pointer }));
  };
}

const OPENING_LENGTH = 200;
/** To count a text's characters, Postgres unpacks it all. So a longer text than this has a statement to itself. */
const SHORT_BYTES = 500_000;

/** The current version, and then the others, the latest first. An item that has never been read has none. */
export async function listVersions(db: Queryable, itemId: string) {
  const isCurrent = sql<boolean>`${readings.number} = ${contents.version}`;
  const length = sql<number>`coalesce(length(${readings.text}), 0)`;
  const versions = await db
    .select({
      id: sql<number>`${readings.number}`,
      isCurrent,
      savedAt: sql`coalesce(${files.createdAt}, ${items.createdAt})`.mapWith(items.createdAt),
      facts: sql<Facts>`${readings.facts}`,
      opening: sql<string | null>`left(${readings.text}, ${OPENING_LENGTH})`,
      characters: sql<
        number | null
      >`case when coalesce(octet_length(${readings.text}), 0) <= ${SHORT_BYTES} then ${length} end`,
      hasOriginal: sql<boolean>`${files.id} is not null`,
      uploadName: sql<string | null>`case when ${files.isUpload} then coalesce(${files.name}, '') end`,
    })
    .from(readings)
    .innerJoin(contents, eq(contents.itemId, readings.itemId))
    .innerJoin(items, eq(items.id, readings.itemId))
    .leftJoin(files, isItsOriginal)
    .where(and(eq(readings.itemId, itemId), isNotNull(readings.number)))
    .orderBy(desc(isCurrent), desc(readings.number));

  async function countCharacters(number: number): Promise<number> {
    const isVersion = and(eq(readings.itemId, itemId), eq(readings.number, number));
    const [counted] = await db.select({ length }).from(readings).where(isVersion);
    return counted?.length ?? 0;
  }
  const listed = [];
  for (const version of versions) {
    listed.push({ ...version, characters: version.characters ?? (await countCharacters(version.id)) });
  }
  return listed;
}
