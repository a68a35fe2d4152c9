// The tags that a library already has. Each owner has a library of their own.
import { eq, type SQL, sql } from "drizzle-orm";
import { type Queryable, runPrepared } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { contents, taggings } from "./schema/contents.js";
import { tagKey } from "./tags.js";

/** `name` is the stored spelling of the tag that was `asked` for. */
export type KnownTag = { asked: string; name: string; isOwn: boolean };

export const ownerOf = (itemId: string) => sql`(select owner from ${items} where id = ${itemId})`;

/** Those of `tags` that an item of the owner's has, leaving one item out. It costs one look into an index a tag. */
export async function findKnownTags(db: Queryable, tags: string[], owner: string | SQL, exceptItemId = "") {
  if (tags.length === 0) return [];
  const given = JSON.stringify([...new Set(tags)].map((asked) => ({ asked, key: tagKey(asked) })));
  const statement = sql`
    select asked, name, is_own as "isOwn"
    from json_to_recordset(${given}::json) as given (asked text, key text), lateral (
      select name, is_own from ${taggings}
      where taggings.key = given.key and owner = ${owner} and item_id <> ${exceptItemId}
      order by is_own desc limit 1) known`;
  return runPrepared<KnownTag>(db, statement);
}

export type Spell = (tag: string) => string;

/**
 * Gives each of `tags` the spelling that the owner has given it before, or else its first among them. Automatic tags
 * are in lower case for want of anything better, so they decide nothing.
 */
export async function readSpellings(
  db: Queryable,
  tags: string[],
  owner: string | SQL,
  exceptItemId?: string,
): Promise<Spell> {
  const known = await findKnownTags(db, tags, owner, exceptItemId);
  const stored = known.filter(({ isOwn }) => isOwn).map(({ name }) => name);
  const spellings = new Map([...tags.toReversed(), ...stored].map((name) => [tagKey(name), name]));
  return (tag) => spellings.get(tagKey(tag)) ?? tag;
}

/** The items that meet a condition and can have tags, by library. */
export function findByOwner(db: Queryable, condition: SQL | undefined) {
  return db
    .select({ owner: items.owner, itemIds: sql<string[]>`json_agg(${items.id})` })
    .from(items)
    .innerJoin(contents, eq(contents.itemId, items.id))
    .where(condition)
    .groupBy(items.owner);
}
