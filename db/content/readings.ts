// An item's readings up to their publishing: a new original begins one, and steps give it a draft. Every write here
// needs the item's lock, which a step's `write` and `withLockedItems` hold.
import { and, eq, isNull, type SQL, sql } from "drizzle-orm";
import { type Queryable, runPrepared } from "../connection/connect.js";
import { toCleanJson } from "../text.js";
import { attaching, findFileById, type NewFile, type StoredFile } from "./files.js";
import { contents, type Draft, type Reading, readings } from "./schema/contents.js";
import { files } from "./schema/files.js";

// Conditions on a query of `readings`. All but the first need `contents` in it too.

export const isUpload = sql`exists (select from ${files} given where given.reading_id = readings.id and given.is_upload)`;

export const isCurrentReading = sql`readings.item_id = contents.item_id and readings.number = contents.version`;

/** A replacement for the current version that has not taken its place. */
export const isWaitingUpload = sql`contents.version is not null and readings.number is null and ${isUpload}`;

// Queries that give one id, or null.

/** In a query of `contents`. An item that has no version yet shows the first original that came and was not refused. */
export const shownId = sql`(
  select readings.id from ${readings} where readings.item_id = contents.item_id
    and (readings.number = contents.version or (contents.version is null and verdict is distinct from 'refused'))
  order by readings.seq limit 1)`;

export const shownReading = (itemId: string) => sql`(select ${shownId} from ${contents} where item_id = ${itemId})`;

export const originalOf = (reading: string | SQL) =>
  sql<string | null>`(select own.id from ${files} own where own.reading_id = ${reading} and own.role = 'original')`;

/** In a query of `contents`. */
export const shownOriginal = originalOf(shownId);

export const readingOfFile = (fileId: string) => sql`(select reading_id from ${files} where id = ${fileId})`;

export const readingIfKept = (id: string) => sql`(select id from ${readings} where id = ${id})`;

/** The reading that has the draft, unless it is a version and has a cover. */
export const readingThatTakesCover = (itemId: string) => sql`(
  select id from ${readings} where item_id = ${itemId} and draft is not null
    and (number is null or not exists (select from ${files} where reading_id = readings.id and role = 'cover')))`;

export function findShownOriginal(db: Queryable, itemId: string): Promise<StoredFile | undefined> {
  return findFileById(db, originalOf(shownReading(itemId)));
}

export async function readCurrentText(db: Queryable, itemId: string): Promise<string | null> {
  const [current] = await db
    .select({ text: readings.text })
    .from(contents)
    .innerJoin(readings, isCurrentReading)
    .where(eq(contents.itemId, itemId));
  return current?.text ?? null;
}

export const asJson = (value: object | null | undefined) => sql`${value ? toCleanJson(value) : null}::text::jsonb`;

/** The parts of a WITH clause that delete the `unwanted` of the item's unpublished readings, and any draft of the rest. */
function clearing(itemId: string, unwanted: SQL, exceptId?: string): SQL {
  const others = sql`item_id = ${itemId} and id is distinct from ${exceptId ?? null}`;
  return sql`
    discarded as (delete from ${readings} where ${others} and number is null and ${unwanted} returning id),
    cleared as (update ${readings} set draft = null where ${others} and draft is not null and id not in (select id from discarded))`;
}

type Findings = { draft?: Draft; verdict?: Reading["verdict"] };

/** The reading gets its original's id, which makes this safe to repeat. */
async function addReading(
  tx: Queryable,
  itemId: string,
  original: NewFile,
  supersedes: SQL,
  { draft, verdict = null }: Findings = {},
): Promise<void> {
  const { id } = original;
  const statement = sql`
    with ${clearing(itemId, supersedes, id)}, ${attaching(original, { itemId, role: "original", reading: id })}
    insert into ${readings} (id, item_id, draft, verdict) values (${id}, ${itemId}, ${asJson(draft)}, ${verdict})
    on conflict (id) do nothing`;
  await runPrepared(tx, statement);
}

/** Begins a reading of what a link gave, in place of an earlier fetch that was never published. A user's file stays. */
export function addFetched(tx: Queryable, itemId: string, original: NewFile, findings?: Findings): Promise<void> {
  return addReading(tx, itemId, original, sql`not ${isUpload}`, findings);
}

/** Begins a reading of a user's file, in place of all that is unpublished. What the item shows stays until it is read. */
export function addUpload(tx: Queryable, itemId: string, original: NewFile): Promise<void> {
  return addReading(tx, itemId, original, sql`id is distinct from ${shownReading(itemId)}`);
}

/** Saves what a step has read in a stored original. The draft is on that original's reading, so the two cannot part. */
export async function saveDraft(tx: Queryable, itemId: string, draft: Draft, originalId: string): Promise<void> {
  const isRead = sql`id = ${readingOfFile(originalId)}`;
  const statement = sql`
    update ${readings} set draft = case when ${isRead} then ${asJson(draft)} end,
      verdict = case when ${isRead} then nullif(verdict, 'refused') else verdict end
    where item_id = ${itemId} and (${isRead} or draft is not null)`;
  await runPrepared(tx, statement);
}

/** Forgets what runs that did not finish have found. Their originals stay. */
export async function discardDrafts(tx: Queryable, itemIds: string[]): Promise<void> {
  await tx.execute(sql`update ${readings} set draft = null where item_id in ${itemIds} and draft is not null`);
}

/** Deletes the item's draft, and its unpublished readings but for one. */
export async function discardUnpublished(tx: Queryable, itemId: string, keptId?: string): Promise<void> {
  await tx.execute(sql`with ${clearing(itemId, sql`id is distinct from ${keptId ?? null}`)} select`);
}

/** A version is left as it is. */
export async function setVerdict(tx: Queryable, reading: string | SQL, verdict: Reading["verdict"]): Promise<void> {
  await tx
    .update(readings)
    .set({ verdict })
    .where(and(eq(readings.id, reading), isNull(readings.number)));
}
