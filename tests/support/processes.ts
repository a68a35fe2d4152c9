import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** The Node processes that `parent` has started: a server's workers, and its embedded database. */
export async function nodeChildrenOf(parent: number): Promise<{ pid: number; command: string }[]> {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="]);
  return stdout.split("\n").flatMap((line) => {
    const [, pid, ppid, command = ""] = /^\s*(\d+)\s+(\d+)\s+(.*)$/.exec(line) ?? [];
    return Number(ppid) === parent && command.startsWith(process.execPath) ? [{ pid: Number(pid), command }] : [];
  });
}
