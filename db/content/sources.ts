// An item's source is its link or its file. A second save by the same owner finds the item by the source's key.
import { setImmediate } from "node:timers/promises";
import { and, eq, gt, isNotNull, sql } from "drizzle-orm";
import { builtOnce, type Database, type Queryable, runPrepared } from "../connection/connect.js";
import { insertMany, isInJson } from "./insert-many.js";
import { derive, type Labels, labelColumns } from "./labels.js";
import { contents, trash } from "./schema/contents.js";
import { withTaggings } from "./taggings.js";

export type NewContent = Pick<Labels, "itemId" | "ownTags"> & Partial<Labels> & { sourceKey: string };

/** Few enough that a statement which is ready to be sent hardly waits for them. */
const ROWS_A_TURN = 25;

/**
 * Indexes what the user gave, and returns the write that stores it. That throws if another item of its owner has one
 * of the sources: see `isSourceTaken`.
 */
export async function prepareContents(rows: NewContent[]): Promise<(tx: Queryable) => Promise<unknown>> {
  if (rows.length === 0) return async () => {};
  const whole: (NewContent & ReturnType<typeof derive>)[] = [];
  for (const row of rows) {
    if (whole.push(Object.assign({}, row, derive(row))) % ROWS_A_TURN === 0) await setImmediate();
  }
  const insert = insertMany(contents, whole);
  const statement = whole.some(({ tags }) => tags.length > 0) ? withTaggings(insert, whole, { areNew: true }) : insert;
  return (tx) => runPrepared(tx, statement);
}

export async function addContents(tx: Queryable, rows: NewContent[]): Promise<void> {
  await (await prepareContents(rows))(tx);
}

/** Whether a save lost its race against another save of the same source. drizzle wraps the driver's error. */
export function isSourceTaken(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code, constraint_name: constraint }: Record<string, unknown> = Object(error);
  return (code === "23505" && constraint === "contents_one_a_source") || isSourceTaken(error.cause);
}

const sourcesQuery = builtOnce((db, owner, keys) =>
  db
    .select({ ...labelColumns, isTrashed: sql<boolean>`${trash.itemId} is not null` })
    .from(contents)
    .leftJoin(trash, eq(trash.itemId, contents.itemId))
    .where(and(isInJson(contents.sourceKey, keys), eq(contents.owner, owner))),
);

/** The owner's items that have these sources, by source key. */
export async function findSources(db: Database, owner: string, keys: string[]) {
  const rows = await sourcesQuery(db, owner, JSON.stringify(keys));
  return new Map(rows.map((row) => [row.sourceKey, row]));
}

/** The next links, by item id, whose key does not begin with `prefix`, or which have none. */
export function findOutdatedKeys(db: Queryable, prefix: string, after: string, limit: number) {
  const { itemId, url, sourceKey } = contents;
  return db
    .select({ itemId, url: sql<string>`${url}` })
    .from(contents)
    .where(and(gt(itemId, after), isNotNull(url), sql`not coalesce(starts_with(${sourceKey}, ${prefix}), false)`))
    .orderBy(itemId)
    .limit(limit);
}

/** Gives items new keys. Where two of one owner have the same, one gets it and the other stays, with none. */
export async function setKeys(db: Queryable, keys: { itemId: string; key: string }[]): Promise<void> {
  await db.execute(sql`
    update ${contents} content set source_key = settled.key
    from (
      select "itemId", case
        when row_number() over (partition by key, own.owner order by "itemId") = 1 and not exists (
          select from ${contents} holder
          where holder.source_key = key and holder.owner = own.owner and holder.item_id <> "itemId")
        then key end as key
      from json_to_recordset(${JSON.stringify(keys)}::text::json) as given ("itemId" text, key text)
      join ${contents} own on own.item_id = "itemId") settled
    where content.item_id = settled."itemId" and content.source_key is distinct from settled.key`);
}
