import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import postgres from "postgres";
import { onTestFinished } from "vitest";
import { startEmbeddedDatabase } from "../../../db/embedded/start.js";

// Each of these lasts until the end of the test that calls it.

export function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), "intake-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export async function start(dataDir?: string) {
  const problems: string[] = [];
  const database = await startEmbeddedDatabase({ dataDir, onProblem: (message) => problems.push(message) });
  onTestFinished(database.stop);
  return Object.assign(database, { problems });
}

export function connect(url: string, options = {}) {
  const sql = postgres(url, { prepare: false, backoff: () => 0.05, onnotice: () => {}, ...options });
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

/** Runs a module in a process group of its own, and collects the lines that it prints. */
export function runScript(source: string, ...args: string[]) {
  const child = spawn(process.execPath, ["--input-type=module", "-e", source, ...args], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  onTestFinished(() => void child.kill("SIGKILL"));
  return { pid: Number(child.pid), lines, closed: once(child, "close") };
}
