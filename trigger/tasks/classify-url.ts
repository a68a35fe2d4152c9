import { schemaTask } from "@trigger.dev/sdk";
import { discardDraft } from "../../db/content/drafts.js";
import { readLink } from "../extract/pages/read-link.js";
import { RefusedPage } from "../extract/pages/refusal.js";
import { itemFailureHooks } from "../index.js";
import { newFile } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { asPageKind, pageOutcome, setAside } from "./shared/page-outcome.js";
import { packPages } from "./shared/stored-pages.js";
import { analyzeImage, classifyUrl, fetching, importPdf } from "./steps.js";

/** Finds out what a link leads to. A page is read and stored here; an image or a document goes on to the task for it. */
export const classifyUrlTask = schemaTask({
  ...classifyUrl.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = classifyUrl.current();
    const as = asPageKind(step.input.forcedKind);
    const found = await readLink(step.input.url, { signal, as }).catch(async (error: unknown) => {
      if (error instanceof RefusedPage) await setAside(step, await newFile(step, await packPages([error.original])));
      throw error;
    });

    if (found.type === "page") {
      if (found.warning) await step.warn("page_missing", found.warning);
      const original = await newFile(step, await packPages(found.originals, found.warning));
      await step.finish(pageOutcome(step, { ...found, original }));
      return;
    }
    const next = (found.type === "document" ? importPdf : analyzeImage).with({ url: found.url }, fetching(found.url));
    await step.finish({ next, write: (tx) => discardDraft(tx, step.itemId) });
  },
});
