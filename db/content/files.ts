import { randomUUID } from "node:crypto";
import { and, eq, inArray, isNull, lt, ne, sql } from "drizzle-orm";
import type { Queryable } from "../connect.js";
import { type FileRole, fileChunks, files } from "./schema/files.js";

/** No statement carries more, so that a large file never keeps the embedded database, which is one session, from others. */
export const CHUNK_BYTES = 1024 * 1024;

export type StagedFile = { id: string; size: number };
export type StoredFile = typeof files.$inferSelect;

async function* inChunks(source: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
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
export async function stageFile(
  db: Queryable,
  source: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  itemId?: string,
): Promise<StagedFile> {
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

/** Gives a staged file its place, and deletes the file that had it. It is safe to repeat. */
export async function attachFile(
  tx: Queryable,
  { id, size, name, mediaType }: StagedFile & { name?: string | null; mediaType: string },
  itemId: string,
  role: FileRole,
): Promise<void> {
  await tx.delete(files).where(and(eq(files.itemId, itemId), eq(files.role, role), ne(files.id, id)));
  await tx.update(files).set({ itemId, role, name, mediaType, size }).where(eq(files.id, id));
}

export async function deleteFiles(tx: Queryable, itemId: string, roles: FileRole[]): Promise<void> {
  await tx.delete(files).where(and(eq(files.itemId, itemId), inArray(files.role, roles)));
}

/** Does nothing to a file that has been attached. */
export async function discardStagedFile(db: Queryable, id: string): Promise<void> {
  await db.delete(files).where(and(eq(files.id, id), isNull(files.role)));
}

/** Deletes what killed processes left staged. */
export async function deleteAbandonedFiles(db: Queryable): Promise<void> {
  await db.delete(files).where(and(isNull(files.role), lt(files.createdAt, sql`now() - interval '1 day'`)));
}

/** The item's file in the first of these roles that it has. */
export async function findFile(db: Queryable, itemId: string, roles: FileRole[]): Promise<StoredFile | undefined> {
  const found = await db
    .select()
    .from(files)
    .where(and(eq(files.itemId, itemId), inArray(files.role, roles)));
  return roles.flatMap((role) => found.filter((file) => file.role === role))[0];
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
      .where(and(eq(fileChunks.fileId, id), eq(fileChunks.number, number)));
    if (!chunk) throw new Error("The file was deleted while it was being read.");
    yield chunk.bytes;
  }
}

export async function readFile(db: Queryable, id: string): Promise<{ name: string | null; bytes: Buffer } | undefined> {
  const [file] = await db.select().from(files).where(eq(files.id, id));
  if (!file) return undefined;
  const bytes = Buffer.allocUnsafe(file.size ?? 0);
  let at = 0;
  for await (const chunk of readChunks(db, file)) at += chunk.copy(bytes, at);
  return { name: file.name, bytes };
}
