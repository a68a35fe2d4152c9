// A thread of the server, which does one job for `inThread` and ends. It loads only the code of that job.
import { parentPort, workerData } from "node:worker_threads";

const JOBS = {
  indexText: async () => (await import("../../db/content/search-vector.js")).indexText,
  renderReader: async () => (await import("./items/reader.js")).renderReader,
  unlockPdf: async () => (await import("../../trigger/extract/files/pdf-excerpt.js")).unlockPdf,
};

export type Jobs = { [Name in keyof typeof JOBS]: Awaited<ReturnType<(typeof JOBS)[Name]>> };

const { name, input }: { name: keyof Jobs; input: unknown[] } = workerData;
const result: unknown = await Reflect.apply(await JOBS[name](), undefined, input);
parentPort?.postMessage(result);
