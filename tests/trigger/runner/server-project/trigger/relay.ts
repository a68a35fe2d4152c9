import { schemaTask } from "@trigger.dev/sdk";
import { z } from "zod";
import { defineStep, itemFailureHooks } from "../../../../../trigger/index.js";

export const relay = defineStep({ id: "relay", input: z.object({ stepsLeft: z.int() }) });

/** Starts its successor while the SDK cannot reach the engine. */
export const relayTask = schemaTask({
  ...relay.task,
  ...itemFailureHooks,
  run: async () => {
    const step = relay.current();
    const { stepsLeft } = step.input;
    const { fetch } = globalThis;
    globalThis.fetch = () => Promise.reject(new Error("The worker called the engine."));
    await step.finish({ next: stepsLeft > 0 ? relay.with({ stepsLeft: stepsLeft - 1 }) : undefined });
    globalThis.fetch = fetch;
  },
});
