// Turns what was given to `intake add` into links and files.
import { openAsBlob } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parseLink } from "../../trigger/extract/link.js";
import { warn } from "./terminal.js";
import { counted } from "./wording.js";

/** `given` is what the user knows it by. */
export type Source = { given: string; isFromFolder?: boolean } & (
  | { url: string }
  | { open(): Promise<File> }
  | { problem: string }
);

const READABLE = /\.(pdf|jpe?g|a?png|webp|gif|avif|tiff?|hei[cf]|docx|txt|md|markdown|html?)$/i;
const OTHER_FILE = /\.(csv|json|doc)$/i;
/** Word keeps such a file beside one that is open. */
const WORD_LOCK = /(^|\/)~\$[^/]*$/;

/** A file for a form, which is read from disk only as it is sent. */
export async function openFile(path: string): Promise<File> {
  await access(path, constants.R_OK).catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(code === "EACCES" ? `You may not read ${path}.` : `There is no file ${path}.`);
  });
  if (!(await stat(path)).isFile()) throw new Error(`${path} is not an ordinary file.`);
  return new File([await openAsBlob(path)], basename(path));
}

async function inFolder(folder: string): Promise<Source[]> {
  const { glob } = await import("tinyglobby");
  const names = await glob("**", { cwd: folder });
  const readable = names.filter((name) => READABLE.test(name) && !WORD_LOCK.test(name)).sort();
  if (readable.length === 0) return [{ given: folder, problem: "This folder has no documents or images." }];
  const others = names.length - readable.length;
  if (others > 0) warn(`${folder}: Left out ${counted(others, "file")} of other types than documents and images.`);
  return readable
    .map((name) => join(folder, name))
    .map((path) => ({ given: path, isFromFolder: true, open: () => openFile(path) }));
}

async function named(given: string, onFolder: (folder: string) => Promise<Source[]>): Promise<Source[]> {
  const path = given.startsWith("file:///") ? fileURLToPath(given) : given;
  const entry = await stat(path).catch(() => undefined);
  if (entry?.isDirectory()) return onFolder(path);
  if (entry) return [{ given, open: () => openFile(path) }];

  const link = parseLink(given);
  // A mistyped name such as report.pdf would pass for a host.
  const isFileName = !given.includes("/") && (READABLE.test(given) || OTHER_FILE.test(given));
  if (link.ok && !isFileName) return [{ given, url: link.url }];
  const isMeantAsLink = !link.ok && path.includes(":");
  return [{ given, problem: isMeantAsLink ? link.why : "There is no such file or folder, and it is not a link." }];
}

/** Either one PDF, Word file or image, or a link or a file's path on each line. */
async function fromStandardInput(): Promise<Source[]> {
  const given = "standard input";
  const bytes = await buffer(process.stdin);
  const { identifyFile } = await import("../../trigger/extract/files/file-type.js");
  const { kind, mediaType, extension } = await identifyFile(bytes);
  if (kind && !mediaType.startsWith("text/"))
    return [{ given, open: async () => new File([bytes], `input.${extension}`) }];

  const text = legacyHookDecode(bytes);
  if (text.includes("\0"))
    return [{ given, problem: "It is not a PDF, a Word file, an image or a list with one entry a line." }];
  const sources: Source[] = [];
  for (const line of text.split(/[\r\n]+/).map((each) => each.trim())) {
    if (!line || line.startsWith("#")) continue;
    // A stray "/" in a list from elsewhere must not upload the disk.
    sources.push(...(await named(line, async () => [{ given: line, problem: "Give a folder as an argument." }])));
  }
  return sources.length > 0 ? sources : [{ given, problem: "It is empty." }];
}

export async function findSources(args: string[]): Promise<Source[]> {
  const found: Source[][] = [];
  for (const given of args) found.push(await (given === "-" ? fromStandardInput() : named(given, inFolder)));
  return found.flat();
}
