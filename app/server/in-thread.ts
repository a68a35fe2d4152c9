import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Jobs } from "./thread.js";

/** A thread can take hundreds of megabytes. */
const inTurn = pLimit(3);

/** Past this, a job is stuck on a broken file. A proxy would give up on the request soon after. */
const LIMIT_MS = 50_000;

/**
 * Does work that grows with an item's size in a thread of its own, so that the server goes on answering. Input and
 * result are copied, so a Buffer arrives as a Uint8Array. Starting a thread takes about a tenth of a second.
 */
export function inThread<Name extends keyof Jobs>(
  name: Name,
  ...input: Parameters<Jobs[Name]>
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  return inTurn(async () => {
    const entry = createRequire(import.meta.url).resolve("#dist/app/server/thread.js");
    const thread = new Worker(entry, { workerData: { name, input } });
    try {
      const [result] = await once(thread, "message", { signal: AbortSignal.timeout(LIMIT_MS) });
      return result;
    } finally {
      await thread.terminate();
    }
  });
}
