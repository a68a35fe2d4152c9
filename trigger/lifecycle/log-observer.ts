import { log } from "./log.js";
import type { Observer } from "./observers.js";

/** One JSON line for each retry, final failure and completed item. Only a final failure is an error. */
export const logObserver: Observer = {
  onRetryScheduled: (event) => log.info(event, "An attempt failed, and another is scheduled."),
  onFailed: (event) => log[event.reason === "cancelled" ? "info" : "error"](event, "A step failed."),
  onItemCompleted: (event) => log.info(event, "An item is complete."),
};
