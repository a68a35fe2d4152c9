// Which items belong to an import, and which of them a cancel may delete.
import { and, count, eq, gt, inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connect.js";
import { type ItemStatus, items } from "../../ledger/schema/items.js";
import { steps } from "../../ledger/schema/steps.js";
import { contents } from "../schema/contents.js";
import { importMembers, imports } from "../schema/imports.js";

export type ItemCounts = Record<ItemStatus, number>;

const PAGE_SIZE = 250;

const LABELS_HASH = sql.raw("md5(row(own_title, own_tags, tags_are_edited, note)::text)");

/**
 * The item is unprocessed, and only imports have had a hand in it. Whatever a user does to an item, such as saving
 * it again, either changes its labels or gives it a step that is not bulk work.
 */
const IS_UNTOUCHED = sql`${items.status} = 'processing'
  and (select bool_and(step.bulk) from ${steps} step where step.item_id = ${items.id})
  and (select ${LABELS_HASH} from ${contents} content where content.item_id = ${items.id})
    = any (array(select member.labels_hash from ${importMembers} member where member.item_id = ${items.id}))`;

export async function findUntouched(db: Queryable, itemIds: string[], also = sql`true`): Promise<string[]> {
  if (itemIds.length === 0) return [];
  const found = await db
    .select({ id: items.id })
    .from(items)
    .where(and(inArray(items.id, itemIds), IS_UNTOUCHED, also));
  return found.map(({ id }) => id);
}

/** Call it after the items' labels have been written. */
export async function addMembers(tx: Queryable, importId: string, itemIds: string[]): Promise<void> {
  if (itemIds.length === 0) return;
  await tx.execute(sql`
    insert into ${importMembers} (import_id, item_id, labels_hash)
    select ${importId}, item_id, ${LABELS_HASH} from ${contents} where ${inArray(contents.itemId, itemIds)}
    on conflict (import_id, item_id) do update set labels_hash = excluded.labels_hash`);
}

/** In pages, the untouched items of a cancelled import that no other import is waiting for. */
export async function* findLeftovers(db: Queryable, importId: string): AsyncGenerator<string[]> {
  const isUnwanted = sql`(
    select bool_and(other.phase in ('cancelling', 'cancelled'))
    from ${importMembers} member join ${imports} other on other.id = member.import_id where member.item_id = ${items.id})`;
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: { itemId: string }[] = await db
      .select({ itemId: importMembers.itemId })
      .from(importMembers)
      .where(and(eq(importMembers.importId, importId), gt(importMembers.itemId, after)))
      .orderBy(importMembers.itemId)
      .limit(PAGE_SIZE);
    const itemIds = page.map(({ itemId }) => itemId);
    const leftovers = await findUntouched(db, itemIds, isUnwanted);
    if (leftovers.length > 0) yield leftovers;
    after = itemIds.at(-1);
  }
}

export async function countMembers(db: Queryable, importId: string): Promise<ItemCounts> {
  const groups = await db
    .select({ status: items.status, count: count() })
    .from(importMembers)
    .innerJoin(items, eq(items.id, importMembers.itemId))
    .where(eq(importMembers.importId, importId))
    .groupBy(items.status);
  return { processing: 0, completed: 0, failed: 0, ...Object.fromEntries(groups.map((g) => [g.status, g.count])) };
}
