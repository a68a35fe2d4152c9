// A user's changes that start new steps.
import { discardDraft, roleOfUpload } from "../../../db/content/drafts.js";
import type { Kind } from "../../../db/content/facts.js";
import { attachFile, deleteFiles, type NewFile } from "../../../db/content/files.js";
import { changeContent } from "../../../db/content/labels.js";
import { readSources, type Sources } from "../../../db/content/sources.js";
import { listVersions } from "../../../db/content/versions.js";
import {
  cancelReprocess,
  claimFailedRetry,
  database,
  getItem,
  reprocessItem,
  restartItem,
  type StepSpec,
  startBackgroundStep,
  type Write,
} from "../../../trigger/index.js";
import { analyzeMediaCover, restoreVersion } from "../../../trigger/tasks/steps.js";
import { Refusal } from "../refusal.js";
import { firstStepOf, firstStepOfFile, reprocessingStepOf } from "./first-step.js";
import { asOriginalOf, type Upload } from "./upload.js";

const gone = () => new Refusal(404, "not_found", "The item has been deleted.");
const conflict = (message: string) => new Refusal(409, "conflict", message);

export async function sourcesOf(itemId: string): Promise<Sources> {
  const [sources] = await readSources(database(), [itemId]);
  if (!sources) throw gone();
  return sources;
}

/** The first steps of these items. An application's own items are left out, and start where the ledger remembers. */
export async function firstStepsOf(itemIds: string[], stepOf = firstStepOf): Promise<Map<string, StepSpec>> {
  const steps = new Map<string, StepSpec>();
  for (const sources of await readSources(database(), itemIds)) {
    const step = stepOf(sources);
    if (step) steps.set(sources.itemId, step);
  }
  return steps;
}

/** False unless the item has failed. */
export async function retry(itemId: string): Promise<boolean> {
  return claimFailedRetry(itemId, { step: (await firstStepsOf([itemId])).get(itemId) });
}

/** Fetches the link again, or reads the user's file again. False unless the item is completed and at rest. */
export async function reprocessOne(itemId: string): Promise<boolean> {
  return reprocessItem(itemId, { step: (await firstStepsOf([itemId], reprocessingStepOf)).get(itemId) });
}

/**
 * Runs `step` on a completed item in the background, where a failure changes nothing. Any other item starts over at it.
 * False if a re-run is open.
 */
async function startAt(itemId: string, step: StepSpec, write?: Write): Promise<boolean> {
  if (await reprocessItem(itemId, { step, write })) return true;
  const item = await getItem(itemId);
  if (!item) throw gone();
  // It may have completed only just now.
  if (item.status === "completed") return reprocessItem(itemId, { step, write });
  return restartItem(itemId, {
    step,
    write: async (tx) => {
      // A restart drops every open step, so nothing would pick this up.
      await deleteFiles(tx, itemId, ["cover_upload"]);
      await write?.(tx);
    },
  });
}

async function startOrRefuse(itemId: string, step: StepSpec, write?: Write): Promise<void> {
  if (!(await startAt(itemId, step, write)))
    throw conflict("This item is being reprocessed. Try again once that has ended.");
}

/** The step that reads the stored original. A page that the item already shows is not judged again. */
function rereading({ original, forcedKind, hasBeenRead }: Sources): StepSpec | undefined {
  return original && firstStepOfFile(original, { forcedKind, keepAnyway: hasBeenRead, offline: hasBeenRead });
}

/** Reads the stored original again, with today's rules and no network. */
export async function readAgain(itemId: string): Promise<void> {
  const step = rereading(await sourcesOf(itemId));
  if (!step) throw conflict("This item has no stored original to read. Reprocess fetches its link.");
  await startOrRefuse(itemId, step);
}

/** Gives the item a kind for good. A stored page is read again as that kind, and an item that was never read starts over. */
export async function reassign(itemId: string, forcedKind: Kind): Promise<void> {
  const sources = { ...(await sourcesOf(itemId)), forcedKind };
  const { hasBeenRead, original, replacement, refused } = sources;
  // A file reads the same whatever its label. An item that was never read goes on with the last original that came.
  const readsOriginal = hasBeenRead ? original?.pageList : original && !replacement && !refused;
  const step = readsOriginal ? rereading(sources) : hasBeenRead ? undefined : firstStepOf(sources);
  const relabel = () => ({ forcedKind });
  const hasStarted = step && (await startAt(itemId, step, (tx) => changeContent(tx, itemId, relabel)));
  if (!hasStarted) await changeContent(database(), itemId, relabel);
}

/** Reads a new original, and drops any work on an older one. It takes that one's place only once it has been read. */
export async function replaceOriginal(
  { itemId, forcedKind }: Pick<Sources, "itemId" | "forcedKind">,
  file: NewFile,
): Promise<void> {
  const step = firstStepOfFile(file, { forcedKind });
  const write: Write = async (tx) => {
    await discardDraft(tx, itemId);
    await attachFile(tx, file, itemId, roleOfUpload(itemId));
  };
  if (await startAt(itemId, step, write)) return;
  await cancelReprocess(itemId);
  await startOrRefuse(itemId, step, write);
}

export async function replaceFile(itemId: string, upload: Upload): Promise<void> {
  const sources = await sourcesOf(itemId);
  await asOriginalOf(sources.url, upload, (file) => replaceOriginal(sources, file));
}

/** Reads the page that was last refused as if it were the content. */
export async function keepAnyway(itemId: string): Promise<void> {
  const { refused, forcedKind } = await sourcesOf(itemId);
  const nothingRefused = () => conflict("This item has no refused page to keep.");
  if (!refused) throw nothingRefused();
  await startOrRefuse(itemId, firstStepOfFile(refused, { forcedKind, keepAnyway: true }), async (tx) => {
    // Of two requests at once, the second finds the page taken.
    const [current] = await readSources(tx, [itemId]);
    if (current?.refused?.id !== refused.id) throw nothingRefused();
    await attachFile(tx, { ...refused, size: refused.size ?? 0 }, itemId, roleOfUpload(itemId));
  });
}

export async function restore(itemId: string, number: number): Promise<void> {
  const version = (await listVersions(database(), itemId)).find(({ id }) => id === number);
  if (!version) throw new Refusal(404, "not_found", `The item has no version ${number}.`);
  if (!version.isCurrent) await startOrRefuse(itemId, restoreVersion.with({ version: number }));
}

/** The old cover stays until the new one has been made. */
export async function swapCover(itemId: string, upload: Upload): Promise<void> {
  await startBackgroundStep(itemId, analyzeMediaCover.with({ fileId: upload.id }), {
    write: (tx) => attachFile(tx, upload, itemId, "cover_upload"),
  });
}

/** Goes back to the cover that Intake found. */
export function removeOwnCover(itemId: string): Promise<void> {
  return deleteFiles(database(), itemId, ["own_cover"]);
}
