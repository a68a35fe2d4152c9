// node ocr-process.js MODULE FILE...: reads each picture with that build's OCR, and prints its text and CPU time.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [module, ...files] = process.argv.slice(2);
const { readTextInImage } = await import(pathToFileURL(module).href);
let before;
for (const file of files) {
  const text = await readTextInImage(readFileSync(file), { signal: new AbortController().signal });
  const { user, system } = process.cpuUsage(before);
  before = process.cpuUsage();
  console.log(JSON.stringify({ text, seconds: (user + system) / 1e6 }));
}
