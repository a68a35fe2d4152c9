// What a deployed worker does with its task: one attempt through the SDK's executor, in a process that then ends.
import { once } from "node:events";
import {
  apiClientManager,
  lifecycleHooks,
  localsAPI,
  resourceCatalog,
  runMetadata,
  TaskRunContext,
  TaskRunExecution,
  taskContext,
} from "@trigger.dev/core/v3";
import { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import * as workers from "@trigger.dev/core/v3/workers";

// A real worker has a manager for each part of the SDK, so none of them is the hooks' doing.
globalThis.managers = workers;
resourceCatalog.setGlobalResourceCatalog(new workers.StandardResourceCatalog());
resourceCatalog.setCurrentFileContext("task.js", "task.js");
lifecycleHooks.setGlobalLifecycleHooksManager(new workers.StandardLifecycleHooksManager());
localsAPI.setGlobalLocalsManager(new workers.StandardLocalsManager());
runMetadata.setGlobalManager(new workers.StandardMetadataManager(apiClientManager.clientOrThrow()));

/** The task's work. It lets the benchmark count the round trips so far. */
export async function work() {
  process.send("running");
  await once(process, "message");
}

export async function execute(id) {
  const execution = TaskRunExecution.parse(JSON.parse(process.argv[2]));
  const ctx = TaskRunContext.parse(execution);
  taskContext.setGlobalTaskContext({ ctx, worker: { id: "bench", version: "1", contentHash: "1", engine: "V2" } });
  const executor = new workers.TaskExecutor(resourceCatalog.getTask(id), {
    tracer: new TriggerTracer({ name: "bench", version: "1" }),
    consoleInterceptor: { intercept: (_console, attempt) => attempt() },
  });
  const { result } = await executor.execute(execution, ctx, new AbortController().signal);
  const { user, system } = process.cpuUsage();
  process.send({ result, cpuMs: (user + system) / 1000 }, () => process.exit());
}
