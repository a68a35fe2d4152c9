import { schemaTask, task } from "@trigger.dev/sdk";
import { z } from "zod";
import { defineStep, itemFailureHooks } from "../../../../trigger/index.js";

export const nothing = defineStep({ id: "nothing", input: z.object({}) });

export const nothingTask = schemaTask({
  ...nothing.task,
  ...itemFailureHooks,
  run: async () => {
    await nothing.current().finish({ result: "done" });
  },
});

export const plainTask = task({ id: "plain", run: async () => {} });
