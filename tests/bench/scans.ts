// The CPU time of OCR in a new process, as a lone upload or a deployed run pays it. A dense page stands beside native
// Tesseract with the same model, and a photo beside the release that is installed in the folder RELEASED.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import sharp from "sharp";
import { globSync } from "tinyglobby";
import { readOcrLanguages } from "../../trigger/extract/files/ocr-languages.js";
import { renderPage, withPage } from "../../trigger/extract/files/pdf-page.js";
import { openPdf } from "../../trigger/extract/files/pdfium.js";
import { pdf, photo } from "../support/files.js";
import { cleanEnv } from "../support/product.js";
import { median, report } from "./measuring.js";

const ROUNDS = 3;
const WORDS = (
  "the keeper climbed tower every morning and wrote weather in his notebook while storms came mostly from west " +
  "harbour boats were counted twice before supper although nobody had asked for that figure since last winter"
).split(" ");

/** A magazine's page at 300 dpi: two columns of 10-point print, and a dark picture in which a shadow could hide more. */
async function densePage() {
  let seed = 1;
  const word = () => {
    seed = (seed * 48271) % 2147483647;
    return WORDS[seed % WORDS.length];
  };
  const column = (left: number, lines: number) => {
    const line = () => `(${Array.from({ length: 7 }, word).join(" ")}) Tj T*`;
    return `BT /F 10 Tf 13 TL ${left} 790 Td ${Array.from({ length: lines }, line).join(" ")} ET`;
  };
  const document = await openPdf(pdf([{ drawing: `${column(40, 57)} ${column(315, 36)}` }]));
  const { data, ...raw } = withPage(document, 1, (page) => renderPage(page, 300 / 72));
  const picture = await sharp(await landscape(1000, 1050))
    .linear(0.6, 0)
    .toBuffer();
  const page = sharp(data, { raw }).composite([{ input: picture, left: 1310, top: 2250 }]);
  return page.removeAlpha().toColourspace("b-w").withDensity(300).png().toBuffer();
}

/** A smooth sky over darker ground, which has detail at finer and finer scales, as foliage has. */
async function landscape(width: number, height: number) {
  const ground = { width, height: Math.round(height * 0.45) };
  const layers = [];
  for (const seed of [5, 20]) {
    const tile = await photo({ width: Math.round(width / seed), height: Math.round(width / seed / 1.5), seed });
    layers.push({ input: tile, tile: true, blend: "overlay" as const });
  }
  const input = await sharp(await photo(ground))
    .composite(layers)
    .linear(0.7, 0)
    .toBuffer();
  return sharp({ create: { width, height, channels: 3, background: "lightblue" } })
    .composite([{ input, gravity: "south" }])
    .jpeg()
    .toBuffer();
}

const run = (command: string, ...args: string[]) =>
  execFileSync(command, args, { env: cleanEnv({ OMP_THREAD_LIMIT: "1" }), encoding: "utf8", stdio: "pipe" });

/** The shell's `times` gives its children's user and system time on the last line. */
function readNatively(file: string, models: string) {
  const text = run("sh", "-c", 'tesseract "$0" stdout --tessdata-dir "$1" && times', file, models);
  const times = [...text.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  return { text, seconds: times.reduce((sum, [, minutes, rest]) => sum + 60 * Number(minutes) + Number(rest), 0) };
}

/** Reads the files in one new process of the build in `root`. The first file's time includes the start. */
function readWithIntake(root: string, ...files: string[]): { text: string; seconds: number }[] {
  const [module] = globSync("dist/trigger/*/files/ocr.js", { cwd: root, absolute: true });
  if (!module) throw new Error(`${root} holds no build of Intake. Run npm install there.`);
  const lines = run(process.execPath, join(import.meta.dirname, "ocr-process.js"), module, ...files);
  return lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The median time of each reading of a round. They take turns, so that a busy moment of the machine falls on all. */
function typical(round: () => { text: string; seconds: number }[]) {
  const rounds = Array.from({ length: ROUNDS }, round);
  return rounds[0].map(({ text }, at) => ({ text, seconds: median(rounds.map((readings) => readings[at].seconds)) }));
}

function compare(what: string, own, baseline, atMost: number) {
  const [words, others] = [own, baseline].map(({ text }) => text.split(/\s+/).filter((word) => WORDS.includes(word)));
  const detail = `${own.seconds.toFixed(1)} beside ${baseline.seconds.toFixed(1)} s; ${words.length} beside ${others.length} words`;
  report(what, own.seconds / baseline.seconds, { atMost }, detail);
}

export async function measure() {
  const root = resolve(import.meta.dirname, "../..");
  const folder = mkdtempSync(join(tmpdir(), "intake-bench-"));
  const [page, picture] = [join(folder, "page.png"), join(folder, "photo.jpg")];
  try {
    writeFileSync(page, await densePage());
    writeFileSync(picture, await landscape(4000, 3000));
    writeFileSync(join(folder, "eng.traineddata"), gunzipSync(readFileSync(readOcrLanguages({})[0].dataFile)));

    const roots = process.env.RELEASED ? [root, process.env.RELEASED] : [root];
    const [now, released] = typical(() => roots.flatMap((from) => readWithIntake(from, picture)));
    if (released) compare("A 12-megapixel photo with no text, times the release's CPU", now, released, 0.5);
    else
      console.log(
        `      A 12-megapixel photo with no text: ${now.seconds.toFixed(1)} s of CPU. Set RELEASED for a ratio.`,
      );

    const [first, further, native] = typical(() => [...readWithIntake(root, page, page), readNatively(page, folder)]);
    compare("OCR of a dense page, times native Tesseract's CPU", first, native, 1.5);
    compare("The same, once Tesseract has started", further, native, 1.5);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
