import { schemaTask } from "@trigger.dev/sdk";
import { saveExcerpt } from "../../db/content/excerpts.js";
import { savePages } from "../../db/content/pages.js";
import { saveDraft } from "../../db/content/readings.js";
import { readPdf } from "../extract/files/pdf.js";
import { cutExcerpts } from "../extract/files/pdf-excerpt.js";
import { lockedMessage } from "../extract/files/pdf-lock.js";
import { unreadablePdf } from "../extract/files/pdfium.js";
import { type Child, itemFailureHooks, type RunningStep } from "../index.js";
import { type LoadedFile, loadPdf, saveDraftCover } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { analyzeDocument, enriching, ocrPages, PAGES_PER_CHILD } from "./steps.js";

/** Reads a PDF's text, page count and cover. Pages that take OCR are left to `ocr-pages` children. */
export const analyzeDocumentTask = schemaTask({
  ...analyzeDocument.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = analyzeDocument.current();
    const { fileId, wrongPassword } = step.input;
    if (wrongPassword) throw unreadablePdf(lockedMessage(true));
    const file = await loadPdf(step, fileId);
    const { pageCount, title, author, cover, warning, ...pdf } = await readPdf(file.bytes);
    const pages = pdf.pages.map((text, index) => ({ number: index + 1, text }));

    const facts = { kind: "document", title: title ?? file.name, author, pageCount, warning } as const;
    if (warning) await step.warn("page_missing", warning);
    const scanned = pages.filter(({ text }) => text === null).map(({ number }) => number);
    if (scanned.length > 0) await step.addChildren(await ocrChildren(step, file, scanned, signal));
    await step.finish({
      next: enriching({ pagesOf: fileId, ...(scanned.length > 0 && { scanned }) }),
      write: async (tx) => {
        await saveDraft(tx, step.itemId, { facts, text: "" }, fileId);
        await savePages(tx, fileId, pages);
        if (cover) await saveDraftCover(tx, step, cover);
      },
    });
  },
});

/** Stores each child's pages apart, because a deployed child has a process of its own and would load the whole PDF. */
async function ocrChildren(
  step: RunningStep<unknown>,
  file: LoadedFile,
  scanned: number[],
  signal: AbortSignal,
): Promise<Child[]> {
  const groups = Array.from({ length: Math.ceil(scanned.length / PAGES_PER_CHILD) }, (_, index) =>
    scanned.slice(index * PAGES_PER_CHILD, (index + 1) * PAGES_PER_CHILD),
  );
  if (groups.length > 1) {
    for await (const { pages, excerpt } of cutExcerpts(file.bytes, groups)) {
      signal.throwIfAborted();
      if (excerpt) await step.query((db) => saveExcerpt(db, { itemId: step.itemId, fileId: file.id, pages }, excerpt));
    }
  }
  return groups.map((pages) => ({ key: `pages ${pages.join(", ")}`, step: ocrPages.with({ fileId: file.id, pages }) }));
}
