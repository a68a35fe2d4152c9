import { schemaTask } from "@trigger.dev/sdk";
import { deleteFiles, findFileById } from "../../db/content/files.js";
import { downloadFile } from "../extract/fetch/download.js";
import { readImage } from "../extract/files/image.js";
import { itemFailureHooks } from "../index.js";
import { loadFile, saveCover } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { analyzeMediaCover, FOR_HUGE_IMAGES } from "./steps.js";

/** Makes a cover of a page's picture, or of one that the user chose. It is a background step, so it fails no item. */
export const analyzeMediaCoverTask = schemaTask({
  ...analyzeMediaCover.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  retry: { ...analyzeMediaCover.task.retry, outOfMemory: FOR_HUGE_IMAGES },
  run: async (_payload, { signal }) => {
    const step = analyzeMediaCover.current();
    const { input } = step;
    const isOwn = "fileId" in input;
    const picture = await (isOwn ? loadFile(step, input.fileId) : downloadFile(input.url, { signal }));
    const { cover } = await readImage(picture.bytes);
    await step.finish({
      write: async (tx) => {
        if (!isOwn && input.originalId && (await findFileById(tx, input.originalId))?.version !== null) return;
        await saveCover(tx, step, cover, isOwn ? "own_cover" : "cover");
        if (isOwn) await deleteFiles(tx, step.itemId, ["cover_upload"]);
      },
    });
  },
});
