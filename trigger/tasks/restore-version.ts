import { schemaTask } from "@trigger.dev/sdk";
import { findUnmadeCover } from "../../db/content/pictures.js";
import { prepareRestoring } from "../../db/content/versions.js";
import { itemFailureHooks, StepError } from "../index.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { coverSteps, findMissingPictures, pictureSteps } from "./shared/picture-steps.js";
import { restoreVersion } from "./steps.js";

/** Makes an earlier version the current one, which is kept in its turn. As a root step, it cannot meet a re-run. */
export const restoreVersionTask = schemaTask({
  ...restoreVersion.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async () => {
    const step = restoreVersion.current();
    const restore = await step.query((db) => prepareRestoring(db, step.itemId, step.input.version));
    if (!restore) throw new StepError("unknown", "That version is no longer kept.", { permanent: true });
    await step.finish({
      write: restore,
      // Another version may have taken its place before its pictures and its cover were stored.
      background: async (tx) => {
        const pictures = pictureSteps((await findMissingPictures(tx, step.itemId))?.urls ?? []);
        const cover = await findUnmadeCover(tx, step.itemId);
        return cover ? [...pictures, ...(await coverSteps(tx, step.itemId, cover))] : pictures;
      },
    });
  },
});
