import { schemaTask } from "@trigger.dev/sdk";
import { saveDraft } from "../db/content/drafts.js";
import { savePages } from "../db/content/pages.js";
import { readPdf } from "./content/files/pdf.js";
import { type Child, itemFailureHooks } from "./index.js";
import { loadFile, saveCover } from "./pipeline/files.js";
import { analyzeDocument, enrichItem, ocrPages, PAGES_PER_CHILD } from "./steps.js";

/** Reads a PDF's text, page count and cover. Pages with no text layer are left to `ocr-pages` children. */
export const analyzeDocumentTask = schemaTask({
  ...analyzeDocument.task,
  ...itemFailureHooks,
  machine: "small-2x",
  concurrency: { total: 20 },
  run: async () => {
    const step = analyzeDocument.current();
    const { fileId } = step.input;
    const file = await loadFile(step, fileId);
    const { pageCount, title, author, cover, ...pdf } = await readPdf(file.bytes);
    const pages = pdf.pages.map((text, index) => ({ number: index + 1, text }));

    const facts = { kind: "document", title: title ?? file.name, author, pageCount } as const;
    const scanned = pages.filter(({ text }) => text === null).map(({ number }) => number);
    if (scanned.length > 0) await step.addChildren(ocrChildren(fileId, scanned));
    await step.finish({
      next: enrichItem.with({ pagesOf: fileId }),
      write: async (tx) => {
        await await saveDraft(tx, step.itemId, { facts, text: "" }, fileId);
        await savePages(tx, fileId, pages);
        if (cover) await saveCover(tx, step, cover);
      },
    });
  },
});

function ocrChildren(fileId: string, scanned: number[]): Child[] {
  return Array.from({ length: Math.ceil(scanned.length / PAGES_PER_CHILD) }, (_, index) => {
    const pages = scanned.slice(index * PAGES_PER_CHILD, (index + 1) * PAGES_PER_CHILD);
    return { key: `pages ${pages.join(", ")}`, step: ocrPages.with({ fileId, pages }) };
  });
}
