// Turns what was given to `intake add` into links and files.
import { openAsBlob } from "node:fs";
import { access, constants, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { parseLink } from "../../trigger/extract/link.js";
import { EXIT, ExitError } from "./exit.js";
import type { Listed } from "./inbox.js";
import { warn } from "./terminal.js";
import { counted } from "./wording.js";

/** `given` is what the user knows it by. A file is `listed` if it was found in a folder, or is to be moved. */
export type Source = { given: string; listed?: Listed } & (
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

async function inFolder(folder: string, moveTo?: string): Promise<Source[]> {
  const { glob, escapePath } = await import("tinyglobby");
  const real = join(await realpath(folder), "/");
  if (moveTo && join(moveTo, "/") === real)
    throw new ExitError(EXIT.usage, `--move-to must be another folder than ${folder}. One inside it will do.`);
  const ignore = moveTo?.startsWith(real) ? [`${escapePath(moveTo.slice(real.length))}/**`] : [];
  // A symbolic link would have files moved out of a folder that was never given.
  const names = await glob("**", { cwd: folder, ignore, followSymbolicLinks: !moveTo });
  const readable = names.filter((name) => READABLE.test(name) && !WORD_LOCK.test(name)).sort();
  // An inbox is empty most of the time.
  if (readable.length === 0 && !moveTo) return [{ given: folder, problem: "This folder has no documents or images." }];
  const others = names.length - readable.length;
  if (others > 0) warn(`${folder}: Left out ${counted(others, "file")} of other types than documents and images.`);
  return Promise.all(
    readable.map(async (name) => {
      const path = join(folder, name);
      const stats = await stat(path).catch(() => undefined);
      return stats ? { given: path, listed: { path, name, stats }, open: () => openFile(path) } : [];
    }),
  ).then((found) => found.flat());
}

async function named(given: string, onFolder: typeof inFolder, moveTo?: string): Promise<Source[]> {
  const path = given.startsWith("file:///") ? fileURLToPath(given) : given;
  const stats = await stat(path).catch(() => undefined);
  if (stats?.isDirectory()) return onFolder(path, moveTo);
  if (stats)
    return [{ given, listed: moveTo ? { path, name: basename(path), stats } : undefined, open: () => openFile(path) }];

  const link = parseLink(given);
  // A mistyped name such as report.pdf would pass for a host.
  const isFileName = !given.includes("/") && (READABLE.test(given) || OTHER_FILE.test(given));
  if (link.ok && !isFileName) return [{ given, url: link.url }];
  const isMeantAsLink = !link.ok && path.includes(":");
  return [{ given, problem: isMeantAsLink ? link.why : "There is no such file or folder, and it is not a link." }];
}

/** Either one PDF, Word file or image, or a link or a file's path on each line. */
async function fromStandardInput(moveTo?: string): Promise<Source[]> {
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
    sources.push(
      ...(await named(line, async () => [{ given: line, problem: "Give a folder as an argument." }], moveTo)),
    );
  }
  return sources.length > 0 ? sources : [{ given, problem: "It is empty." }];
}

/** `moveTo` is the real path of the folder that stored files go to. */
export async function findSources(args: string[], moveTo?: string): Promise<Source[]> {
  const found: Source[][] = [];
  for (const given of args)
    found.push(await (given === "-" ? fromStandardInput(moveTo) : named(given, inFolder, moveTo)));
  return found.flat();
}
