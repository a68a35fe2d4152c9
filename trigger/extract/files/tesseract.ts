import { addAbortListener } from "node:events";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { Worker as Thread } from "node:worker_threads";
import type { Worker } from "tesseract.js";
import { readOcrLanguages } from "./ocr-languages.js";
import type { Pixels } from "./pixels.js";

// tesseract.js exposes its thread, but leaves it out of its types.
type Tesseract = Worker & { worker: Thread };

/** Tesseract's confidence in a word runs from 0 to 100. */
export type Word = { text: string; confidence: number };
export type Line = { text: string; words: Word[] };
export type Paragraph = Line[];

// Long enough for the next pages of a scan to arrive. An idle Tesseract holds far more memory than its start is worth.
const LINGER_MS = 3000;

/**
 * V8 optimizes a WASM function once it has run this many bytes of it. Nearly all of Tesseract's time goes to a few
 * loops. With Node's own figure, a process spends over a second on compiling hundreds of other functions too.
 */
const OPTIMIZE_WHEN_HOT = "--wasm-tiering-budget=100000000";

const idle = new Map<Tesseract, NodeJS.Timeout>();

/** Runs Tesseract on grey pixels, in a thread that the signal ends at once. */
export async function recognize({ data, width, height }: Pixels, signal: AbortSignal): Promise<Paragraph[]> {
  signal.throwIfAborted();
  const tesseract = takeIdle() ?? (await startTesseract());
  // PGM is a header and the pixels as they are, so nothing is compressed only to be unpacked again.
  const image = Buffer.concat([Buffer.from(`P5 ${width} ${height} 255\n`), data]);
  let aborts: Disposable | undefined;
  try {
    const paragraphs = await new Promise<Paragraph[]>((resolve, reject) => {
      aborts = addAbortListener(signal, () => reject(signal.reason));
      tesseract.worker.removeAllListeners("error").on("error", reject);
      // The `blocks` output describes every letter as well, which adds a fifteenth to the time of a page.
      tesseract.recognize(image, {}, { text: true, tsv: true }).then(
        ({ data }) => resolve(paragraphsOf(data.tsv ?? "", data.text)),
        (reason) => reject(new Error(`Tesseract failed: ${reason}`)),
      );
    });
    linger(tesseract);
    return paragraphs;
  } catch (error) {
    await tesseract.worker.terminate();
    throw error;
  } finally {
    aborts?.[Symbol.dispose]();
  }
}

/** The table has a row for each paragraph (level 3), line (4) and word (5), in reading order. */
function paragraphsOf(table: string, printed: string): Paragraph[] {
  const paragraphs: Word[][][] = [];
  for (const row of table.split("\n")) {
    const [level, , , , , , , , , , confidence, text = ""] = row.split("\t");
    if (level === "3") paragraphs.push([]);
    if (level === "4") paragraphs.at(-1)?.push([]);
    if (level === "5")
      paragraphs
        .at(-1)
        ?.at(-1)
        ?.push({ text, confidence: Number(confidence) });
  }
  // The table does not say which words have a space between them, and in Thai or Korean not all do.
  const unspaced = (text: string) => text.replace(/[\s\p{Cf}]/gu, "");
  const spaced = new Map(printed.split("\n").map((line) => [unspaced(line), line]));
  return paragraphs.map((lines) =>
    lines.map((words) => {
      const joined = words.map(({ text }) => text).join(" ");
      return { text: spaced.get(unspaced(joined)) ?? joined, words };
    }),
  );
}

function takeIdle(): Tesseract | undefined {
  const [tesseract] = idle.keys();
  if (!tesseract) return undefined;
  clearTimeout(idle.get(tesseract));
  idle.delete(tesseract);
  tesseract.worker.ref();
  return tesseract;
}

function linger(tesseract: Tesseract): void {
  const timer = setTimeout(() => {
    idle.delete(tesseract);
    void tesseract.worker.terminate();
  }, LINGER_MS);
  idle.set(tesseract, timer.unref());
  tesseract.worker.unref();
}

async function startTesseract(): Promise<Tesseract> {
  const { createWorker, OEM, PSM } = (await import("tesseract.js")).default;
  const languages = readOcrLanguages();
  setFlagsFromString(OPTIMIZE_WHEN_HOT);
  // tesseract.js reads all languages from one folder, and would download them if it were given none.
  const langPath = await mkdtemp(join(tmpdir(), "intake-ocr-"));
  try {
    for (const { dataFile } of languages) await copyFile(dataFile, join(langPath, basename(dataFile)));
    const tesseract = await new Promise<Tesseract>((resolve, reject) => {
      // When a language fails to load, only this handler hears of it: createWorker never settles.
      const errorHandler = (reason: unknown) => reject(new Error(`Tesseract did not start: ${reason}`));
      const codes = languages.map(({ code }) => code);
      createWorker(codes, OEM.LSTM_ONLY, { langPath, cacheMethod: "none", errorHandler }).then(
        (worker) => resolve(worker as Tesseract),
        errorHandler,
      );
    });
    // The default mode takes any picture for a block of text, and finds words in foliage.
    await tesseract.setParameters({ tessedit_pageseg_mode: PSM.AUTO, debug_file: "/dev/null" });
    // Its image library reports every odd shape in a photo as an "Error", which would alarm whoever reads the log.
    tesseract.worker.stderr.unpipe().resume();
    return tesseract;
  } finally {
    await rm(langPath, { recursive: true });
  }
}
