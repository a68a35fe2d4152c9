import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { open, rename, stat, writeFile } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { syncPath } from "../../db/embedded/data-dir.js";
import { Room } from "../server/backup/room.js";
import { STOP_SIGNALS } from "./signals.js";

type Options<Checked> = {
  replace?: boolean;
  /** Looks at the written file before it gets its name. If this throws, it never does; else this is the result. */
  check: (draft: string) => Promise<Checked>;
};

/** Writes a file that only this user can read, and that appears under its name only once it is whole and on disk. */
export async function writeWholeFile<Checked>(
  path: string,
  bytes: () => Promise<AsyncIterable<Uint8Array>>,
  { replace, check }: Options<Checked>,
): Promise<Checked> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) throw new Error(`${path} is not a file. Give the name of a file to write.`);
  if (existing && !replace) throw new Error(`${path} already exists. Give another name, or replace it with --force.`);

  const draft = `${path}.${randomBytes(4).toString("hex")}.partial`;
  const file = await open(draft, "wx", 0o600).catch(({ code, message }: NodeJS.ErrnoException) => {
    const problems: Record<string, string> = {
      ENOENT: "its folder does not exist",
      EACCES: "you may not write there",
      ENOSPC: "its disk is full",
    };
    throw new Error(`Cannot write ${path}: ${problems[code ?? ""] ?? message}.`);
  });
  const discard = () => rmSync(draft, { force: true });
  const onSignal = (signal: NodeJS.Signals) => {
    discard();
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, onSignal);

  try {
    const room = new Room(
      resolve(dirname(path)),
      basename(path),
      "Free some space, or write the file to another disk.",
    );
    await writeFile(file, room.through(await bytes())).catch(room.explain);
    await file.sync().catch(room.explain);
    const checked = await check(draft);
    await rename(draft, path);
    syncPath(dirname(path));
    return checked;
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    await file.close();
    discard();
  }
}
