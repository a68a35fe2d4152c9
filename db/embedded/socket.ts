import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A socket's path holds 103 bytes on macOS, and Node cuts off a longer one silently. This leaves room for its name. */
const LONGEST_SOCKET_DIR = 85;
/** Younger leftovers may belong to a database that is still starting. */
const LEFTOVER_AGE_MS = 5 * 60_000;

export const socketIn = (socketDir: string) => join(socketDir, ".s.PGSQL.5432");

/** It spells out the port and SSL mode, which PGPORT and PGSSLMODE would otherwise decide. */
export const urlOf = (socketDir: string) =>
  `postgres:///postgres?host=${socketDir}&port=5432&user=postgres&sslmode=disable`;

/** Whether a live process has this socket. The kernel answers, so a busy or frozen process counts. */
export function isListening(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(path, () => {
      probe.destroy();
      resolve(true);
    });
    // EAGAIN is a listener whose backlog is full.
    probe.on("error", (error: NodeJS.ErrnoException) => resolve(error.code === "EAGAIN"));
  });
}

/** A path to this folder that fits in a socket's address and needs no escaping in a URL. Every process gets the same. */
export function shortPath(dir: string): string {
  if (fits(dir)) return dir;
  const link = join(scratchDir(), `link-${createHash("sha256").update(dir).digest("hex").slice(0, 16)}`);
  try {
    symlinkSync(dir, link);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return link;
}

/** A home for the socket of a database that has no folder. */
export const scratchSocketDir = () => mkdtempSync(join(scratchDir(), "memory-"));

/** This user's private folder among the temporary files. Its name can be guessed, so its owner is checked. */
export function scratchDir(): string {
  const dir = scratchPath();
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  if (!isPrivate(dir)) throw new Error(`${dir} must be a folder that only you can open. Remove it, or set TMPDIR.`);
  return dir;
}

/** Removes links to folders that are gone, and the sockets of in-memory databases that were killed. */
export async function pruneScratchDir(): Promise<void> {
  const dir = scratchPath();
  if (!isPrivate(dir)) return;
  for (const name of readdirSync(dir)) {
    const path = join(dir, name);
    const entry = lstatSync(path, { throwIfNoEntry: false });
    if (!entry || Date.now() - entry.mtimeMs < LEFTOVER_AGE_MS) continue;
    if (entry.isDirectory() ? !(await isListening(socketIn(path))) : !existsSync(path)) {
      rmSync(path, { recursive: true, force: true });
    }
  }
}

const fits = (dir: string) => dir.length <= LONGEST_SOCKET_DIR && /^[\w/.-]+$/.test(dir);

function scratchPath(): string {
  const name = `intake-${process.getuid?.()}`;
  return join(fits(join(tmpdir(), name, "link-0123456789abcdef")) ? tmpdir() : "/tmp", name);
}

function isPrivate(dir: string): boolean {
  const entry = lstatSync(dir, { throwIfNoEntry: false });
  return entry?.isDirectory() === true && entry.uid === process.getuid?.() && (entry.mode & 0o077) === 0;
}
