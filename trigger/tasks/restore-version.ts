import { schemaTask } from "@trigger.dev/sdk";
import { discardDraft } from "../../db/content/drafts.js";
import { prepareRestoring } from "../../db/content/versions.js";
import { itemFailureHooks, StepError } from "../index.js";
import { SMALL_MACHINE } from "./shared/machines.js";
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
      write: async (tx) => {
        await discardDraft(tx, step.itemId);
        await restore(tx);
      },
    });
  },
});
