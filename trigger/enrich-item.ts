import { schemaTask } from "@trigger.dev/sdk";
import { preparePublishing, readDraft } from "../db/content/drafts.js";
import { deletePages, joinPages } from "../db/content/pages.js";
import { enrich } from "./content/text/enrich.js";
import { itemFailureHooks, StepError } from "./index.js";
import { coverSteps, wasCoverDropped } from "./pipeline/cover-step.js";
import { enrichItem } from "./steps.js";

/** The last step of every item: adds language, tags and a summary to the draft, and publishes it. */
export const enrichItemTask = schemaTask({
  ...enrichItem.task,
  ...itemFailureHooks,
  machine: "small-2x",
  concurrency: { total: 20 },
  run: async (_payload, { signal }) => {
    const step = enrichItem.current();
    const { pagesOf, coverUrl } = step.input;
    const draft = await step.query((db) => readDraft(db, step.itemId));
    if (!draft) throw new StepError("unknown", "What the earlier steps found is gone.", { permanent: true });

    const { facts } = draft;
    const text = pagesOf ? await step.query((db) => joinPages(db, pagesOf)) : draft.text;
    const title = draft.ownTitle ?? facts.title ?? null;
    const enrichment = await enrich({ title, text, declaredLanguage: facts.language }, { signal });
    const publish = preparePublishing(step.itemId, { facts: { ...facts, ...enrichment }, text });

    await step.finish({
      background: async (tx) => {
        const isDue = step.background || (step.requeuedFrom && (await wasCoverDropped(tx, step.itemId)));
        return isDue ? coverSteps(tx, step.itemId, coverUrl) : [];
      },
      write: async (tx) => {
        await publish(tx);
        if (pagesOf) await deletePages(tx, pagesOf);
      },
    });
  },
});
