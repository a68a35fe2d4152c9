import { schemaTask } from "@trigger.dev/sdk";
import { saveDraft } from "../../db/content/readings.js";
import { readDocument } from "../extract/files/document.js";
import { itemFailureHooks } from "../index.js";
import { loadFile } from "./shared/files.js";
import { MEDIUM_MACHINE, SMALL_MACHINE } from "./shared/machines.js";
import { draftOf } from "./shared/page-outcome.js";
import { enriching, readFile } from "./steps.js";

/** Reads a text, Markdown, HTML or Word file. Of a file that no task reads, it says why. */
export const readFileTask = schemaTask({
  ...readFile.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  // A Word file near its limits may need more than 1 GB. Few do, so only a second attempt gets it.
  retry: { ...readFile.task.retry, outOfMemory: { machine: MEDIUM_MACHINE.machine } },
  run: async () => {
    const step = readFile.current();
    const { fileId, offline } = step.input;
    const { bytes, name } = await loadFile(step, fileId);
    const { page, warning } = await readDocument(bytes, name);
    if (warning) await step.warn("content_missing", warning);
    const draft = draftOf(page, warning);
    await step.finish({
      next: enriching({ offline }, page.text),
      write: (tx) => saveDraft(tx, step.itemId, { ...draft, facts: { ...draft.facts, kind: "document" } }, fileId),
    });
  },
});
