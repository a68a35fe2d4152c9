// A thread of the server that unlocks one PDF. A large or broken file would otherwise hold up every request.
import { parentPort, workerData } from "node:worker_threads";
import { unlockPdf } from "../../../trigger/extract/files/pdf-excerpt.js";

parentPort?.postMessage(await unlockPdf(workerData.bytes, workerData.password));
