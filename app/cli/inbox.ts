// Files in a folder that a scanner, or another run of this command, may be working in at the same time.
import { randomBytes } from "node:crypto";
import { constants, openAsBlob, type Stats } from "node:fs";
import { access, copyFile, mkdir, open, realpath, rename, rm, stat, utimes } from "node:fs/promises";
import { dirname, format, join, parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../../db/connection/errors.js";
import { syncPath } from "../../db/embedded/data-dir.js";
import { EXIT, ExitError } from "./exit.js";

/** A file as it was when it was listed. `name` is its path below the folder that was given. */
export type Listed = { path: string; name: string; stats: Stats };

/** A file that stays the same for this long is taken to be whole. */
const QUIET_MS = 3000;
/** A scanner may pause between pages. A file that is plainly unfinished is waited for this long, and then taken as it is. */
const PATIENCE_MS = 600_000;
/** A move to another file system deletes the original, and with it whatever a writer that has only paused would add. */
const QUIET_BEFORE_DELETING_MS = 60_000;

// Copying programs set the time of modification as they please. The time of change is the system's.
const ageOf = ({ ctimeMs }: Stats) => Date.now() - ctimeMs;

/** Waits until the youngest of the files could have shown that it is still growing. */
export async function letSettle(files: Listed[]): Promise<void> {
  const age = files.reduce((least, { stats }) => Math.min(least, ageOf(stats)), QUIET_MS);
  await sleep(QUIET_MS - Math.max(0, age));
}

const isSame = (a: Stats, b: Stats) => a.size === b.size && a.mtimeMs === b.mtimeMs;

async function isUnfinished({ path, stats }: Listed): Promise<boolean> {
  if (ageOf(stats) > PATIENCE_MS) return false;
  if (stats.size === 0) return true;
  const file = await openAsBlob(path);
  return (await file.slice(0, 5).text()) === "%PDF-" && !(await file.slice(-1024).text()).includes("%%EOF");
}

const BEING_WRITTEN = "It is still being written, so it is left for the next run.";

/** Why the file is not to be saved now, if there is a reason. */
export async function whyToLeave(file: Listed): Promise<string | undefined> {
  // One that cannot be read is reported by what sends it.
  const isWaitedFor = await isUnfinished(file).catch(() => false);
  const now = await stat(file.path).catch(() => undefined);
  if (!now) return "It has gone meanwhile, perhaps moved by another run.";
  return isWaitedFor || !isSame(now, file.stats) ? BEING_WRITTEN : undefined;
}

/** Makes the folder that files are moved to, and returns its real path. */
export async function prepareTarget(folder: string): Promise<string> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
    return await realpath(folder);
  } catch (error) {
    throw new ExitError(EXIT.usage, `Files cannot be moved to ${folder}: ${Object(error).message}`);
  }
}

/** A rename replaces whatever has the name. So the name is first taken, which only one process can do, with a number if need be. */
async function renameToFree(from: string, wanted: string): Promise<string> {
  const { dir, name, ext } = parse(wanted);
  for (let number = 1; ; number++) {
    const to = number === 1 ? wanted : format({ dir, name: `${name} (${number})`, ext });
    const placeholder = await open(to, "wx").catch((error) =>
      errorCode(error) === "EEXIST" ? undefined : Promise.reject(error),
    );
    if (!placeholder) continue;
    await placeholder.close();
    try {
      await rename(from, to);
      return to;
    } catch (error) {
      await rm(to);
      throw error;
    }
  }
}

/** To another file system. The original goes only once the copy is on disk, and only if nothing was added to it meanwhile. */
async function copyAcross(from: string, wanted: string, stats: Stats): Promise<string> {
  const draft = join(dirname(wanted), `.${randomBytes(4).toString("hex")}.partial`);
  try {
    await copyFile(from, draft, constants.COPYFILE_EXCL);
    await utimes(draft, stats.atime, stats.mtime);
    syncPath(draft);
    if (!isSame(await stat(from), stats)) throw new Error(BEING_WRITTEN);
    const to = await renameToFree(draft, wanted);
    syncPath(dirname(to));
    await rm(from, { force: true });
    return to;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Moves a stored file to the same place below `target`, and returns its path there. Undefined if that is left to another run. */
export async function moveAway({ path, name, stats }: Listed, target: string): Promise<string | undefined> {
  const wanted = join(target, name);
  await mkdir(dirname(wanted), { recursive: true });
  if ((await stat(target)).dev !== stats.dev && ageOf(stats) < QUIET_BEFORE_DELETING_MS) return undefined;
  // Under a name of its own, no other run has it and no new scan can take its place. After a crash it is still listed.
  const { dir, name: stem, ext } = parse(path);
  const held = format({ dir, name: `${[...stem].slice(0, 50).join("")}.${randomBytes(4).toString("hex")}`, ext });
  try {
    await rename(path, held);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    if (!isSame(await stat(held), stats)) throw new Error(BEING_WRITTEN);
    return await renameToFree(held, wanted).catch((error) =>
      errorCode(error) === "EXDEV" ? copyAcross(held, wanted, stats) : Promise.reject(error),
    );
  } catch (error) {
    await renameToFree(held, path);
    throw error;
  }
}
