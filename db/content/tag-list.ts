import { and, desc, type SQL, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { inScope, type Scope } from "../ledger/reads/item.js";
import { items } from "../ledger/schema/items.js";
import { rowsOf } from "./rows.js";
import { taggings, trash } from "./schema/contents.js";
import { tagKey } from "./tags.js";

export type ListedTag = { tag: string; items: number; own: boolean };
export type TagQuery = { q?: string; limit?: number };

/** Most automatic tags are used once. So unless they are searched, only those of the newest items are listed. */
const NEWEST_ITEMS = 5000;
const AUTOMATIC_BY_DEFAULT = 200;

/** The user's own tags and then the automatic ones, each with the commonest first. With no limit, all of the own. */
export async function listTags(db: Queryable, { q = "", limit }: TagQuery, scope: Scope): Promise<ListedTag[]> {
  const part = tagKey(q.trim());
  const isShown = and(
    inScope(scope, taggings.owner),
    sql`not exists (select from ${trash} where trash.item_id = taggings.item_id)`,
    part ? sql`strpos(key, ${part}) > 0` : undefined,
  );
  const commonest = (own: boolean, among: SQL, most: number | undefined) =>
    rowsOf<ListedTag>(
      db,
      sql`
      select (select name from ${taggings} where key = chosen.key and is_own = ${own} and ${isShown} limit 1) as tag,
        (select count(*)::int from ${taggings} where key = chosen.key and ${isShown}) as items, ${own}::boolean as own
      from (
        select key from ${taggings} where ${among} and ${isShown}
        group by key order by key = ${part} desc, count(*) desc, key limit ${most ?? null}) chosen
      order by key = ${part} desc, items desc, key`,
    );

  const own = await commonest(true, sql`is_own`, limit);
  if (own.length === limit) return own;

  const newest = db
    .select({ id: items.id })
    .from(items)
    .where(inScope(scope))
    .orderBy(desc(items.createdAt), desc(items.seq))
    .limit(NEWEST_ITEMS);
  const isAutomatic = sql`key not in (select distinct key from ${taggings} where is_own and ${isShown})`;
  const among = part ? isAutomatic : sql`${isAutomatic} and item_id = any (array(${newest}))`;
  return [...own, ...(await commonest(false, among, limit ? limit - own.length : AUTOMATIC_BY_DEFAULT))];
}
