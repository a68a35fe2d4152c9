import { inspect } from "node:util";
import {
  lifecycleHooks,
  localsAPI,
  logger,
  resetIdempotencyKeyCatalog,
  resourceCatalog,
  TaskRunContext,
  TaskRunExecution,
  type TaskRunExecutionResult,
  type TriggerConfig,
  taskContext,
  waitUntil,
} from "@trigger.dev/core/v3";
import { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import {
  StandardLifecycleHooksManager,
  StandardLocalsManager,
  StandardWaitUntilManager,
  TaskExecutor,
  type TaskExecutorOptions,
} from "@trigger.dev/core/v3/workers";
import { consoleLogger } from "./logger.js";

// Registered on import: the hooks of a task file that loaded earlier would vanish without a word.
const hooks = new StandardLifecycleHooksManager();
const locals = new StandardLocalsManager();
const deferred = new StandardWaitUntilManager();
lifecycleHooks.setGlobalLifecycleHooksManager(hooks);
localsAPI.setGlobalLocalsManager(locals);
waitUntil.setGlobalManager(deferred);

const WORKER = { id: "embedded", version: "embedded", contentHash: "embedded", engine: "V2" } as const;

/** Runs attempts through the SDK's own executor. The SDK's context is global, so only one may run at a time. */
export function createExecutor(config: TriggerConfig) {
  const tracer = new TriggerTracer({ name: "embedded", version: "0" });
  logger.setGlobalTaskLogger(consoleLogger(tracer, config.logLevel));
  // Nothing collects telemetry here, so spans go to OpenTelemetry's no-op tracer and the console is left as it is.
  const telemetry = {
    tracer,
    consoleInterceptor: { intercept: (_console, attempt) => attempt() },
  } as TaskExecutorOptions;

  let controller: AbortController | undefined;
  let cancelHooks: Promise<void> | undefined;

  async function attempt(execution: TaskRunExecution, signal: AbortSignal, beforeRun: () => Promise<void>) {
    const task = resourceCatalog.getTask(execution.task.id);
    if (!task) throw new Error(`This worker has no task "${execution.task.id}".`);
    const ctx = TaskRunContext.parse(execution);
    taskContext.setGlobalTaskContext({ ctx, worker: WORKER });

    const run: typeof task.fns.run = (...parameters) => beforeRun().then(() => task.fns.run(...parameters));
    // The executor writes the run's maxAttempts into the policy that it is given, so it gets a copy.
    const retry = structuredClone(task.retry ?? config.retries?.default);
    const executor = new TaskExecutor({ ...task, retry, fns: { ...task.fns, run } }, telemetry);
    const { result } = await executor.execute(execution, ctx, signal);
    if (!result) throw new Error("A middleware returned without calling next().");
    return result;
  }

  return {
    async execute(execution: TaskRunExecution, beforeRun: () => Promise<void>): Promise<TaskRunExecutionResult> {
      controller = new AbortController();
      try {
        return await attempt(TaskRunExecution.parse(execution), controller.signal, beforeRun);
      } catch (error) {
        console.error(error);
        return {
          ok: false,
          id: execution.run.id,
          error: { type: "INTERNAL_ERROR", code: "TASK_EXECUTION_FAILED", message: inspect(error) },
        };
      } finally {
        await cancelHooks;
        controller = undefined;
        for (const manager of [hooks, locals, deferred]) manager.reset();
        resetIdempotencyKeyCatalog();
        taskContext.disable();
      }
    },

    cancel(): void {
      if (!controller) return;
      controller.abort("run cancelled");
      cancelHooks = hooks.callOnCancelHookListeners().catch(console.error);
    },
  };
}
