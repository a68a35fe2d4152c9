import { AsyncLocalStorage } from "node:async_hooks";
import { inspect } from "node:util";
import { usage } from "@trigger.dev/core/v3";
import { hideSecrets } from "../../library/log.js";
import { ownServer } from "../../library/process-state.js";
import { HEARTBEAT_MS, type ToWorker, type WorkerSettings } from "../protocol.js";
import { createExecutor } from "./executor.js";
import { metadata } from "./metadata.js";
import { loadProject, type ProjectModules } from "./project.js";
import { send } from "./send.js";
import { waits } from "./waits.js";

/** The attempt that began the work at hand. On Trigger.dev, what an attempt leaves behind ends with its process. */
const origin = new AsyncLocalStorage<{ hasEnded: boolean }>();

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

  const { file, leavesDispatch, test }: WorkerSettings = JSON.parse(String(process.argv[2]));
  if (leavesDispatch) ownServer.dispatch = (followUps) => send({ type: "dispatch", followUps });
  const moveDate = test && (await import("./test-time.js")).useTestTime(test);
  const project = await loadProject(modules, file).catch((error: Error) => {
    send({ type: "unloadable", message: error.message });
  });
  if (!project) return;

  const executor = createExecutor(project.config);
  process.on("message", async (message: ToWorker) => {
    if (message.type === "cancel") return executor.cancel();
    moveDate?.(message.aheadMs);
    if (message.type === "resume") return waits.resume(message.id, message.waitpoints);

    const heartbeat = setInterval(() => {
      send({ type: "heartbeat", usedMs: usage.sample()?.cpuTime ?? 0 });
      void metadata.flush();
    }, HEARTBEAT_MS);
    const attempt = { hasEnded: false };
    const result = await origin.run(attempt, executor.execute, message.execution, async () => {
      if (message.hold) await new Promise(() => send({ type: "held" }));
    });
    attempt.hasEnded = true;
    clearInterval(heartbeat);
    send({ type: "ended", result, rss: process.memoryUsage.rss(), isSpent: waits.isOpen || isTainted });
  });
  send({ type: "ready", manifest: project.manifest, rss: process.memoryUsage.rss() });
}
