import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TriggerClient } from "@trigger.dev/sdk";
import { expect } from "vitest";
import { startRunner } from "../../../trigger/runner/runner.js";

export const PROBE_CONFIG = join(import.meta.dirname, "project/trigger.config.ts");

/** An orphan that was killed stays a zombie until init collects it, which in a container may be never. */
export function isAlive(pid) {
  try {
    return process.platform === "linux"
      ? !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ")
      : process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** What the probe tasks wrote down in `folder`, one entry for each hook that fired. */
export function traceIn(folder) {
  const file = join(folder, "trace");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** A runner with a real client. By default it runs the probe tasks, which do what their payload says. */
export async function startProbeRunner(options = {}) {
  const folder = mkdtempSync(join(tmpdir(), "probe-"));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  const ended = [];
  const problems = [];
  const runner = await startRunner({
    configFile: PROBE_CONFIG,
    workers: 2,
    // Otherwise a test that runs at the new year in Tokyo would see one run more.
    skipSchedules: true,
    onRunEnded: (run) => ended.push(run),
    onProblem: (message, error) => problems.push(`${message} ${error ?? ""}`),
    ...options,
    env: { PROBE_FOLDER: folder, ...options.env },
  }).catch((error) => {
    removeFolder();
    throw error;
  });
  const client = new TriggerClient({ baseURL: runner.url, accessToken: runner.secretKey });
  const trace = (id, hook) => traceIn(folder).filter((entry) => entry.runId === id && (!hook || entry.hook === hook));

  const probe = {
    runner,
    client,
    folder,
    ended,
    problems,
    trace,
    hooks: (id) => trace(id).map(({ hook }) => hook),
    trigger: async (payload = {}, { task = "probe", ...rest } = {}) =>
      (await client.tasks.trigger(task, payload, rest)).id,
    status: async (id) => (await client.runs.retrieve(id)).status,
    open: (gate) => writeFileSync(join(folder, gate), ""),
    async reached(id, hook = "run") {
      await expect.poll(() => trace(id, hook)).not.toEqual([]);
      return trace(id, hook)[0];
    },
    async end(id) {
      await expect.poll(() => ended.some((run) => run.id === id)).toBe(true);
      return client.runs.retrieve(id);
    },
    run: async (payload, triggerOptions) => probe.end(await probe.trigger(payload, triggerOptions)),
    async stop() {
      await runner.stop();
      removeFolder();
    },
  };
  return probe;
}
