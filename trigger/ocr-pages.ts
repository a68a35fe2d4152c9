import { schemaTask } from "@trigger.dev/sdk";
import { savePages } from "../db/content/pages.js";
import { readTextInPages } from "./content/files/ocr.js";
import { itemFailureHooks } from "./index.js";
import { loadSharedFile } from "./pipeline/files.js";
import { ocrPages } from "./steps.js";

/** Reads a few scanned pages of a PDF, as a child of `analyze-document`. */
export const ocrPagesTask = schemaTask({
  ...ocrPages.task,
  ...itemFailureHooks,
  machine: "medium-1x",
  concurrency: { total: 8 },
  run: async (_payload, { signal }) => {
    const step = ocrPages.current();
    const { fileId, pages } = step.input;
    const { bytes } = await loadSharedFile(step, fileId);
    const read = await readTextInPages(bytes, pages, { signal });
    await step.finish({ write: (tx) => savePages(tx, fileId, read) });
  },
});
