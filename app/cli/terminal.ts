// All output passes through here, so a saved title cannot move the cursor, retitle the window or fake a line.
import { styleText } from "node:util";
import { noteFailure } from "./exit.js";

export type Style = "bold" | "dim" | "red" | "green" | "yellow";
export type Part = string | { text: string; style: Style };
export type Line = Part | Part[];

/** Control characters, line separators, and the marks that reorder what follows them. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const CLEAR_LINE = "\r\x1b[K";

const { stdout, stderr } = process;
let hasReader = true;
let showsProgress = false;

stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
  // A closed pipe is how `head` says that it has enough.
  if (hasReader && code !== "EPIPE") {
    warn(`The output could not be written: ${message}`);
    noteFailure();
  }
  hasReader = false;
});
stderr.on("error", () => {});

export const styled = (style: Style, text: string): Part => ({ text, style });

function render(line: Line, stream: NodeJS.WriteStream): string {
  const hasColours = stream.isTTY && stream.hasColors();
  return [line]
    .flat()
    .map((part) => {
      const text = (typeof part === "string" ? part : part.text).replace(UNSAFE, " ");
      return hasColours && typeof part !== "string" ? styleText(part.style, text) : text;
    })
    .join("");
}

const renderAll = (lines: Line[], stream: NodeJS.WriteStream) =>
  lines.map((line) => `${render(line, stream)}\n`).join("");

export function clearProgress(): void {
  if (showsProgress) stderr.write(CLEAR_LINE);
  showsProgress = false;
}

/** Writes to standard output as it is, at the reader's pace. Resolves to whether anyone still reads. */
export function write(bytes: string | Uint8Array): Promise<boolean> {
  clearProgress();
  return new Promise((resolve) => (hasReader ? stdout.write(bytes, (error) => resolve(!error)) : resolve(false)));
}

export const print = (lines: Line[]): Promise<boolean> => write(renderAll(lines, stdout));

/** Prints a command's result for a person or, with --json, for a program. */
export function report({ json }: { json?: boolean }, value: unknown, lines: Line[]): Promise<boolean> {
  if (!json) return print(lines);
  const escaped = (mark: string) => (mark === "\n" ? mark : `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return write(`${JSON.stringify(value, null, 2).replace(UNSAFE, escaped)}\n`);
}

/** For problems and remarks, which a pipe should not get. */
export function warn(...lines: Line[]): void {
  clearProgress();
  stderr.write(renderAll(lines, stderr));
}

let lastProgress = "";

/** One line that a terminal keeps rewriting. A log gets a line when `stage` changes, and no counters. */
export function showProgress(text: string, stage = text): void {
  if (stderr.isTTY) {
    stderr.write(CLEAR_LINE + render(styled("dim", text.slice(0, (stderr.columns || 80) - 1)), stderr));
    showsProgress = true;
  } else if (stage !== lastProgress) warn(text);
  lastProgress = stage;
}

/** Writes to a pipe are asynchronous, and those that are still queued would be lost at exit. */
export async function drained(): Promise<void> {
  await Promise.all([write(""), new Promise((resolve) => stderr.write("", resolve))]);
}
