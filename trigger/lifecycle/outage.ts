import { setTimeout as sleep } from "node:timers/promises";
import { isDatabaseOutage } from "../../db/errors.js";

const PATIENCE_MS = 30_000;

/** Repeats `query` through a lost connection for up to 30 s, so that a blip does not cost an attempt. */
export async function outlastOutage<Result>(signal: AbortSignal, query: () => Promise<Result>): Promise<Result> {
  const deadline = performance.now() + PATIENCE_MS;
  for (let pauseMs = 50; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
    signal.throwIfAborted();
    try {
      return await query();
    } catch (error) {
      if (!isDatabaseOutage(error) || performance.now() > deadline) throw error;
    }
    await sleep(pauseMs, undefined, { signal });
  }
}
