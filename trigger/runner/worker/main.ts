import { AsyncLocalStorage } from "node:async_hooks";
import { performance } from "node:perf_hooks";
import { inspect } from "node:util";
import { apiClientManager } from "@trigger.dev/core/v3";
import { hideSecrets } from "../../library/log.js";
import { ownServer } from "../../library/process-state.js";
import type { Fetched, FromWorker, ToWorker, WorkerSettings } from "../protocol.js";
import { Execution } from "./execution.js";
import { loadProject, type ProjectModules } from "./project.js";
import { sdkRegistry } from "./registry.js";
import { mapStacks } from "./stacks.js";

/** The attempt that began the work at hand. On Trigger.dev, what an attempt leaves behind ends with its process. */
const origin = new AsyncLocalStorage<Execution>();

/** A send fails only when the runner is gone, and then there is nobody to tell. */
const send = (message: FromWorker) => void process.send?.(message, () => {});

/** The life of a worker process: load the project, then execute one attempt at a time until the runner ends it. */
export async function serve(modules: ProjectModules): Promise<void> {
  // Ctrl-C is the runner's to act on. A worker that died of it would look like a crash.
  process.on("SIGINT", () => {});
  let isTainted = false;
  process.on("uncaughtException", (error) => {
    const message = hideSecrets(inspect(error));
    console.error(message);
    isTainted = true;
    // The attempt that is running now is not to blame, and may finish.
    if (origin.getStore()?.hasEnded) return;
    send({ type: "uncaught", error: { type: "INTERNAL_ERROR", code: "TASK_RUN_UNCAUGHT_EXCEPTION", message } });
  });

  const { file, server, test }: WorkerSettings = JSON.parse(String(process.argv[2]));
  if (server) ownServer.link = { ...server, followUp: (followUps) => send({ type: "committed", followUps }) };
  const forTests = test && (await import("./test-process.js"));
  forTests?.reportToTest(send);
  const client = apiClientManager.clientOrThrow();
  const project = await loadProject(modules, file).catch((error: Error) => {
    send({ type: "unloadable", message: error.message });
  });
  if (!project) return;

  const host = { config: project.config, client, test, send, onThrow: mapStacks };
  let latest: Execution | undefined;
  process.on("message", async (message: ToWorker | Fetched) => {
    if (message.type === "fetched") return;
    if (message.type === "execute") latest = new Execution(message, sdkRegistry(), host);
    else latest?.receive(message);
    const execution = latest;
    if (execution) forTests?.moveDateFor(execution);
    if (!execution || message.type !== "execute") return;

    const before = performance.eventLoopUtilization();
    const result = await origin.run(execution, () => execution.run());
    forTests?.moveDateFor(execution);
    const waitedMs = performance.eventLoopUtilization(before).idle;
    const isSpent = execution.waits.isOpen || isTainted;
    send({ type: "ended", result, rss: process.memoryUsage.rss(), waitedMs, isSpent });
  });
  send({ type: "ready", manifest: project.manifest, rss: process.memoryUsage.rss() });
}
