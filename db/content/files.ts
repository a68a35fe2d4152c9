import { randomUUID } from "node:crypto";
import { and, eq, gt, inArray, isNull, lt, not, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Queryable, runPrepared } from "../connection/connect.js";
import { cleanJson } from "../text.js";
import { type FileRole, fileChunks, filePages, files } from "./schema/files.js";

/** No statement carries more, so that a large file never keeps the embedded database, which is one session, from others. */
export const CHUNK_BYTES = 1024 * 1024;

export type StagedFile = { id: string; size: number };
export type StoredFile = typeof files.$inferSelect;

/** A file that is ready to be attached. It has been staged, or else it fits one chunk and carries its `bytes`. */
export type NewFile = StagedFile &
  Partial<Pick<StoredFile, "name" | "mediaType" | "digest" | "isUpload" | "pageList">> & { bytes?: Buffer };

type Source = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

async function* inChunks(source: Source): AsyncGenerator<Buffer, undefined> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (const piece of source) {
    for (let at = 0; at < piece.length; ) {
      const part = piece.subarray(at, at + CHUNK_BYTES - size);
      held.push(part);
      size += part.length;
      at += part.length;
      if (size < CHUNK_BYTES) continue;
      yield Buffer.concat(held);
      held = [];
      size = 0;
    }
  }
  if (size > 0) yield Buffer.concat(held);
}

/** Writes a file that nothing uses yet. Given its item, it goes when the item does. */
export async function stageFile(db: Queryable, source: Source, itemId?: string): Promise<StagedFile> {
  const id = randomUUID();
  await db.insert(files).values({ id, itemId });
  let [number, size] = [0, 0];
  try {
    for await (const bytes of inChunks(source)) {
      await db.insert(fileChunks).values({ fileId: id, number: number++, bytes });
      size += bytes.length;
    }
  } catch (error) {
    // If the database is what failed, `deleteAbandonedFiles` does this later.
    await discardStagedFile(db, id).catch(() => {});
    throw error;
  }
  return { id, size };
}

/** Stages the bytes only if one statement could not carry them, which saves a small file its round trips. */
export async function prepareFile(db: Queryable, source: Source, itemId?: string): Promise<NewFile> {
  const chunks = inChunks(source);
  const { value: bytes = Buffer.alloc(0) } = await chunks.next();
  if (bytes.length < CHUNK_BYTES) return { id: randomUUID(), size: bytes.length, bytes };
  async function* all() {
    yield bytes;
    yield* chunks;
  }
  return stageFile(db, all(), itemId);
}

/** Where a file belongs. `reading` is an id, or a query that gives one. */
export type Place = { itemId: string; role: FileRole; reading?: string | SQL };

/**
 * The parts of a WITH clause that put a file in its place, so that another write can share their statement. They delete
 * the file that was there, and do nothing if the query finds no reading. They are safe to repeat.
 */
export function attaching(file: NewFile, { itemId, role, reading }: Place): SQL {
  const { id, size, bytes, mediaType, name = null, digest = null, isUpload = false, pageList } = file;
  const pages = pageList ? JSON.stringify(cleanJson(pageList)) : null;
  // The insert counts the deleted rows so that it runs after the delete, as the unique index needs.
  const attached = sql`
    place as (select * from cast(${reading ?? null} as uuid) reading where reading is not null or ${!reading}),
    displaced as (
      delete from ${files} using place
      where item_id = ${itemId} and reading_id is not distinct from reading and role = ${role} and role <> 'picture'
        and id <> ${id}
      returning id),
    attached as (
      insert into ${files} (id, item_id, reading_id, role, name, media_type, size, digest, is_upload, page_list)
      select ${id}, ${itemId}, reading, ${role}, ${name}, ${mediaType}, ${size}, ${digest}, ${isUpload}, ${pages}::text::jsonb
      from place, (select count(*) from displaced) done
      on conflict (id) do update set (item_id, reading_id, role, name, media_type, size, digest, is_upload, page_list) = (
        excluded.item_id, excluded.reading_id, excluded.role, excluded.name, excluded.media_type, excluded.size,
        excluded.digest, excluded.is_upload, excluded.page_list))`;
  if (!bytes) return attached;
  return sql`${attached},
    written as (insert into ${fileChunks} (file_id, number, bytes) select ${id}, 0, ${bytes} from place on conflict do nothing)`;
}

export async function attachFile(tx: Queryable, file: NewFile, place: Place): Promise<void> {
  await runPrepared(tx, sql`with ${attaching(file, place)} select`);
}

/** Returns whether there were any. */
export async function deleteFiles(
  tx: Queryable,
  itemId: string,
  roles: ("cover_upload" | "own_cover")[],
): Promise<boolean> {
  const deleted = await tx
    .delete(files)
    .where(and(eq(files.itemId, itemId), inArray(files.role, roles)))
    .returning({ id: files.id });
  return deleted.length > 0;
}

/** Deleting a chunk takes about as long as writing it, so this many take a few hundredths of a second. */
export const CHUNKS_A_DELETE = 8;

/**
 * Deletes all but the first chunk of these files, a few in each statement, so that deleting the files is then quick.
 * It leaves them unreadable, so nothing may be able to bring them back.
 */
export async function emptyFiles(db: Queryable, which: SQL | undefined): Promise<void> {
  const { fileId, number } = fileChunks;
  const some = db
    .select({ fileId, number })
    .from(fileChunks)
    .innerJoin(files, eq(files.id, fileId))
    .where(and(which, gt(number, 0)))
    .limit(CHUNKS_A_DELETE)
    // A save may be attaching the file. The lock waits for that, and then checks `which` again.
    .for("share", { of: alias(files, "files") });
  for (let count = CHUNKS_A_DELETE; count === CHUNKS_A_DELETE; ) {
    count = (await db.delete(fileChunks).where(sql`(${fileId}, ${number}) in ${some}`).returning({ number })).length;
  }
}

/** Does nothing to a file that has been attached. */
export async function discardStagedFile(db: Queryable, id: string): Promise<void> {
  const isStaged = and(eq(files.id, id), isNull(files.role));
  await emptyFiles(db, isStaged);
  await db.delete(files).where(isStaged);
}

/** Deletes what killed processes left staged. The excerpts of a scan stay for as long as its pages wait for OCR. */
export async function deleteAbandonedFiles(db: Queryable): Promise<void> {
  const isOld = lt(files.createdAt, sql`now() - interval '1 day'`);
  const awaitsOcr = sql`exists (
    select from ${filePages} page join ${files} scan on scan.id = page.file_id
    where scan.item_id = ${files.itemId} and page.text is null)`;
  await db.delete(files).where(and(isNull(files.role), isOld, not(awaitsOcr)));
}

export async function findFileById(db: Queryable, id: string | SQL): Promise<StoredFile | undefined> {
  const [file] = await db.select().from(files).where(eq(files.id, id)).prepare("").execute();
  return file;
}

/** A file's bytes, a chunk at a time. It throws if the file is deleted meanwhile, so that no reader takes a part for the whole. */
export async function* readChunks(
  db: Queryable,
  { id, size }: Pick<StoredFile, "id" | "size">,
): AsyncGenerator<Buffer> {
  for (let number = 0; number * CHUNK_BYTES < (size ?? 0); number++) {
    const [chunk] = await db
      .select({ bytes: fileChunks.bytes })
      .from(fileChunks)
      .where(and(eq(fileChunks.fileId, id), eq(fileChunks.number, number)))
      .prepare("")
      .execute();
    if (!chunk) throw new Error("The file was deleted while it was being read.");
    yield chunk.bytes;
  }
}

export async function readBytes(db: Queryable, file: Pick<StoredFile, "id" | "size">): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(file.size ?? 0);
  let at = 0;
  for await (const chunk of readChunks(db, file)) at += chunk.copy(bytes, at);
  return bytes;
}
