// Points a stack at the source files, and not at the bundle, whose folder is new with every start.
// Node's --enable-source-maps would do that for every error, and keep tens of megabytes in each worker for it.
import { readFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { fileURLToPath } from "node:url";
import { causesOf, isStepError } from "../../library/failures.js";

const BUNDLE = new URL(".", import.meta.url).href;
const PLACE = /(file:\S+\.mjs):(\d+):(\d+)/g;

/** A bug tends to repeat, and reading a map takes a while. */
const knownPlaces = new Map<string, string>();

function mapStack(stack: string): string {
  const maps = new Map<string, SourceMap>();
  return stack.replace(PLACE, (place, file: string, line: string, column: string) => {
    if (!file.startsWith(BUNDLE)) return place;
    if (!knownPlaces.has(place)) {
      const map = maps.get(file) ?? new SourceMap(JSON.parse(readFileSync(new URL(`${file}.map`), "utf8")));
      maps.set(file, map);
      const origin = map.findOrigin(Number(line), Number(column));
      if (!("fileName" in origin)) return place;
      const source = fileURLToPath(new URL(origin.fileName, file));
      knownPlaces.set(place, `${source}:${origin.lineNumber}:${origin.columnNumber}`);
    }
    return knownPlaces.get(place) ?? place;
  });
}

/** Maps the stacks of an error and of its causes. A StepError is routine, and explains itself. */
export function mapStacks(error: unknown): void {
  for (const one of [error, ...causesOf(error)]) {
    if (!(one instanceof Error) || !one.stack || isStepError(one)) continue;
    try {
      one.stack = mapStack(one.stack);
    } catch {
      // The task's own error matters more than a map that cannot be read.
    }
  }
}
