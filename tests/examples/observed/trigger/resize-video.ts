import { schemaTask } from "@trigger.dev/sdk";
import { createReaperTask, defineStep, itemFailureHooks, registerObservers } from "intake";
import { z } from "zod";

registerObservers({
  pager: { onItemFailed: ({ itemId, reason }) => console.log(`Paged about ${itemId}: ${reason}`) },
});

export const resizeVideo = defineStep({ id: "resize-video", input: z.object({ crashes: z.boolean() }) });

export const resizeVideoTask = schemaTask({
  ...resizeVideo.task,
  ...itemFailureHooks,
  run: async () => {
    if (resizeVideo.current().input.crashes) process.kill(process.pid, "SIGKILL");
  },
});

export const reaper = createReaperTask();
