// The mistake: this file does not import the observers.
import { createReaperTask } from "intake";

export const reaper = createReaperTask();
