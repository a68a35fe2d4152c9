import { schemaTask } from "@trigger.dev/sdk";
import { attachFile, findFileById, readBytes } from "../../db/content/files.js";
import { originalOf, readingIfKept } from "../../db/content/readings.js";
import { type EmbeddedPictures, isEmbedded } from "../extract/embedded-pictures.js";
import { readOriginals } from "../extract/pages/read-originals.js";
import { fetchPicture, shrinkPicture } from "../extract/picture.js";
import { isPermanentFailure, itemFailureHooks, type RunningStep, StepError } from "../index.js";
import { newFile } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { findMissingPictures } from "./shared/picture-steps.js";
import { unpackPages } from "./shared/stored-pages.js";
import { storePictures } from "./steps.js";

/** Stores an article's pictures for the reader, one at a time. It is a background step, so it fails no item. */
export const storePicturesTask = schemaTask({
  ...storePictures.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = storePictures.current();
    const found = await step.query((db) => findMissingPictures(db, step.itemId));
    if (!found) return;
    // They go to this reading, even if another becomes the current one meanwhile.
    const place = { itemId: step.itemId, role: "picture", reading: readingIfKept(found.readingId) } as const;
    const missing = step.input.offline ? found.urls.filter(isEmbedded) : found.urls;
    const embedded = missing.some(isEmbedded) ? await loadEmbedded(step, found.readingId) : undefined;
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
        if (!(await step.write((tx) => attachFile(tx, file, place)))) return;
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

async function loadEmbedded(step: RunningStep<unknown>, readingId: string): Promise<EmbeddedPictures | undefined> {
  const file = await step.query((db) => findFileById(db, originalOf(readingId)));
  if (!file) return undefined;
  const bytes = await step.query((db) => readBytes(db, file));
  if (!file.pageList) {
    const { readDocument } = await import("../extract/files/document.js");
    return (await readDocument(bytes, file.name)).page.embedded;
  }
  return readOriginals(await unpackPages(bytes, file.pageList), { keepAnyway: true }).embedded;
}
