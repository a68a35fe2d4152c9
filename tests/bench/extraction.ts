// Scores main-text extraction against labelled pages:
//
//   node scripts/run.js tests/bench/extraction.ts FOLDER [--baseline]
//
// FOLDER holds html/ID.html.gz, and a ground-truth.json that maps each ID to { url, articleBody } or
// { url, mainContent }. With --baseline, Readability on jsdom is scored too. A refused page scores as one with no text.
//
// Sites are dealt into two halves. Choose a rule by the first, and only then look at the second.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { Readability } from "@mozilla/readability";
import { JSDOM, VirtualConsole } from "jsdom";
import { parseHtml, textOf } from "../../trigger/extract/pages/html.js";
import { readOriginals } from "../../trigger/extract/pages/read-originals.js";
import { RefusedPage } from "../../trigger/extract/pages/refusal.js";

const folder = process.argv[2];
if (!folder) throw new Error("Name the folder of labelled pages.");

const wordsOf = (text: string) => text.match(/[\p{L}\p{N}_]+/gu) ?? [];
const average = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function runsOfFour(text: string) {
  const words = wordsOf(text);
  return words.slice(0, Math.max(1, words.length - 3)).map((_, at) => words.slice(at, at + 4).join(" "));
}

function compare(found: string[], wanted: string[]) {
  const missing = new Map<string, number>();
  for (const token of wanted) missing.set(token, (missing.get(token) ?? 0) + 1);
  let shared = 0;
  for (const token of found) {
    const count = missing.get(token) ?? 0;
    if (count > 0) shared++;
    missing.set(token, count - 1);
  }
  return { shared, found: found.length, wanted: wanted.length };
}

const labels: Record<string, { url: string; articleBody?: string; mainContent?: string }> = JSON.parse(
  readFileSync(join(folder, "ground-truth.json"), "utf8"),
);

async function measure(extract: (bytes: Buffer, url: string) => string | null) {
  const pages = [];
  for (const [id, { url, articleBody, mainContent }] of Object.entries(labels)) {
    const bytes = gunzipSync(readFileSync(join(folder, "html", `${id}.html.gz`)));
    const before = process.cpuUsage();
    const found = extract(bytes, URL.parse(url)?.href ?? "https://example.com/");
    const { user, system } = process.cpuUsage(before);
    const text = found ?? "";
    const wanted = articleBody ?? mainContent ?? "";
    const site = URL.parse(url)?.hostname ?? id;
    pages.push({
      half: createHash("sha1").update(site).digest()[0] % 2,
      isRefused: found === null,
      cpuMs: (user + system) / 1000,
      shingles: compare(runsOfFour(text), runsOfFour(wanted)),
      words: compare(wordsOf(text.toLowerCase()), wordsOf(wanted.toLowerCase())),
    });
    // jsdom lets go of a window only once the event loop has turned.
    await setImmediate();
  }
  return pages;
}

function score(pages: Awaited<ReturnType<typeof measure>>) {
  const shingles = pages.map((page) => page.shingles);
  const precision = average(shingles.filter(({ found }) => found).map(({ shared, found }) => shared / found));
  const recall = average(shingles.filter(({ wanted }) => wanted).map(({ shared, wanted }) => shared / wanted));
  const wordScores = pages.map(({ words: { shared, found, wanted } }) =>
    found + wanted ? (2 * shared) / (found + wanted) : 1,
  );
  return {
    pages: pages.length,
    refused: pages.filter(({ isRefused }) => isRefused).length,
    "F1 over runs of four words": Number(((2 * precision * recall) / (precision + recall)).toFixed(4)),
    "mean F1 over words": Number(average(wordScores).toFixed(4)),
    "ms of CPU a page": Number(average(pages.map(({ cpuMs }) => cpuMs)).toFixed(1)),
  };
}

function intake(bytes: Buffer, url: string) {
  try {
    return readOriginals([{ bytes, contentType: "text/html; charset=utf-8", url, requestedUrl: url }]).text;
  } catch (error) {
    if (error instanceof RefusedPage) return null;
    throw error;
  }
}

function readability(bytes: Buffer) {
  const { document } = new JSDOM(bytes.toString(), { virtualConsole: new VirtualConsole() }).window;
  return textOf(parseHtml(new Readability(document).parse()?.content ?? "").root);
}

const pages = await measure(intake);
console.table({
  Intake: score(pages),
  "first half": score(pages.filter(({ half }) => half === 0)),
  "second half": score(pages.filter(({ half }) => half === 1)),
  ...(process.argv.includes("--baseline") && { Readability: score(await measure(readability)) }),
});
