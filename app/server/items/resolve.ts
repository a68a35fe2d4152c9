// What a user can do about a failure, beyond retrying it as it was. Each is false if the item is in the wrong status.
import { saveExcerpt, unlockedCopyOf } from "../../../db/content/excerpts.js";
import { readBytes } from "../../../db/content/files.js";
import type { ItemState, Original } from "../../../db/content/item-state.js";
import { changeContent, type Labels } from "../../../db/content/labels.js";
import { discardUnpublished } from "../../../db/content/readings.js";
import { findSources, isSourceTaken } from "../../../db/content/sources.js";
import { ARCHIVED, isAmong } from "../../../db/content/tags.js";
import { hideUrlPasswords } from "../../../db/text.js";
import { asksForPassword } from "../../../trigger/extract/files/pdf-lock.js";
import { cancelItem, cancelReprocess, claimFailedRetry, database, dismissItem } from "../../../trigger/index.js";
import { analyzeDocument } from "../../../trigger/tasks/steps.js";
import { linkKeyOf } from "../../contract/link-key.js";
import { inThread } from "../in-thread.js";
import { Refusal } from "../refusal.js";
import { firstStepOfLink } from "./first-step.js";
import { conflict, resumeOwnCover, startAt, stateOf, withAnyItem, withItem } from "./start-again.js";

/** Fails an item that is being processed, or drops the re-run of a completed one with what that was reading. */
export function cancel(itemId: string): Promise<boolean> {
  return withAnyItem(itemId, async (tx, item) => {
    if (await cancelItem(itemId, { tx })) {
      if (item) await resumeOwnCover(tx, item);
      return true;
    }
    if (item?.rerun) {
      const { rerun, unpublished } = item;
      const waiting = unpublished.find(({ id, isUpload, hasDraft }) => isUpload && !hasDraft && id !== rerun.fileId);
      await discardUnpublished(tx, itemId, waiting?.readingId);
    }
    return cancelReprocess(itemId, { tx });
  });
}

/** Deletes a completed item's replacement that could not be read, and dismisses its failure. */
export function discardReplacement(itemId: string): Promise<boolean> {
  return withAnyItem(itemId, async (tx, item) => {
    if (item?.status !== "completed" || item.rerun || !item.unpublished.some(({ isUpload }) => isUpload)) return false;
    await discardUnpublished(tx, itemId);
    if (item.failure) await dismissItem(itemId, { tx });
    return true;
  });
}

/** Gives a failed item another link, and fetches that. Its own title, tags and note stay. */
export async function correctLink(itemId: string, url: string): Promise<boolean> {
  const sourceKey = linkKeyOf(url);
  try {
    return await withItem(itemId, async (tx, { url: old, status, forcedKind, original }) => {
      if (!old) throw conflict("This item is an uploaded file, so it has no link to correct.");
      if (status !== "failed") return false;
      await changeContent(tx, itemId, () => ({ url, sourceKey }));
      // What the old link gave would otherwise be read as the new one's content.
      await discardUnpublished(tx, itemId, original?.isUpload ? original.readingId : undefined);
      return claimFailedRetry(itemId, { replacement: firstStepOfLink(url, forcedKind), tx });
    });
  } catch (error) {
    if (!isSourceTaken(error)) throw error;
    const { owner } = await stateOf(database(), itemId);
    const other = (await findSources(database(), owner, [sourceKey])).get(sourceKey);
    throw new Refusal(409, "already_saved", `That link is already saved${other ? whereToFind(other) : ""}.`);
  }
}

function whereToFind({ ownTitle, facts, ownTags, isTrashed }: Labels & { isTrashed: boolean }): string {
  const title = ownTitle ?? facts?.title;
  const place = isTrashed ? "trash" : isAmong(ownTags)(ARCHIVED) && "archive";
  return `${title ? `, as “${hideUrlPasswords(title)}”` : ""}${place ? `, and is in the ${place}` : ""}`;
}

/** The PDF that the item's failure names, or else a replacement whose failure a later re-run has superseded. */
function lockedFileOf({ status, failure, original, unpublished }: ItemState): Original | undefined {
  if (failure && asksForPassword(failure.message)) {
    // With its input erased, the step names no file, and the last to come is the likeliest.
    return [...unpublished, original].find((file) => !failure.fileId || file?.id === failure.fileId);
  }
  if (status !== "completed") return undefined;
  return unpublished.find(
    ({ id, isUpload, mediaType }) => isUpload && mediaType === "application/pdf" && id !== failure?.fileId,
  );
}

/**
 * Reads a locked PDF again, from a copy that its password has unlocked. The server makes that copy, because a password
 * in a step's input would be in the database's log and in any backup taken meanwhile.
 */
export async function givePassword(itemId: string, password: string): Promise<boolean> {
  const notWaiting = () => conflict("This item is not waiting for a PDF's password.");
  const before = await stateOf(database(), itemId);
  const file = !before.rerun && lockedFileOf(before);
  if (!file) throw notWaiting();

  // Unlocking takes too long for a transaction, so the file is chosen a second time under the lock.
  const bytes = await readBytes(database(), file).catch(async (error: unknown) => {
    throw lockedFileOf(await stateOf(database(), itemId))?.id === file.id ? error : notWaiting();
  });
  const unlocked = await inThread("unlockPdf", bytes, password).catch(() => {
    throw new Refusal(422, "file_unreadable", "This PDF could not be unlocked. Replace it with an unlocked copy.");
  });
  if (unlocked) await saveExcerpt(database(), unlockedCopyOf(itemId, file.id), unlocked);
  const step = analyzeDocument.with({ fileId: file.id, wrongPassword: !unlocked });
  return withItem(itemId, async (tx, item) => {
    if (lockedFileOf(item)?.id !== file.id) throw notWaiting();
    if (item.status === "failed") return claimFailedRetry(itemId, { replacement: step, tx });
    await startAt(tx, item, step);
    return true;
  });
}
