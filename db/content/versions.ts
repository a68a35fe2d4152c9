// Each original that has been read is a version. The current one is the item's content, and the others are on the shelf:
// in `versions`, with their files. Only the holder of an item's root step moves them, so no two moves can meet.
import { and, desc, eq, isNull, max, sql } from "drizzle-orm";
import type { Queryable } from "../connection/connect.js";
import { items } from "../ledger/schema/items.js";
import type { Facts } from "./facts.js";
import { deleteFiles, findFile, isCurrent, type StoredFile } from "./files.js";
import { changeContent } from "./labels.js";
import { type Content, contents, versions } from "./schema/contents.js";
import { files } from "./schema/files.js";
import { indexText } from "./search-vector.js";

/** Of one item, the current one included. */
export const MAX_VERSIONS = 10;

const isVersion = (itemId: string, number: number) => and(eq(versions.itemId, itemId), eq(versions.number, number));

async function shelveCurrent(tx: Queryable, itemId: string): Promise<void> {
  await tx.execute(sql`
    with shelved as (
      insert into ${versions} (item_id, number, facts, text, layout)
      select item_id, version, facts, text, layout from ${contents} where item_id = ${itemId} and facts is not null
      returning number)
    update ${files} set version = (select number from shelved) where ${isCurrent(itemId, ["original", "cover"])}`);
}

/** Makes room for one more. The first version stays. Those with the new one's text go first, and then the oldest. */
async function pruneVersions(tx: Queryable, itemId: string, newText: string | null): Promise<void> {
  await tx.execute(sql`
    delete from ${versions} where item_id = ${itemId} and number in (
      select number from ${versions} where item_id = ${itemId} and number > 1
      order by coalesce(text = ${newText}, false), number desc offset ${MAX_VERSIONS - 2})`);
}

/** The columns that name the item's file. An item with no link is known by that file, unless another of its owner's has it. */
async function sourceColumns(tx: Queryable, itemId: string, original: StoredFile | undefined) {
  const digest = original?.digest ?? null;
  const isTaken = sql`exists (select from ${contents} twin
    where twin.source_key = ${digest} and twin.owner = contents.owner and twin.item_id <> ${itemId})`;
  const [row] = await tx
    .select({ key: sql<string | null>`case when ${isTaken} then null else ${digest}::text end` })
    .from(contents)
    .where(and(eq(contents.itemId, itemId), isNull(contents.url)));
  return {
    fileName: original?.isUpload && !original.pageList ? original.name : null,
    ...(row && { sourceKey: row.key }),
  };
}

/**
 * Makes the draft's files the item's own, ahead of its content, and returns the columns that follow from them.
 * An original that differs from the current one begins a new version.
 */
export async function promoteDraftFiles(
  tx: Queryable,
  itemId: string,
  { text }: Pick<Content, "text">,
): Promise<Partial<Content>> {
  const original = await findFile(tx, itemId, ["draft_original"]);
  const version = original && (await beginVersion(tx, original, itemId, text));
  for (const role of ["original", "cover"] as const) {
    const file = role === "original" ? original : await findFile(tx, itemId, ["draft_cover"]);
    if (!file) continue;
    await deleteFiles(tx, itemId, [role]);
    await tx.update(files).set({ role }).where(eq(files.id, file.id));
  }
  return original ? { version, ...(await sourceColumns(tx, itemId, original)) } : {};
}

/** Shelves the item's content and returns the next number, unless it has none or its original is this one. */
async function beginVersion(tx: Queryable, original: StoredFile, itemId: string, text: string | null) {
  const [current] = await tx
    .select({ number: contents.version, digest: files.digest })
    .from(contents)
    .leftJoin(files, isCurrent(itemId, ["original"]))
    .where(and(eq(contents.itemId, itemId), sql`${contents.facts} is not null`));
  if (!current || (current.digest && current.digest === original.digest)) return undefined;

  await shelveCurrent(tx, itemId);
  const [last] = await tx
    .select({ number: max(versions.number) })
    .from(versions)
    .where(eq(versions.itemId, itemId));
  await pruneVersions(tx, itemId, text);
  return (last?.number ?? 0) + 1;
}

/** Reads and indexes a version now, and returns the write that swaps it with the current one. */
export async function prepareRestoring(db: Queryable, itemId: string, number: number) {
  const [version] = await db.select().from(versions).where(isVersion(itemId, number));
  if (!version) return undefined;
  const { facts, text, layout } = version;
  const content = { facts, text, layout, version: number, ...indexText(text, facts.language) };

  return async (tx: Queryable): Promise<void> => {
    await shelveCurrent(tx, itemId);
    await tx
      .update(files)
      .set({ version: null })
      .where(and(eq(files.itemId, itemId), eq(files.version, number)));
    await tx.delete(versions).where(isVersion(itemId, number));
    const source = await sourceColumns(tx, itemId, await findFile(tx, itemId, ["original"]));
    await changeContent(tx, itemId, () => ({ ...content, ...source }));
  };
}

const OPENING_LENGTH = 200;

/** The current version, and then the others, the latest first. An item that has never been read has none. */
export function listVersions(db: Queryable, itemId: string) {
  const all = sql`(
    select version as number, true as is_current, facts, text from ${contents} where item_id = ${itemId} and facts is not null
    union all select number, false, facts, text from ${versions} where item_id = ${itemId}) listed`;
  const isItsOriginal = sql`${files.itemId} = ${itemId} and ${files.role} = 'original'
    and ${files.version} is not distinct from case when not listed.is_current then listed.number end`;
  return db
    .select({
      id: sql<number>`listed.number`,
      isCurrent: sql<boolean>`listed.is_current`,
      savedAt: sql`coalesce(${files.createdAt}, ${items.createdAt})`.mapWith(items.createdAt),
      facts: sql<Facts>`listed.facts`,
      opening: sql<string | null>`left(listed.text, ${OPENING_LENGTH})`,
      characters: sql<number>`coalesce(length(listed.text), 0)`,
      hasOriginal: sql<boolean>`${files.id} is not null`,
      uploadName: sql<string | null>`case when ${files.isUpload} then coalesce(${files.name}, '') end`,
    })
    .from(all)
    .innerJoin(items, eq(items.id, itemId))
    .leftJoin(files, isItsOriginal)
    .orderBy(desc(sql`listed.is_current`), desc(sql`listed.number`));
}
