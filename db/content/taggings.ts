// A tagging is one tag on one item. They follow from `contents.tags`, and are what tags are filtered and counted by.
import { isNull, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import { type Content, taggings } from "./schema/contents.js";
import { isAmong, tagKey } from "./tags.js";

type Tagged = Pick<Content, "itemId" | "tags" | "ownTags">;

/**
 * One statement that makes `write`, an INSERT or UPDATE of these rows of `contents`, and brings the taggings of those
 * that it wrote up to date. It returns their ids. Rows that `areNew` have no taggings to look for.
 */
export function withTaggings(write: SQL, rows: Tagged[], { areNew = false } = {}): SQL {
  const given = rows.flatMap(({ itemId, tags, ownTags }) => {
    const isOwn = isAmong(ownTags);
    return tags.map((name) => ({ item_id: itemId, name, key: tagKey(name), is_own: isOwn(name) }));
  });
  const insert = sql`insert into ${taggings} (item_id, name, key, is_own, owner) select * from wanted`;
  const replace = sql`
    dropped as (
      delete from ${taggings}
      where item_id = any (array(select item_id from written)) and (item_id, name) not in (select item_id, name from wanted)),
    added as (
      ${insert} on conflict (item_id, name) do update set is_own = excluded.is_own where taggings.is_own <> excluded.is_own)`;
  return sql`
    with written as (${write} returning contents.item_id, contents.owner),
    wanted as (
      select item_id, name, key, is_own, owner from written
      join json_to_recordset(${JSON.stringify(given)}::json) as given (item_id text, name text, key text, is_own boolean)
        using (item_id)),
    ${areNew ? sql`added as (${insert})` : replace}
    select item_id from written`;
}

const hasTagging = (condition: SQL) =>
  sql`exists (select from ${taggings} where taggings.item_id = ${items}.id and ${condition})`;

/** Conditions on a query of `items`. Letter case is ignored. */
export const hasTag = (...anyOf: string[]) =>
  hasTagging(sql`taggings.key in ${anyOf.map((tag) => tagKey(tag.trim()))}`);
export const hasOwnTag = (tag: string) => hasTagging(sql`taggings.key = ${tagKey(tag)} and taggings.is_own`);

/** The migration that made the taggings could make keys only for ASCII. This gives the others theirs. */
export async function fillTagKeys(db: Queryable): Promise<void> {
  for (;;) {
    const names = await db
      .select({ name: taggings.name })
      .from(taggings)
      .where(isNull(taggings.key))
      .groupBy(taggings.name)
      .limit(5000);
    if (names.length === 0) return;
    const keys = names.map(({ name }) => ({ name, key: tagKey(name) }));
    await db.execute(sql`
      update ${taggings} set key = given.key
      from json_to_recordset(${JSON.stringify(keys)}::json) as given (name text, key text)
      where taggings.key is null and taggings.name = given.name`);
  }
}
