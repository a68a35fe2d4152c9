import { schemaTask } from "@trigger.dev/sdk";
import type { NewFile } from "../../db/content/files.js";
import { addFetched, readCurrentText } from "../../db/content/readings.js";
import { readLink } from "../extract/pages/read-link.js";
import { RefusedPage } from "../extract/pages/refusal.js";
import { itemFailureHooks, type RunningStep } from "../index.js";
import { newFile } from "./shared/files.js";
import { lossOfText } from "./shared/lost-text.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { asPageKind, pageOutcome } from "./shared/page-outcome.js";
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
      const original = await newFile(step, await packPages(found.originals, found.warning));
      const loss =
        step.background && lossOfText(await step.query((db) => readCurrentText(db, step.itemId)), found.page.text);
      if (loss) {
        await setAside(step, original);
        throw loss;
      }
      if (found.warning) await step.warn("page_missing", found.warning);
      await step.finish(pageOutcome(step, { ...found, original }));
      return;
    }
    const next = (found.type === "document" ? importPdf : analyzeImage).with({ url: found.url }, fetching(found.url));
    await step.finish({ next });
  },
});

/** Stores a page that is about to fail its step, so that "Keep it anyway" keeps what the user was told about. */
async function setAside(step: RunningStep<unknown>, page: NewFile): Promise<void> {
  await step.write((tx) => addFetched(tx, step.itemId, page, { verdict: "refused" }));
}
