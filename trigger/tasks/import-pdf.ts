import { schemaTask } from "@trigger.dev/sdk";
import { addFetched } from "../../db/content/readings.js";
import { downloadFile } from "../extract/fetch/download.js";
import { mayBeOfficeFile } from "../extract/files/file-type.js";
import { itemFailureHooks } from "../index.js";
import { stageOriginal } from "./shared/files.js";
import { SMALL_MACHINE } from "./shared/machines.js";
import { analyzeDocument, importPdf, readFile } from "./steps.js";

/** Downloads a linked PDF or Word file and keeps it, so that no later step depends on its source. */
export const importPdfTask = schemaTask({
  ...importPdf.task,
  ...itemFailureHooks,
  ...SMALL_MACHINE,
  run: async (_payload, { signal }) => {
    const step = importPdf.current();
    const download = await downloadFile(step.input.url, { signal });
    const original = await stageOriginal(step, download);
    await step.finish({
      next: (mayBeOfficeFile(download.bytes) ? readFile : analyzeDocument).with({ fileId: original.id }),
      write: (tx) => addFetched(tx, step.itemId, original),
    });
  },
});
