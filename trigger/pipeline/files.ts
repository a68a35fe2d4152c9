// The files that steps read and write.
import { roleOfFound } from "../../db/content/drafts.js";
import { attachFile, readFile, type StagedFile, stageFile } from "../../db/content/files.js";
import type { FileRole } from "../../db/content/schema/files.js";
import type { Download } from "../content/fetch/download.js";
import type { Cover } from "../content/files/cover.js";
import { detectFile } from "../content/files/file-type.js";
import { type RunningStep, StepError, type Transaction } from "../index.js";

type Step = RunningStep<unknown>;
type LoadedFile = { name: string | null; bytes: Buffer };
type StagedOriginal = StagedFile & { name: string | null; mediaType: string };

export async function loadFile(step: Step, fileId: string): Promise<LoadedFile> {
  const file = await step.query((db) => readFile(db, fileId));
  if (!file) throw new StepError("unknown", "The stored file is gone.", { permanent: true });
  return file;
}

/** The children of a scan come one after another, and a stored file never changes. */
let lastLoaded: { fileId: string; file: LoadedFile; forget: NodeJS.Timeout } | undefined;

/** Like `loadFile`, but a warm worker keeps the file for a minute after its last use. */
export async function loadSharedFile(step: Step, fileId: string): Promise<LoadedFile> {
  clearTimeout(lastLoaded?.forget);
  const file = lastLoaded?.fileId === fileId ? lastLoaded.file : await loadFile(step, fileId);
  const forget = setTimeout(() => {
    lastLoaded = undefined;
  }, 60_000).unref();
  lastLoaded = { fileId, file, forget };
  return file;
}

/** Writes a download ahead of the transaction that attaches it, which 100 MB would hold up. */
export async function stageOriginal(step: Step, { bytes, fileName }: Download): Promise<StagedOriginal> {
  const { mediaType } = await detectFile(bytes);
  return { ...(await step.query((db) => stageFile(db, [bytes], step.itemId))), name: fileName, mediaType };
}

export async function attachOriginal(tx: Transaction, { itemId }: Step, original: StagedOriginal): Promise<void> {
  await attachFile(tx, original, itemId, await roleOfFound(tx, itemId, "original"));
}

export async function saveCover(
  tx: Transaction,
  { itemId }: Step,
  { bytes, mediaType }: Cover,
  role?: FileRole,
): Promise<void> {
  const file = { ...(await stageFile(tx, [bytes], itemId)), mediaType };
  await attachFile(tx, file, itemId, role ?? (await roleOfFound(tx, itemId, "cover")));
}
