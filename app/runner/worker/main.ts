import { inspect } from "node:util";
import { hideSecrets } from "../../../trigger/lifecycle/log.js";
import type { FromWorker, ToWorker } from "../protocol.js";
import { createExecutor } from "./executor.js";
import { loadProject, type ProjectModules } from "./project.js";

const HEARTBEAT_MS = 30_000;

// A send fails only when the runner is gone, and then there is nobody to tell.
const send = (message: FromWorker) => void process.send?.(message, () => {});

/** The life of a worker process: load the project, then execute one attempt at a time until the runner ends it. */
export async function serve(modules: ProjectModules): Promise<void> {
  // Ctrl-C is the runner's to act on. A worker that died of it would look like a crash.
  process.on("SIGINT", () => {});
  process.on("uncaughtException", (error) => {
    const message = hideSecrets(inspect(error));
    console.error(message);
    send({
      type: "uncaught",
      error: { type: "INTERNAL_ERROR", code: "TASK_RUN_UNCAUGHT_EXCEPTION", message },
    });
  });

  const project = await loadProject(modules).catch((error: Error) => {
    send({ type: "unloadable", message: error.message });
  });
  if (!project) return;

  const executor = createExecutor(project.config);
  process.on("message", async (message: ToWorker) => {
    if (message.type === "cancel") return executor.cancel();
    const heartbeat = setInterval(send, HEARTBEAT_MS, { type: "heartbeat" });
    const result = await executor.execute(message.execution, async () => {
      if (message.hold) await new Promise(() => send({ type: "held" }));
    });
    clearInterval(heartbeat);
    send({ type: "ended", result, rss: process.memoryUsage.rss() });
  });
  send({ type: "ready", manifest: project.manifest, rss: process.memoryUsage.rss() });
}
