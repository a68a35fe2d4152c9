// Scores main-text extraction against labelled pages:
//
//   npx esbuild tests/bench/extraction.ts --bundle --packages=external --platform=node --format=esm --outfile=dist/extraction.js
//   node dist/extraction.js FOLDER
//
// FOLDER holds html/ID.html.gz, and a ground-truth.json that maps each ID to { articleBody } or { mainContent }.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parseHtml } from "../../trigger/content/pages/html.js";
import { readPage } from "../../trigger/content/pages/read-page.js";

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

const labels: Record<string, { articleBody?: string; mainContent?: string }> = JSON.parse(
  readFileSync(join(folder, "ground-truth.json"), "utf8"),
);
const pages = Object.entries(labels).map(([id, label]) => {
  const markup = gunzipSync(readFileSync(join(folder, "html", `${id}.html.gz`))).toString();
  const before = process.cpuUsage();
  const { text } = readPage(parseHtml(markup), new URL("https://example.com/"));
  const { user, system } = process.cpuUsage(before);
  const wanted = label.articleBody ?? label.mainContent ?? "";
  return {
    cpuMs: (user + system) / 1000,
    shingles: compare(runsOfFour(text), runsOfFour(wanted)),
    words: compare(wordsOf(text.toLowerCase()), wordsOf(wanted.toLowerCase())),
  };
});

const shingles = pages.map((page) => page.shingles);
const precision = average(shingles.filter(({ found }) => found).map(({ shared, found }) => shared / found));
const recall = average(shingles.filter(({ wanted }) => wanted).map(({ shared, wanted }) => shared / wanted));
const wordScores = pages.map(({ words: { shared, found, wanted } }) =>
  found + wanted ? (2 * shared) / (found + wanted) : 1,
);

console.log(`${pages.length} pages, ${average(pages.map(({ cpuMs }) => cpuMs)).toFixed(1)} ms of CPU each`);
console.log(`F1 over runs of four words: ${((2 * precision * recall) / (precision + recall)).toFixed(4)}`);
console.log(`Mean F1 over words: ${average(wordScores).toFixed(4)}`);
