import { schemaTask } from "@trigger.dev/sdk";
import { attachFile } from "../db/content/files.js";
import { findMissingPictures } from "../db/content/pictures.js";
import { fetchPicture } from "./content/picture.js";
import { isPermanentFailure, itemFailureHooks, StepError } from "./index.js";
import { newFile } from "./pipeline/files.js";
import { SMALL_MACHINE } from "./pipeline/machines.js";
import { storePictures } from "./steps.js";

/** Stores an article's pictures for the reader, one at a time. It is a background step, so it fails no item. */
export const storePicturesTask = schemaTask({
  ...storePictures.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = storePictures.current();
    // One host that is down keeps no picture of another from being stored, and is not asked again in this attempt.
    const hostsDown = new Map<string, StepError>();

    for (const url of await step.query((db) => findMissingPictures(db, step.itemId))) {
      const { host } = new URL(url);
      if (hostsDown.has(host)) continue;
      try {
        const file = await newFile(step, { ...(await fetchPicture(url, { signal })), name: url });
        if (!(await step.write((tx) => attachFile(tx, file, step.itemId, "picture")))) return;
      } catch (error) {
        if (!(error instanceof StepError)) throw error;
        // A picture that is gone, too large or not public is left out, and the reader says how many are.
        if (!isPermanentFailure(error)) hostsDown.set(host, error);
      }
    }
    const [failure] = hostsDown.values();
    if (failure) throw failure;
  },
});
