// Which items belong to an import, and which of them a cancel may delete.
import { and, count, eq, gt, inArray, sql } from "drizzle-orm";
import type { Queryable } from "../../connection/connect.js";
import { type ItemStatus, items } from "../../ledger/schema/items.js";
import { steps } from "../../ledger/schema/steps.js";
import { isOneOf } from "../insert-many.js";
import { contents } from "../schema/contents.js";
import { importMembers, imports } from "../schema/imports.js";
import { isOutsideTrash } from "../trash.js";

/** The members by status, and how many of them the import itself added. */
export type MemberCounts = { items: Record<ItemStatus, number>; stillAdded: number };

const PAGE_SIZE = 250;

/** A missing date adds nothing, so the hashes that were stored before items had dates still hold. */
const LABELS_HASH = sql.raw("md5(concat(row(own_title, own_tags, tags_are_edited, note), to_json(own_date)))");

/**
 * The item is unprocessed, and only imports have had a hand in it. Whatever a user does to an item, such as saving
 * it again or requeueing it, changes its labels, or gives it a step that is a requeue or is not bulk work.
 */
const IS_UNTOUCHED = sql`${items.status} = 'processing' and ${isOutsideTrash}
  and (select bool_and(step.bulk and step.requeued_from is null) from ${steps} step where step.item_id = ${items.id})
  and (select ${LABELS_HASH} from ${contents} content where content.item_id = ${items.id})
    = any (array(select member.labels_hash from ${importMembers} member where member.item_id = ${items.id}))`;

/** It locks the items that it finds against deletion, before their content is locked, as a cancel does. */
export async function findUntouched(tx: Queryable, itemIds: string[], also = sql`true`): Promise<string[]> {
  if (itemIds.length === 0) return [];
  const found = await tx
    .select({ id: items.id })
    .from(items)
    .where(and(inArray(items.id, itemIds), IS_UNTOUCHED, also))
    .orderBy(items.id)
    .for("key share");
  return found.map(({ id }) => id);
}

/** Call it after the items' labels have been written. */
export async function addMembers(
  tx: Queryable,
  importId: string,
  { added, shared }: Record<"added" | "shared", string[]>,
): Promise<void> {
  if (added.length + shared.length === 0) return;
  await tx.execute(sql`
    insert into ${importMembers} (import_id, item_id, labels_hash, is_shared)
    select ${importId}, item_id, ${LABELS_HASH}, ${inArray(contents.itemId, shared)}
    from ${contents} where ${isOneOf(contents.itemId, [...added, ...shared])}
    on conflict (import_id, item_id) do update set labels_hash = excluded.labels_hash`);
}

/** The ids of an import's items that are still processing, in pages. */
export async function* listUnprocessed(db: Queryable, importId: string): AsyncGenerator<string[]> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const page: { id: string; status: ItemStatus }[] = await db
      .select({ id: items.id, status: items.status })
      .from(importMembers)
      .innerJoin(items, eq(items.id, importMembers.itemId))
      .where(and(eq(importMembers.importId, importId), gt(importMembers.itemId, after)))
      .orderBy(importMembers.itemId)
      .limit(PAGE_SIZE);
    yield page.filter(({ status }) => status === "processing").map(({ id }) => id);
    after = page.at(-1)?.id;
  }
}

/**
 * Of items that `tx` has locked, the untouched ones that no import is waiting for any more. An edit locks only the
 * item's content, so that is locked too: the edit is then either seen here, or finds the item gone.
 */
export async function chooseLeftovers(tx: Queryable, itemIds: string[]): Promise<string[]> {
  await tx
    .select({ itemId: contents.itemId })
    .from(contents)
    .where(inArray(contents.itemId, itemIds))
    .orderBy(contents.itemId)
    .for("update");
  const isUnwanted = sql`(
    select bool_and(other.phase in ('cancelling', 'cancelled'))
    from ${importMembers} member join ${imports} other on other.id = member.import_id where member.item_id = ${items.id})`;
  return findUntouched(tx, itemIds, isUnwanted);
}

/** A condition on items. */
export const isMemberOf = (importId: string) =>
  sql`${items.id} in (select item_id from ${importMembers} where import_id = ${importId})`;

export async function countMembers(db: Queryable, importId: string): Promise<MemberCounts> {
  const groups = await db
    .select({ status: items.status, all: count(), added: count(sql`nullif(${importMembers.isShared}, true)`) })
    .from(importMembers)
    .innerJoin(items, eq(items.id, importMembers.itemId))
    .where(and(eq(importMembers.importId, importId), isOutsideTrash))
    .groupBy(items.status);
  return {
    items: { processing: 0, completed: 0, failed: 0, ...Object.fromEntries(groups.map((g) => [g.status, g.all])) },
    stillAdded: groups.reduce((sum, { added }) => sum + added, 0),
  };
}
