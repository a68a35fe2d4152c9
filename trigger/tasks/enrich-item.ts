import { schemaTask } from "@trigger.dev/sdk";
import { deleteExcerpts } from "../../db/content/excerpts.js";
import { findKnownTags } from "../../db/content/known-tags.js";
import { deletePages, joinPages } from "../../db/content/pages.js";
import { setVerdict } from "../../db/content/readings.js";
import { listOwnTags } from "../../db/content/tag-settings.js";
import { preparePublishing, readDraft } from "../../db/content/versions.js";
import { ocrLanguageWarning } from "../extract/files/ocr-languages.js";
import { enrich } from "../extract/text/enrich.js";
import { titleOfFile } from "../extract/text/file-title.js";
import { chooseTags } from "../extract/text/tags.js";
import { joinWarnings } from "../extract/warnings.js";
import { itemFailureHooks, type Outcome, StepError } from "../index.js";
import { lossOfText } from "./shared/lost-text.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { coverSteps, offlinePictureSteps, pictureSteps, wasCoverDropped } from "./shared/picture-steps.js";
import { enrichItem } from "./steps.js";

const FILTERED = "The model's content filter refused this text, so Intake chose the tags and the summary itself.";
const NO_TEXT = "No text could be read on this PDF's pages. Their pictures are damaged, or show no print.";

/** The last step of every item: adds language, tags and a summary to the draft, and publishes it. */
export const enrichItemTask = schemaTask({
  ...enrichItem.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = enrichItem.current();
    const { pagesOf, scanned } = step.input;
    const reading = await step.query((db) => readDraft(db, step.itemId));
    if (!reading) throw new StepError("unknown", "What the earlier steps found is gone.", { permanent: true });

    const { draft, labels, ownOnly } = reading;
    const { facts } = draft;
    const { text, layout } = pagesOf ? await step.query((db) => joinPages(db, pagesOf)) : draft;
    // A page was judged as it was fetched. A linked file's text is known only now.
    const loss = lossOfText(reading.textAtRisk, text);
    if (loss) {
      await step.write((tx) => setVerdict(tx, reading.id, "refused"));
      throw loss;
    }
    const ofScan = scanned && (await scanWarning(text, layout?.pageStarts ?? [], scanned));
    if (ofScan) await step.warn("content_missing", ofScan);
    const warning = joinWarnings(facts.warning, ofScan);
    const isFile = facts.kind === "document" || facts.kind === "image";
    const title = isFile ? titleOfFile([facts.title, reading.fileName], text) : (facts.title ?? null);
    const ownTags = ownOnly ? await step.query((db) => listOwnTags(db, labels.owner)) : undefined;
    const { candidates, ...enrichment } = await enrich(
      // The user's own title says more than the source's.
      { title: labels.ownTitle ?? title, text, declaredLanguage: facts.language },
      {
        signal,
        ownTags,
        once: (ask) => step.once("model", ask),
        onFiltered: () => step.warn("model_filtered", FILTERED),
      },
    );
    const asked = candidates.flatMap(({ spellings }) => spellings);
    const known = await step.query((db) => findKnownTags(db, asked, labels.owner, step.itemId));
    const tags = chooseTags(candidates, known, { ownOnly });
    const publish = preparePublishing(reading, {
      facts: { ...facts, ...enrichment, title, warning, tags },
      text,
      layout,
    });

    await step.finish({
      background: backgroundSteps(step, layout?.pictures ?? [], reading.originalId ?? undefined),
      write: async (tx) => {
        await publish(tx);
        if (pagesOf) await Promise.all([deletePages(tx, pagesOf), deleteExcerpts(tx, step.itemId)]);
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
function backgroundSteps(
  { itemId, input, background, requeuedFrom }: ReturnType<typeof enrichItem.current>,
  urls: string[],
  originalId: string | undefined,
): Outcome["background"] {
  const { coverUrl: url, offline } = input;
  if (offline) return (tx) => offlinePictureSteps(tx, itemId);
  const pictures = pictureSteps(urls);
  if (!url || !(background || requeuedFrom)) return pictures;
  return async (tx) => {
    const isCoverDue = background || (await wasCoverDropped(tx, itemId));
    return isCoverDue ? [...pictures, ...(await coverSteps(tx, itemId, { url, originalId }))] : pictures;
  };
}
