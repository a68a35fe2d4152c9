import { task } from "@trigger.dev/sdk";
import { currentStep, itemFailureHooks } from "../../../../trigger/index.js";

export const pack = task({
  id: "pack",
  ...itemFailureHooks,
  run: async ({ due }) => [due instanceof Date, await currentStep().once("weight", () => "weighed again")],
});
