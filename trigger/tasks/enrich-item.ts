import { schemaTask } from "@trigger.dev/sdk";
import { preparePublishing, readDraft } from "../../db/content/drafts.js";
import { deleteExcerpts } from "../../db/content/excerpts.js";
import { deletePages, joinPages } from "../../db/content/pages.js";
import { deleteUnusedPictures } from "../../db/content/pictures.js";
import { isEmbedded } from "../extract/embedded-pictures.js";
import { ocrLanguageWarning } from "../extract/files/ocr-languages.js";
import { enrich } from "../extract/text/enrich.js";
import { chooseTags } from "../extract/text/tags.js";
import { joinWarnings } from "../extract/warnings.js";
import { itemFailureHooks, type Outcome, type RunningStep, StepError } from "../index.js";
import { coverSteps, wasCoverDropped } from "./shared/cover-step.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { enrichItem, fetching, storePictures } from "./steps.js";

const FILTERED = "The model's content filter refused this text, so Intake chose the tags and the summary itself.";
const NO_TEXT = "No text could be read on this PDF's pages. Their pictures are damaged, or show no print.";

/** The last step of every item: adds language, tags and a summary to the draft, and publishes it. */
export const enrichItemTask = schemaTask({
  ...enrichItem.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = enrichItem.current();
    const { pagesOf, scanned, coverUrl, offline } = step.input;
    const draft = await step.query((db) => readDraft(db, step.itemId));
    if (!draft) throw new StepError("unknown", "What the earlier steps found is gone.", { permanent: true });

    const { facts, labels } = draft;
    const { text, layout } = pagesOf ? await step.query((db) => joinPages(db, pagesOf)) : draft;
    const ofScan = scanned && (await scanWarning(text, layout?.pageStarts ?? [], scanned));
    if (ofScan) await step.warn("content_missing", ofScan);
    const warning = joinWarnings(facts.warning, ofScan);
    // The user's own title says more than the source's.
    const title = labels.ownTitle ?? facts.title ?? null;
    const { candidates, ...enrichment } = await enrich(
      { title, text, declaredLanguage: facts.language },
      { signal, once: (ask) => step.once("model", ask), onFiltered: () => step.warn("model_filtered", FILTERED) },
    );
    const publish = preparePublishing(
      step.itemId,
      { ...draft, facts: { ...facts, ...enrichment, warning }, text, layout },
      { asked: candidates.flatMap(({ spellings }) => spellings), choose: (known) => chooseTags(candidates, known) },
    );

    await step.finish({
      background: offline ? [] : pictureSteps(step, coverUrl, layout?.pictures ?? []),
      write: async (tx) => {
        await publish(tx);
        if (pagesOf) await Promise.all([deletePages(tx, pagesOf), deleteExcerpts(tx, step.itemId)]);
        if (draft.hasFiles) await deleteUnusedPictures(tx, step.itemId);
      },
    });
  },
});

/** What OCR made of a PDF can be judged only here, once every child has read its pages. */
async function scanWarning(text: string, pageStarts: number[], scanned: number[]): Promise<string | null> {
  if (!text) return NO_TEXT;
  return ocrLanguageWarning(scanned.map((number) => text.slice(pageStarts[number - 1], pageStarts[number])).join(""));
}

/** The steps that fetch the article's pictures, and its cover unless that has been started with the first reading. */
function pictureSteps(step: RunningStep<unknown>, coverUrl: string | undefined, urls: string[]): Outcome["background"] {
  const toFetch = urls.find((url) => !isEmbedded(url));
  const pictures = urls.length > 0 ? [storePictures.with({}, toFetch ? fetching(toFetch) : {})] : [];
  if (!coverUrl || !(step.background || step.requeuedFrom)) return pictures;
  return async (tx) => {
    const isCoverDue = step.background || (await wasCoverDropped(tx, step.itemId));
    return isCoverDue ? [...pictures, ...(await coverSteps(tx, step.itemId, coverUrl))] : pictures;
  };
}
