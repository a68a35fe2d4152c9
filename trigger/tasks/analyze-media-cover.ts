import { schemaTask } from "@trigger.dev/sdk";
import { deleteFiles, findFileById, readBytes } from "../../db/content/files.js";
import { readingOfFile, shownReading } from "../../db/content/readings.js";
import { downloadFile } from "../extract/fetch/download.js";
import { readImage } from "../extract/files/image.js";
import { itemFailureHooks, type RunningStep } from "../index.js";
import { saveCover } from "./shared/files.js";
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
    const { input, itemId } = step;
    if ("fileId" in input) return makeOwnCover(step, input.fileId);

    const { cover } = await readImage((await downloadFile(input.url, { signal })).bytes);
    const reading = input.originalId ? readingOfFile(input.originalId) : shownReading(itemId);
    await step.finish({ write: (tx) => saveCover(tx, cover, { itemId, role: "cover", reading }) });
  },
});

/** The user may remove their cover before it is made, which deletes the upload. There is then nothing to do. */
async function makeOwnCover(step: RunningStep<unknown>, fileId: string): Promise<void> {
  const { itemId } = step;
  const upload = await step.query((db) => findFileById(db, fileId));
  const image = upload && (await readImage(await step.query((db) => readBytes(db, upload))));
  await step.finish({
    write: async (tx) => {
      if (image && (await deleteFiles(tx, itemId, ["cover_upload"])))
        await saveCover(tx, image.cover, { itemId, role: "own_cover" });
    },
  });
}
