import { inspect } from "node:util";
import {
  clock,
  inputStreams,
  lifecycleHooks,
  localsAPI,
  logger,
  realtimeStreams,
  resetIdempotencyKeyCatalog,
  resourceCatalog,
  sessionStreams,
  TaskRunContext,
  TaskRunExecution,
  type TaskRunExecutionResult,
  type TaskRunInternalError,
  type TriggerConfig,
  taskContext,
  usage,
  waitUntil,
} from "@trigger.dev/core/v3";
import { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import {
  DevUsageManager,
  StandardLifecycleHooksManager,
  StandardLocalsManager,
  StandardWaitUntilManager,
  TaskExecutor,
  type TaskExecutorOptions,
} from "@trigger.dev/core/v3/workers";
import { refuseCalls, refuseSubscriptions } from "../refusal.js";
import { consoleLogger } from "./logger.js";
import { metadata } from "./metadata.js";
import { throwWithSources } from "./stacks.js";
import { waits } from "./waits.js";

// Registered on import: the hooks of a task file that loaded earlier would vanish without a word.
const hooks = new StandardLifecycleHooksManager();
const locals = new StandardLocalsManager();
const deferred = new StandardWaitUntilManager();
const usageClock = new DevUsageManager();
lifecycleHooks.setGlobalLifecycleHooksManager(hooks);
localsAPI.setGlobalLocalsManager(locals);
waitUntil.setGlobalManager(deferred);
usage.setGlobalUsageManager(usageClock);
// Core reads this for usage and for every span. Its own clocks cost several times as much, and can be set back.
clock.setGlobalClock({
  preciseNow() {
    const ms = performance.timeOrigin + performance.now();
    return [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];
  },
  reset() {},
});

// Without a manager, the SDK would let a write go nowhere and a read wait for ever.
refuseSubscriptions();
refuseCalls(realtimeStreams, {
  pipe: "streams.pipe(), streams.writer() or metadata.stream()",
  append: "streams.append()",
});
refuseCalls(inputStreams, {
  on: "streams.input().on()",
  once: "streams.input().once()",
  peek: "streams.input().peek()",
});
refuseCalls(sessionStreams, { on: "session streams", once: "session streams", peek: "session streams" });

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

  let cancel: (() => void) | undefined;

  async function attempt(execution: TaskRunExecution, signal: AbortSignal, beforeRun: () => Promise<void>) {
    const task = resourceCatalog.getTask(execution.task.id);
    if (!task) throw new Error(`This worker has no task "${execution.task.id}".`);
    const ctx = TaskRunContext.parse(execution);
    taskContext.setGlobalTaskContext({ ctx, worker: WORKER });
    metadata.runId = ctx.run.id;
    metadata.runIdIsRoot = ctx.run.rootTaskRunId === undefined;

    const run: typeof task.fns.run = (...parameters) =>
      beforeRun()
        .then(() => task.fns.run(...parameters))
        .catch(throwWithSources);
    // The executor writes the run's maxAttempts into the policy that it is given, so it gets a copy. It is not given
    // the config's `retries`, whose `enabledInDev` would turn retries and `catchError` off in tests.
    const policy = task.retry ?? config.retries?.default;
    const retry = policy && { ...policy };
    const executor = new TaskExecutor({ ...task, retry, fns: { ...task.fns, run } }, telemetry);
    const { result } = await executor.execute(execution, ctx, signal);
    if (!result) throw new Error("A middleware returned without calling next().");
    return result;
  }

  return {
    async execute(execution: TaskRunExecution, beforeRun: () => Promise<void>): Promise<TaskRunExecutionResult> {
      const failure = (code: TaskRunInternalError["code"], message?: string): TaskRunExecutionResult => ({
        ok: false,
        id: execution.run.id,
        error: { type: "INTERNAL_ERROR", code, message },
      });
      const controller = new AbortController();
      let cancelHooks: Promise<void> | undefined;
      usageClock.setInitialState({ cpuTime: execution.run.durationMs ?? 0, costInCents: 0 });
      const measurement = usageClock.start();

      const result = await new Promise<TaskRunExecutionResult>((resolve, reject) => {
        cancel = () => {
          controller.abort("run cancelled");
          cancelHooks = hooks.callOnCancelHookListeners().catch(console.error);
          // A cancelled run is never resumed, so a waiting one has nothing more to do.
          void cancelHooks.then(() => waits.isOpen && resolve(failure("TASK_RUN_CANCELLED")));
        };
        attempt(TaskRunExecution.parse(execution), controller.signal, beforeRun).then(resolve, reject);
      }).catch((error) => {
        console.error(error);
        return failure("TASK_EXECUTION_FAILED", inspect(error));
      });

      cancel = undefined;
      await cancelHooks;
      await metadata.flush();
      const durationMs = usageClock.stop(measurement).cpuTime;
      for (const manager of [hooks, locals, deferred, usageClock, metadata]) manager.reset();
      resetIdempotencyKeyCatalog();
      taskContext.disable();
      return { ...result, usage: { durationMs } };
    },

    cancel: () => cancel?.(),
  };
}
