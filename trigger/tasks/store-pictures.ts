import { schemaTask } from "@trigger.dev/sdk";
import { attachFile, findFile, readBytes } from "../../db/content/files.js";
import { findMissingPictures } from "../../db/content/pictures.js";
import { type EmbeddedPictures, isEmbedded } from "../extract/embedded-pictures.js";
import { readOriginals } from "../extract/pages/read-originals.js";
import { fetchPicture, shrinkPicture } from "../extract/picture.js";
import { isPermanentFailure, itemFailureHooks, type RunningStep, StepError } from "../index.js";
import { newFile } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { unpackPages } from "./shared/stored-pages.js";
import { storePictures } from "./steps.js";

/** Stores an article's pictures for the reader, one at a time. It is a background step, so it fails no item. */
export const storePicturesTask = schemaTask({
  ...storePictures.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = storePictures.current();
    const missing = await step.query((db) => findMissingPictures(db, step.itemId));
    const embedded = missing.some(isEmbedded) ? await loadEmbedded(step) : undefined;
    // One host that is down keeps no picture of another from being stored, and is not asked again in this attempt.
    const hostsDown = new Map<string, StepError>();

    for (const url of missing) {
      const { host } = new URL(url);
      if (hostsDown.has(host)) continue;
      try {
        const bytes = isEmbedded(url)
          ? Buffer.from(embedded?.get(url) ?? "", "base64")
          : await fetchPicture(url, { signal });
        const file = await newFile(step, { ...(await shrinkPicture(bytes)), name: url });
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

async function loadEmbedded(step: RunningStep<unknown>): Promise<EmbeddedPictures | undefined> {
  const file = await step.query((db) => findFile(db, step.itemId, ["original"]));
  if (!file) return undefined;
  const bytes = await step.query((db) => readBytes(db, file));
  if (!file.pageList) {
    const { readDocument } = await import("../extract/files/document.js");
    return (await readDocument(bytes, file.name)).page.embedded;
  }
  return readOriginals(await unpackPages(bytes, file.pageList), { keepAnyway: true }).embedded;
}
