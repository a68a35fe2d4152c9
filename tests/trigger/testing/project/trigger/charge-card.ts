import { schemaTask } from "@trigger.dev/sdk";
import { z } from "zod";
import { defineStep, itemFailureHooks, StepError } from "../../../../../trigger/index.js";

export const chargeCard = defineStep({
  id: "charge-card",
  input: z.object({ card: z.string() }),
  policy: { maxAttempts: 5, backoffMs: 600_000 },
});

export const chargeCardTask = schemaTask({
  ...chargeCard.task,
  ...itemFailureHooks,
  run: async () => {
    const step = chargeCard.current();
    if (step.input.card === "busy") throw new StepError("bank_busy", "The bank did not answer.");
    await step.finish({ result: { bank: process.env.BANK } });
  },
});
