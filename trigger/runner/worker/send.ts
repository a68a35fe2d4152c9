import type { FromWorker } from "../protocol.js";

/** A send fails only when the runner is gone, and then there is nobody to tell. */
export const send = (message: FromWorker) => void process.send?.(message, () => {});
