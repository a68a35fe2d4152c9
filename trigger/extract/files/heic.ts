import { once } from "node:events";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { requireExternal } from "../external-packages.js";
import type { Pixels } from "./pixels.js";

// Source text, because a bundle has no file to start a thread from. It must run as a script and as a module.
const THREAD = `
  import("node:worker_threads").then(async ({ parentPort, workerData: { decoderUrl, bytes, index } }) => {
    const { default: decoder } = await import(decoderUrl);
    try {
      const images = await decoder.all({ buffer: bytes });
      const { data, width, height } = await images[index].decode();
      parentPort.postMessage({ data, width, height, channels: 4 }, [data.buffer]);
    } catch (error) {
      if (error instanceof RangeError || error instanceof WebAssembly.RuntimeError) throw error;
      parentPort.postMessage(null);
    }
  });
`;

/**
 * Decodes one image of a HEIC file, which sharp's builds cannot; null if the file is damaged. WASM memory never
 * shrinks, so the decoder runs in a thread that takes it along when it ends.
 */
export async function decodeHeic(bytes: Uint8Array, index: number): Promise<Pixels | null> {
  const decoderUrl = pathToFileURL(requireExternal.resolve("heic-decode")).href;
  // The decoder prints its complaints about a file; `stdout: true` keeps them out of the log.
  const thread = new Worker(THREAD, { eval: true, stdout: true, workerData: { decoderUrl, bytes, index } });
  try {
    const [pixels] = await once(thread, "message");
    return pixels;
  } finally {
    await thread.terminate();
  }
}
