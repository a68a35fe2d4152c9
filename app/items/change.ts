// A user's changes that start new steps. Each resolves to false if there is no such item.
import { discardDraft } from "../../db/content/drafts.js";
import type { Kind } from "../../db/content/facts.js";
import { attachFile, deleteFiles } from "../../db/content/files.js";
import { changeContent } from "../../db/content/labels.js";
import { findSources, isSourceTaken } from "../../db/content/sources.js";
import { restartItem, startBackgroundStep, type Transaction } from "../../trigger/index.js";
import { analyzeMediaCover, classifyUrl } from "../../trigger/steps.js";
import { firstStepOfFile, firstStepOfLink } from "./first-step.js";
import type { ItemView } from "./schemas.js";
import type { Upload } from "./upload.js";

/** A restart drops every open step, so nothing will pick these up. */
async function discardWorkInFlight(tx: Transaction, itemId: string): Promise<void> {
  await discardDraft(tx, itemId);
  await deleteFiles(tx, itemId, ["cover_upload"]);
}

/** Processes the item again as `kind`. The kind is part of its first step, so it outlasts Retry and reprocessing. */
export function reassign({ id, url, firstStep }: ItemView, kind: Kind): Promise<boolean> {
  return restartItem(id, {
    step: url && firstStep.task === classifyUrl.id ? firstStepOfLink(url, kind) : undefined,
    write: async (tx) => {
      await discardWorkInFlight(tx, id);
      await changeContent(tx, id, () => ({ forcedKind: kind }));
    },
  });
}

/** Starts the item over from a new file. The user's own labels and cover stay, and nothing else of the old file. */
export function replaceFile(itemId: string, upload: Upload): Promise<boolean> {
  const replace = () =>
    restartItem(itemId, {
      step: firstStepOfFile(upload),
      write: async (tx) => {
        await discardWorkInFlight(tx, itemId);
        await deleteFiles(tx, itemId, ["cover"]);
        await attachFile(tx, upload, itemId, "original");
        const [twin] = (await findSources(tx, [upload.sourceKey])).values();
        const fileKey = twin && twin.itemId !== itemId ? null : upload.sourceKey;
        await changeContent(tx, itemId, ({ url, sourceKey }) => ({
          sourceKey: url ? sourceKey : fileKey,
          fileName: upload.name,
          kind: upload.kind,
          forcedKind: null,
          facts: null,
          text: null,
          textTerms: "",
        }));
      },
    });
  // The second try sees the item that got the same file meanwhile.
  return replace().catch((error: unknown) => (isSourceTaken(error) ? replace() : Promise.reject(error)));
}

/** The old cover stays until the new one has been made. */
export function swapCover(itemId: string, upload: Upload): Promise<boolean> {
  return startBackgroundStep(itemId, analyzeMediaCover.with({ fileId: upload.id }), {
    write: (tx) => attachFile(tx, upload, itemId, "cover_upload"),
  });
}
