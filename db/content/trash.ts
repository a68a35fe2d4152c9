import { and, eq, gt, inArray, lte, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { inScope, type Scope } from "../ledger/reads/item.js";
import { items } from "../ledger/schema/items.js";
import { CHUNK_BYTES, CHUNKS_A_DELETE, emptyFiles } from "./files.js";
import { rowsOf } from "./rows.js";
import { trash } from "./schema/contents.js";
import { files } from "./schema/files.js";

export const DAYS_IN_TRASH = 30;

const hasNotExpired = gt(trash.expiresAt, sql`now()`);

/** A condition on the trash. */
function isIn(scope: Scope) {
  const isOwned = inScope(scope);
  return isOwned && sql`exists (select from ${items} where ${items.id} = ${trash.itemId} and ${isOwned})`;
}

/** Conditions on a query of `items`. An item that has expired meets neither. */
export const isInTrash = sql`exists (select from ${trash} trash where trash.item_id = ${items}.id and expires_at > now())`;
export const isOutsideTrash = sql`not exists (select from ${trash} trash where trash.item_id = ${items}.id)`;

/** Returns the ids of those that it moved: not of one that is missing, or in the trash already. */
export async function putInTrash(db: Queryable, itemIds: string[], scope: Scope = {}): Promise<string[]> {
  const moved = await rowsOf<{ item_id: string }>(
    db,
    sql`
    insert into ${trash} (item_id, expires_at)
    select id, now() + make_interval(days => ${DAYS_IN_TRASH}) from ${items}
    where ${and(inArray(items.id, itemIds), inScope(scope))} order by id for key share
    on conflict do nothing returning item_id`,
  );
  return moved.map((row) => row.item_id);
}

/** Returns the ids of those that it moved. */
export async function takeFromTrash(db: Queryable, itemIds: string[], scope: Scope = {}): Promise<string[]> {
  const moved = await db
    .delete(trash)
    .where(and(inArray(trash.itemId, itemIds), hasNotExpired, isIn(scope)))
    .returning({ itemId: trash.itemId });
  return moved.map(({ itemId }) => itemId);
}

export async function listTrash(db: Queryable, scope: Scope): Promise<string[]> {
  return (await db.select({ itemId: trash.itemId }).from(trash).where(isIn(scope))).map(({ itemId }) => itemId);
}

/** Ends the time of everything in the trash, so that no Undo can come between choosing an item and deleting it. */
export async function expireTrash(db: Queryable, scope: Scope): Promise<void> {
  // The column rounds to a millisecond, which could lie ahead.
  await db
    .update(trash)
    .set({ expiresAt: sql`now() - interval '1 second'` })
    .where(and(hasNotExpired, isIn(scope)));
}

/** Puts an item into the trash with its time ended, if its files are too large to delete in one statement. */
export async function expireIfLarge(db: Queryable, itemId: string): Promise<boolean> {
  const expired = await rowsOf(
    db,
    sql`
    insert into ${trash} (item_id, expires_at)
    select id, now() - interval '1 second' from ${items} where id = ${itemId}
      and (select sum(size) from ${files} where item_id = ${itemId}) > ${CHUNKS_A_DELETE * CHUNK_BYTES}
    for key share
    on conflict (item_id) do update set expires_at = excluded.expires_at returning item_id`,
  );
  return expired.length > 0;
}

/** For items that have expired, and so cannot come back. */
export function emptyFilesOf(db: Queryable, itemIds: string[]): Promise<void> {
  return emptyFiles(db, inArray(files.itemId, itemIds));
}

export async function findExpired(
  db: Queryable,
  limit: number,
  { itemId, ...scope }: Scope & { itemId?: string },
): Promise<string[]> {
  const expired = await db
    .select({ itemId: trash.itemId })
    .from(trash)
    .where(
      and(lte(trash.expiresAt, sql`now()`), itemId === undefined ? undefined : eq(trash.itemId, itemId), isIn(scope)),
    )
    .limit(limit);
  return expired.map((row) => row.itemId);
}
