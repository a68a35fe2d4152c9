import { schemaTask } from "@trigger.dev/sdk";
import { deleteExcerpt, readExcerpt } from "../../db/content/excerpts.js";
import { savePages } from "../../db/content/pages.js";
import { readTextInPages } from "../extract/files/ocr.js";
import { itemFailureHooks } from "../index.js";
import { loadPdf } from "./shared/files.js";
import { MEDIUM_MACHINE } from "./shared/machines.js";
import { ocrPages } from "./steps.js";

/** Reads a few scanned pages of a PDF, as a child of `analyze-document`. */
export const ocrPagesTask = schemaTask({
  ...ocrPages.task,
  ...itemFailureHooks,
  ...MEDIUM_MACHINE,
  run: async (_payload, { signal }) => {
    const step = ocrPages.current();
    const { fileId, pages } = step.input;
    const excerpt = { itemId: step.itemId, fileId, pages };
    const cut = await step.query((db) => readExcerpt(db, excerpt));
    const bytes = cut ?? (await loadPdf(step, fileId)).bytes;
    const read = await readTextInPages(bytes, cut ? pages.map((_, index) => index + 1) : pages, { signal });
    await step.finish({
      write: async (tx) => {
        await savePages(
          tx,
          fileId,
          pages.map((number, index) => ({ number, text: read[index]?.text ?? "" })),
        );
        await deleteExcerpt(tx, excerpt);
      },
    });
  },
});
