// What a user can do about a failure, beyond retrying it as it was. Each is false if the item is in the wrong status.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { discardDraft } from "../../../db/content/drafts.js";
import { saveExcerpt, unlockedCopyOf } from "../../../db/content/excerpts.js";
import { deleteFiles, readBytes } from "../../../db/content/files.js";
import { changeContent } from "../../../db/content/labels.js";
import { findSources, isSourceTaken } from "../../../db/content/sources.js";
import { asksForPassword } from "../../../trigger/extract/files/pdf-lock.js";
import {
  cancelItem,
  cancelReprocess,
  claimFailedRetry,
  database,
  getItem,
  reprocessItem,
  type Write,
} from "../../../trigger/index.js";
import { analyzeDocument } from "../../../trigger/tasks/steps.js";
import { linkKeyOf } from "../../contract/link-key.js";
import { Refusal } from "../refusal.js";
import { sourcesOf } from "./change.js";
import { firstStepOfLink } from "./first-step.js";

/** Fails an item that is being processed, or drops the re-run of a completed one. */
export async function cancel(itemId: string): Promise<boolean> {
  if (await cancelItem(itemId)) return true;
  return cancelReprocess(itemId, { write: (tx) => discardDraft(tx, itemId) });
}

/** Gives a failed item another link, and fetches that. Its own title, tags and note stay. */
export async function correctLink(itemId: string, url: string): Promise<boolean> {
  const { url: old, owner, forcedKind, hasBeenRead, original } = await sourcesOf(itemId);
  if (!old) throw new Refusal(409, "conflict", "This item is an uploaded file, so it has no link to correct.");
  const sourceKey = linkKeyOf(url);
  const write: Write = async (tx) => {
    await changeContent(tx, itemId, () => ({ url, sourceKey }));
    await discardDraft(tx, itemId);
    // What the old link gave would otherwise be read as the new one's content.
    if (!hasBeenRead) await deleteFiles(tx, itemId, original?.isUpload ? ["cover"] : ["cover", "original"]);
  };
  try {
    return await claimFailedRetry(itemId, { replacement: firstStepOfLink(url, forcedKind), write });
  } catch (error) {
    if (!isSourceTaken(error)) throw error;
    const other = (await findSources(database(), owner, [sourceKey])).get(sourceKey);
    const where = other ? `, as the item ${other.itemId}${other.isTrashed ? " in the trash" : ""}` : "";
    throw new Refusal(409, "already_saved", `That link is already saved${where}.`);
  }
}

/**
 * Reads a locked PDF again, from a copy that its password has unlocked. The server makes that copy, because a password
 * in a step's input would be in the database's log and in any backup taken meanwhile.
 */
export async function givePassword(itemId: string, password: string): Promise<boolean> {
  const { original, replacement } = await sourcesOf(itemId);
  const item = await getItem(itemId);
  const failed = item?.steps.find((step) => !step.replaced && asksForPassword(step.failureMessage));
  const file = [replacement, original].find((one) => one && (!failed?.input || Object(failed.input).fileId === one.id));
  if (!failed || !file) throw new Refusal(409, "conflict", "This item is not waiting for a PDF's password.");

  const unlocked = await unlockInThread(await readBytes(database(), file), password);
  if (unlocked) await saveExcerpt(database(), unlockedCopyOf(itemId, file.id), unlocked);
  const step = analyzeDocument.with({ fileId: file.id, wrongPassword: !unlocked });
  return failed.role === "reprocess"
    ? reprocessItem(itemId, { step })
    : claimFailedRetry(itemId, { replacement: step });
}

const UNLOCK_SECONDS = 50;

/** Undefined if the password is wrong. */
async function unlockInThread(bytes: Buffer, password: string): Promise<Buffer | undefined> {
  const thread = new Worker(new URL("unlock-thread.js", import.meta.url), { workerData: { bytes, password } });
  try {
    const [unlocked] = await once(thread, "message", { signal: AbortSignal.timeout(UNLOCK_SECONDS * 1000) });
    return unlocked && Buffer.from(unlocked);
  } catch {
    throw new Refusal(422, "file_unreadable", "This PDF could not be unlocked. Replace it with an unlocked copy.");
  } finally {
    await thread.terminate();
  }
}
