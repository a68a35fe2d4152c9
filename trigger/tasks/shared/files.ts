// The files that steps read and write.
import { createHash } from "node:crypto";
import { readExcerpt, unlockedCopyOf } from "../../../db/content/excerpts.js";
import {
  attachFile,
  findFileById,
  type NewFile,
  type Place,
  prepareFile,
  readBytes,
  type StoredFile,
} from "../../../db/content/files.js";
import { readingThatTakesCover } from "../../../db/content/readings.js";
import type { Download } from "../../extract/fetch/download.js";
import type { Cover } from "../../extract/files/cover.js";
import { detectFile } from "../../extract/files/file-type.js";
import { type RunningStep, StepError, type Transaction } from "../../index.js";

type Step = RunningStep<unknown>;
export type LoadedFile = StoredFile & { bytes: Buffer };

export async function loadFile(step: Step, fileId: string, bytes?: Buffer): Promise<LoadedFile> {
  const file = await step.query((db) => findFileById(db, fileId));
  if (!file) throw new StepError("unknown", "The stored file is gone.", { permanent: true });
  return { ...file, bytes: bytes ?? (await step.query((db) => readBytes(db, file))) };
}

/** If the user has given the PDF's password, the bytes are those of its unlocked copy. */
export async function loadPdf(step: Step, fileId: string): Promise<LoadedFile> {
  return loadFile(step, fileId, await step.query((db) => readExcerpt(db, unlockedCopyOf(step.itemId, fileId))));
}

/** Writes a large file ahead of the transaction that attaches it, which 100 MB would hold up. */
export async function newFile(step: Step, { bytes, ...about }: Partial<NewFile> & { bytes: Buffer }): Promise<NewFile> {
  return { ...about, ...(await step.query((db) => prepareFile(db, [bytes], step.itemId))) };
}

export async function stageOriginal(step: Step, { bytes, fileName: name }: Download): Promise<NewFile> {
  const { mediaType } = await detectFile(bytes);
  const digest = `file:${createHash("sha256").update(bytes).digest("base64url")}`;
  return newFile(step, { bytes, name, mediaType, digest });
}

export async function saveCover(tx: Transaction, { bytes, mediaType }: Cover, place: Place): Promise<void> {
  await attachFile(tx, { ...(await prepareFile(tx, [bytes], place.itemId)), mediaType }, place);
}

/** Gives the cover to the reading that has the draft. A version that is read again keeps its own, in case the re-run fails. */
export function saveDraftCover(tx: Transaction, { itemId }: Step, cover: Cover): Promise<void> {
  return saveCover(tx, cover, { itemId, role: "cover", reading: readingThatTakesCover(itemId) });
}
