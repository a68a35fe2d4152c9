import { schemaTask } from "@trigger.dev/sdk";
import { readingOfFile, setVerdict } from "../../db/content/readings.js";
import { readOriginals } from "../extract/pages/read-originals.js";
import { RefusedPage } from "../extract/pages/refusal.js";
import { itemFailureHooks, StepError } from "../index.js";
import { loadFile } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { asPageKind, pageOutcome } from "./shared/page-outcome.js";
import { unpackPages } from "./shared/stored-pages.js";
import { readPage } from "./steps.js";

/** Reads a stored page: one that a browser handed over, one that is kept in spite of its refusal, or one read before. */
export const readPageTask = schemaTask({
  ...readPage.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async () => {
    const step = readPage.current();
    const { fileId, forcedKind, keepAnyway, offline } = step.input;
    const { bytes, ...file } = await loadFile(step, fileId);
    if (!file.pageList) throw new StepError("unsupported_content", "The stored file is no page.", { permanent: true });

    const originals = await unpackPages(bytes, file.pageList);
    try {
      const page = readOriginals(originals, { as: asPageKind(forcedKind), keepAnyway, isSavedCopy: file.isUpload });
      await step.finish(pageOutcome(step, { page, warning: file.pageList.warning, original: fileId, offline }));
    } catch (error) {
      if (error instanceof RefusedPage) await step.write((tx) => setVerdict(tx, readingOfFile(fileId), "refused"));
      throw error;
    }
  },
});
