import { schemaTask } from "@trigger.dev/sdk";
import { discardDraft, saveDraft } from "../db/content/drafts.js";
import type { Kind } from "../db/content/facts.js";
import { type Page, type PageKind, readLink } from "./content/pages/read-link.js";
import { itemFailureHooks, type Outcome, type RunningStep } from "./index.js";
import { coverSteps } from "./pipeline/cover-step.js";
import { whileOnline } from "./pipeline/online.js";
import { analyzeImage, classifyUrl, enrichItem, fetching, importPdf } from "./steps.js";

/** Finds out what a link leads to. A page is read here; an image or a PDF goes on to the task for it. */
export const classifyUrlTask = schemaTask({
  ...classifyUrl.task,
  ...itemFailureHooks,
  machine: "small-2x",
  concurrency: { total: 50 },
  run: async (_payload, { signal }) => {
    const step = classifyUrl.current();
    const as = asPageKind(step.input.forcedKind);
    const found = await whileOnline(step, step.input.url, signal, (url) => readLink(url, { signal, as }));
    if (!found) return;

    if (found.type !== "page") {
      const next = (found.type === "pdf" ? importPdf : analyzeImage).with({ url: found.url }, fetching(found.url));
      await step.finish({ next, write: (tx) => discardDraft(tx, step.itemId) });
      return;
    }
    const { text, html: _html, imageUrl: _, declaredLanguage, ...facts } = found.page;
    await step.finish({
      ...afterPage(step, found.page),
      write: async (tx) => {
        if (step.background) await discardDraft(tx, step.itemId);
        await saveDraft(tx, step.itemId, { text, facts: { ...facts, language: declaredLanguage } });
      },
    });
  },
});

/** A page cannot be read as a file. Forced to be one, it is read as usual and only labelled so. */
const asPageKind = (kind: Kind | undefined): PageKind | undefined =>
  kind === "image" || kind === "document" ? undefined : kind;

function afterPage({ itemId, background }: RunningStep<unknown>, { kind, imageUrl: url }: Page): Outcome {
  if (url && (kind === "product" || kind === "book")) {
    return { next: analyzeImage.with({ url, illustrates: true }, { ...fetching(url), fallback: enrichItem.with({}) }) };
  }
  const next = enrichItem.with({ coverUrl: url ?? undefined });
  return { next, background: background ? [] : (tx) => coverSteps(tx, itemId, url) };
}
