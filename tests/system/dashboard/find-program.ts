import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Debian keeps servers in /usr/sbin, which is on root's PATH only. */
export function findProgram(name: string): string {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!found) throw new Error(`This test needs ${name} on the PATH.`);
  return found;
}
