// A user's changes that start new steps. Each chooses its step under the item's lock.
import type { Kind } from "../../../db/content/facts.js";
import { attachFile, deleteFiles, type NewFile } from "../../../db/content/files.js";
import type { ItemState } from "../../../db/content/item-state.js";
import { changeContent } from "../../../db/content/labels.js";
import { addUpload, setVerdict } from "../../../db/content/readings.js";
import {
  cancelReprocess,
  claimFailedRetry,
  database,
  reprocessItem,
  type StepSpec,
  startBackgroundStep,
} from "../../../trigger/index.js";
import { analyzeMediaCover, restoreVersion } from "../../../trigger/tasks/steps.js";
import { Refusal } from "../refusal.js";
import { firstStepOf, firstStepOfFile, firstStepOfOriginal, reprocessingStepOf } from "./first-step.js";
import { beingReprocessed, conflict, startAt, stateOf, withAnyItem, withItem } from "./start-again.js";
import { asOriginalOf, type Upload } from "./upload.js";

/** False unless the item has failed. */
export function retry(itemId: string): Promise<boolean> {
  return withAnyItem(itemId, (tx, item) => claimFailedRetry(itemId, { step: item && firstStepOf(item), tx }));
}

/** Fetches the link again, or reads the user's file again. False unless the item is completed and at rest. */
export function reprocessOne(itemId: string): Promise<boolean> {
  return withAnyItem(itemId, async (tx, item) => {
    const step = item && reprocessingStepOf(item);
    if (!step) return reprocessItem(itemId, { tx });
    if (item.status !== "completed" || item.rerun) return false;
    await startAt(tx, item, step);
    return true;
  });
}

/** The step that reads the stored original. Once the item has been read, it needs nothing more from the site. */
function rereading(item: ItemState): StepSpec | undefined {
  return item.original && firstStepOfOriginal(item.original, item, item.version !== null);
}

/** Reads the stored original again, with today's rules and no network. */
export function readAgain(itemId: string): Promise<void> {
  return withItem(itemId, async (tx, item) => {
    const step = rereading(item);
    if (!step) throw conflict("This item has no stored original to read. Reprocess fetches its link.");
    await startAt(tx, item, step);
  });
}

function stepAfterReassigning(item: ItemState): StepSpec | undefined {
  const { version, original, unpublished, rerun } = item;
  // An item that was never read goes on with the last original that came.
  if (version === null) return original && original === unpublished[0] ? rereading(item) : firstStepOf(item);
  // A file reads the same whatever its label.
  return original?.pageList && !rerun ? rereading(item) : undefined;
}

/** Gives the item a kind for good. A stored page is read again as that kind, and an item that was never read starts over. */
export function reassign(itemId: string, forcedKind: Kind): Promise<void> {
  return withItem(itemId, async (tx, item) => {
    await changeContent(tx, itemId, () => ({ forcedKind }));
    const step = stepAfterReassigning({ ...item, forcedKind });
    if (step) await startAt(tx, item, step);
  });
}

/** Reads a new original, and drops any work on an older one. It takes that one's place only once it has been read. */
export function replaceOriginal(itemId: string, file: NewFile): Promise<void> {
  return withItem(itemId, async (tx, item) => {
    if (item.rerun) await cancelReprocess(itemId, { tx });
    await addUpload(tx, itemId, file);
    await startAt(tx, item, firstStepOfFile(file, { forcedKind: item.forcedKind }));
  });
}

export async function replaceFile(itemId: string, upload: Upload): Promise<void> {
  const { url } = await stateOf(database(), itemId);
  await asOriginalOf(url, upload, (file) => replaceOriginal(itemId, file));
}

/** Reads what was last refused as if it were the content. */
export function keepAnyway(itemId: string): Promise<void> {
  return withItem(itemId, async (tx, item) => {
    const refused = item.unpublished.find(({ verdict }) => verdict === "refused");
    if (!refused) throw conflict("This item has no refused page to keep.");
    await setVerdict(tx, refused.readingId, "kept");
    await startAt(tx, item, firstStepOfOriginal({ ...refused, verdict: "kept" }, item));
  });
}

export function restore(itemId: string, version: number): Promise<void> {
  return withItem(itemId, async (tx, item) => {
    if (!item.versions.includes(version)) throw new Refusal(404, "not_found", `The item has no version ${version}.`);
    // Also for the current version, which the re-run is about to replace.
    if (item.rerun) throw beingReprocessed();
    if (version !== item.version) await startAt(tx, item, restoreVersion.with({ version }));
  });
}

/** The old cover stays until the new one has been made. */
export async function swapCover(itemId: string, upload: Upload): Promise<void> {
  await startBackgroundStep(itemId, analyzeMediaCover.with({ fileId: upload.id }), {
    write: (tx) => attachFile(tx, upload, { itemId, role: "cover_upload" }),
  });
}

/** Goes back to the cover that Intake found, even if the user's own is still to be made. */
export async function removeOwnCover(itemId: string): Promise<void> {
  await withItem(itemId, (tx) => deleteFiles(tx, itemId, ["own_cover", "cover_upload"]));
}
