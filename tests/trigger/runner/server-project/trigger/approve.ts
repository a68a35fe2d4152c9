import { schemaTask, wait } from "@trigger.dev/sdk";
import { z } from "zod";
import { defineStep, itemFailureHooks } from "../../../../../trigger/index.js";

export const approve = defineStep({ id: "approve", input: z.object({}) });

export const approveTask = schemaTask({
  ...approve.task,
  ...itemFailureHooks,
  run: async () => {
    const token = await wait.createToken();
    console.log(`${approve.current().itemId} waits in ${process.pid} for ${token.url}`);
    await wait.forToken(token).unwrap();
  },
});
