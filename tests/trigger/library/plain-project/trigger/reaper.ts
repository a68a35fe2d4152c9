import { createReaperTask } from "intake";

export const reaper = createReaperTask();
