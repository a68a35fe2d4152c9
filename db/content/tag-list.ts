import { type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { inScope, type Scope } from "../ledger/reads/item.js";
import { rowsOf } from "./rows.js";
import { taggings, trash } from "./schema/contents.js";
import { tagTallies, tagTotals, tallies } from "./schema/tallies.js";
import { tagKey } from "./tags.js";

export type ListedTag = { tag: string; items: number; own: boolean };
export type TagQuery = { q?: string; limit?: number };

const AUTOMATIC_BY_DEFAULT = 200;

/**
 * The user's own tags and then the automatic ones, each with the commonest first. With no limit, all of the own.
 *
 * A tag's count is its total, corrected by what has changed since the last fold and by what is in the trash. So the
 * list is among the corrected tags and the first of the others, which an index gives in order for each owner.
 */
export function listTags(db: Queryable, { q = "", limit }: TagQuery, scope: Scope): Promise<ListedTag[]> {
  const part = tagKey(q.trim());
  const isOwned = inScope(scope, sql`owner`) ?? sql`true`;
  const isWanted = sql`${isOwned} and strpos(key, ${part}) > 0`;
  const commonest = (isOwn: SQL, most: number | undefined) => sql`
    select key from (select distinct owner from ${tallies} where ${isOwned}) owners, lateral (
      select key from ${tagTotals}
      where tag_totals.owner = owners.owner and ${isOwn} and strpos(key, ${part}) > 0 and key not in (select key from corrections)
      order by own > 0 desc, items desc, key limit ${most ?? null}) commonest`;
  const candidates = limit
    ? commonest(sql`true`, limit)
    : sql`${commonest(sql`(own > 0) is true`, undefined)} union ${commonest(sql`(own > 0) is false`, AUTOMATIC_BY_DEFAULT)}`;

  return rowsOf<ListedTag>(
    db,
    sql`
    with corrections as (
      select key, sum(items) as items, sum(own) as own from (
        select key, items, own from ${tagTallies} where ${isWanted}
        union all
        select key, -1, -is_own::int from ${trash}, lateral (
          select * from ${taggings} where taggings.item_id = trash.item_id and ${isWanted} offset 0) trashed) changes
      group by key),
    counted as (
      select key, sum(items)::int as items, sum(own) > 0 as own from (
        select key, items, own from corrections
        union all
        select total.* from (${candidates} union select key from corrections union select ${part}) candidates, lateral (
          select key, items, own from ${tagTotals} where tag_totals.key = candidates.key and ${isOwned} offset 0) total) parts
      group by key having sum(items) > 0)
    select (
      select name from ${taggings}
      where taggings.key = listed.key and is_own = listed.own and ${isOwned}
        and not exists (select from ${trash} where trash.item_id = taggings.item_id)
      order by owner, item_id limit 1) as tag, items, own
    from (
      select * from counted order by own desc, key = ${part} desc, items desc, key
      limit ${limit ?? sql`(select count(*) from counted where own) + ${AUTOMATIC_BY_DEFAULT}`}) listed
    order by own desc, key = ${part} desc, items desc, key`,
  );
}
