import { schemaTask } from "@trigger.dev/sdk";
import { addFetched, saveDraft } from "../../db/content/readings.js";
import { downloadFile } from "../extract/fetch/download.js";
import { makeCover } from "../extract/files/cover.js";
import { detectFile } from "../extract/files/file-type.js";
import { openImage, readImage } from "../extract/files/image.js";
import { readTextInImage, unreadPagesWarning } from "../extract/files/ocr.js";
import { ocrLanguageWarning } from "../extract/files/ocr-languages.js";
import { joinWarnings } from "../extract/warnings.js";
import { itemFailureHooks, type RunningStep } from "../index.js";
import { type LoadedFile, loadFile, saveDraftCover, stageOriginal } from "./shared/files.js";
import { MEDIUM_MACHINE } from "./shared/machines.js";
import { analyzeImage, enriching, FOR_HUGE_IMAGES, readFile } from "./steps.js";

/** Reads an image's size, cover and text. Of a product's or a book's picture, only the cover is wanted. */
export const analyzeImageTask = schemaTask({
  ...analyzeImage.task,
  ...itemFailureHooks,
  ...MEDIUM_MACHINE,
  retry: { ...analyzeImage.task.retry, outOfMemory: FOR_HUGE_IMAGES },
  run: async (_payload, { signal }) => {
    const step = analyzeImage.current();
    const { input } = step;
    if ("fileId" in input) {
      const file = await loadFile(step, input.fileId);
      if ((await detectFile(file.bytes)).kind) return analyze(step, file, signal);
      await step.finish({ next: readFile.with({ fileId: file.id }) });
      return;
    }

    const download = await downloadFile(input.url, { signal });
    if (input.illustrates) {
      const { cover } = await readImage(download.bytes);
      await step.finish({ next: enriching({}), write: (tx) => saveDraftCover(tx, step, cover) });
      return;
    }
    // Kept first, so that the user has the original even if it cannot be read.
    const original = await stageOriginal(step, download);
    await step.write((tx) => addFetched(tx, step.itemId, original));
    await analyze(step, { id: original.id, name: download.fileName, bytes: download.bytes }, signal);
  },
});

async function analyze(
  step: RunningStep<unknown>,
  { id, name, bytes }: Pick<LoadedFile, "id" | "name" | "bytes">,
  signal: AbortSignal,
): Promise<void> {
  const opened = await openImage(bytes);
  const { width, height, pageCount } = opened;
  const cover = await opened.decode(makeCover);
  const text = await readTextInImage(bytes, { signal, opened });
  const warning = joinWarnings(unreadPagesWarning(pageCount), await ocrLanguageWarning(text));
  if (warning) await step.warn("content_missing", warning);
  await step.finish({
    next: enriching({}, text),
    write: async (tx) => {
      await saveDraft(tx, step.itemId, { facts: { kind: "image", title: name, width, height, warning }, text }, id);
      await saveDraftCover(tx, step, cover);
    },
  });
}
