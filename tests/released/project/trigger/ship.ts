import { schemaTask } from "@trigger.dev/sdk";
import { z } from "zod";
import { defineStep, itemFailureHooks } from "../../../../trigger/index.js";

export const ship = defineStep({ id: "ship", input: z.object({ parcel: z.string() }) });

export const shipTask = schemaTask({ ...ship.task, ...itemFailureHooks, run: async () => ship.current().input.parcel });
