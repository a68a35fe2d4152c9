import { clearInterval, setInterval } from "node:timers";
import { inspect } from "node:util";
import {
  type ApiClient,
  resourceCatalog,
  TaskRunContext,
  TaskRunExecution,
  type TaskRunExecutionResult,
  type TaskRunInternalError,
  type TriggerConfig,
  taskContext,
} from "@trigger.dev/core/v3";
import { TriggerTracer } from "@trigger.dev/core/v3/tracer";
import {
  DevUsageManager,
  StandardInputStreamManager,
  StandardLifecycleHooksManager,
  StandardLocalsManager,
  StandardWaitUntilManager,
  TaskExecutor,
  type TaskExecutorOptions,
} from "@trigger.dev/core/v3/workers";
import { type FromWorker, HEARTBEAT_MS, type LogEntry, type ToWorker, type WorkerSettings } from "../protocol.js";
import { asPlainData, consoleLogger } from "./logger.js";
import { Metadata } from "./metadata.js";
import { never, type Registry } from "./registry.js";
import { noSessions, Streams } from "./streams.js";
import { Waits } from "./waits.js";

/** What an attempt needs of the worker that executes it. */
export type Host = {
  config: Partial<TriggerConfig>;
  client: ApiClient;
  test: WorkerSettings["test"];
  send(message: FromWorker): void;
  /** Sees what `run` throws, before the hooks do. */
  onThrow?(error: unknown): void;
};

export type ExecuteMessage = Extract<ToWorker, { type: "execute" }>;

const WORKER = { id: "embedded", version: "embedded", contentHash: "embedded", engine: "V2" } as const;

// Nothing collects telemetry here, so spans go to OpenTelemetry's no-op tracer and the console is left as it is.
const tracer = new TriggerTracer({ name: "embedded", version: "0" });
const TELEMETRY = {
  tracer,
  consoleInterceptor: { intercept: (_console, attempt) => attempt() },
} as TaskExecutorOptions;

/** Core reads this for usage and for every span. Its own clocks cost several times as much, and can be set back. */
const STEADY_CLOCK = {
  preciseNow() {
    const ms = performance.timeOrigin + performance.now();
    return [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];
  },
  reset() {},
};

/** One attempt on its way through the SDK's own executor, with a set of core's managers that is its alone. */
export class Execution {
  readonly ctx: TaskRunContext;
  readonly metadata: Metadata;
  readonly waits: Waits;
  /** How far a test has moved the run's clock. */
  aheadMs: number;
  hasEnded = false;
  isAbandoned = false;

  readonly #execution: TaskRunExecution;
  readonly #holds: boolean;
  readonly #registry: Registry;
  readonly #hooks = new StandardLifecycleHooksManager();
  readonly #usage = new DevUsageManager();
  readonly #streams: Streams;
  readonly #inputs: StandardInputStreamManager;
  readonly #controller = new AbortController();
  #heartbeat?: NodeJS.Timeout;
  #cancel?: () => void;

  /** Puts its managers into `registry`, which must be the one that the SDK sees during every other call. */
  constructor(
    message: ExecuteMessage,
    registry: Registry,
    readonly host: Host,
  ) {
    const { client, config } = host;
    this.#execution = TaskRunExecution.parse(message.execution);
    this.#holds = message.hold;
    this.#registry = registry;
    this.aheadMs = message.aheadMs;
    this.ctx = TaskRunContext.parse(this.#execution);
    this.metadata = new Metadata(client);
    this.metadata.runId = this.ctx.run.id;
    this.metadata.runIdIsRoot = this.ctx.run.rootTaskRunId === undefined;
    this.waits = new Waits(this.ctx, this.metadata.flush.bind(this.metadata), this.#send.bind(this));
    this.#streams = new Streams(client, client.baseUrl);
    this.#inputs = new StandardInputStreamManager(client, client.baseUrl);
    this.#inputs.setRunId(this.ctx.run.id, "v2");
    // The project's hooks are in maps, which are shared. The lists hold one attempt's listeners, and are not.
    const sharedHooks = Object.entries(Object(registry["lifecycle-hooks"])).filter(([, part]) => part instanceof Map);

    Object.assign(registry, {
      "intake-execution": this,
      "lifecycle-hooks": Object.assign(this.#hooks, Object.fromEntries(sharedHooks)),
      "run-metadata": this.metadata,
      "realtime-streams": this.#streams,
      "input-streams": this.#inputs,
      "session-streams": noSessions,
      "wait-until": new StandardWaitUntilManager(),
      // Core makes one when it needs one.
      "idempotency-key-catalog": undefined,
      runtime: this.waits,
      locals: new StandardLocalsManager(),
      usage: this.#usage,
      clock: STEADY_CLOCK,
      logger: consoleLogger(this.ctx, tracer, config.logLevel),
    });
  }

  /** Never rejects. */
  async run(): Promise<TaskRunExecutionResult> {
    const failure = (code: TaskRunInternalError["code"], message?: string): TaskRunExecutionResult => ({
      ok: false,
      id: this.ctx.run.id,
      error: { type: "INTERNAL_ERROR", code, message },
    });
    this.#usage.setInitialState({ cpuTime: this.#execution.run.durationMs ?? 0, costInCents: 0 });
    const measurement = this.#usage.start();
    this.#heartbeat = setInterval(() => {
      this.#send({ type: "heartbeat", usedMs: this.#usage.sample()?.cpuTime ?? 0 });
      void this.metadata.flush();
    }, HEARTBEAT_MS);

    let cancelHooks: Promise<void> | undefined;
    const result = await new Promise<TaskRunExecutionResult>((resolve, reject) => {
      this.#cancel = () => {
        this.#controller.abort("run cancelled");
        cancelHooks = this.#hooks.callOnCancelHookListeners().catch(console.error);
        // A cancelled run is never resumed, so a waiting one has nothing more to do.
        void cancelHooks.then(() => this.waits.isOpen && resolve(failure("TASK_RUN_CANCELLED")));
      };
      this.#execute().then(resolve, reject);
    }).catch((error) => {
      console.error(error);
      return failure("TASK_EXECUTION_FAILED", inspect(error));
    });

    this.#cancel = undefined;
    await cancelHooks;
    await this.metadata.flush();
    this.#end();
    return { ...result, usage: { durationMs: this.#usage.stop(measurement).cpuTime } };
  }

  receive(message: Exclude<ToWorker, ExecuteMessage>): void {
    if (message.type === "cancel") this.#cancel?.();
    else {
      this.aheadMs = message.aheadMs;
      this.waits.resume(message.id, message.waitpoints);
    }
  }

  /** The nearest thing to a kill that leaves the process alive: the signal aborts, and no hook or wait goes on. */
  abandon(): void {
    this.isAbandoned = true;
    this.#registry["lifecycle-hooks"] = new StandardLifecycleHooksManager();
    this.#end();
    this.#controller.abort("run crashed");
  }

  record(entry: Omit<LogEntry, "attempt">): void {
    if (!this.host.test) return;
    const properties = entry.properties && { properties: asPlainData(entry.properties) };
    this.#send({ type: "log", entry: { ...entry, ...properties, attempt: this.ctx.attempt.number } });
  }

  async #execute(): Promise<TaskRunExecutionResult> {
    const { ctx } = this;
    const task = resourceCatalog.getTask(ctx.task.id);
    if (!task) throw new Error(`This worker has no task "${ctx.task.id}".`);
    taskContext.setGlobalTaskContext({ ctx, worker: WORKER });

    const run: typeof task.fns.run = async (...parameters) => {
      if (this.#holds) this.#send({ type: "held" });
      if (this.#holds || this.isAbandoned) return never();
      try {
        return await task.fns.run(...parameters);
      } catch (error) {
        this.host.onThrow?.(error);
        throw error;
      } finally {
        // Otherwise the rest of a middleware would run.
        if (this.isAbandoned) await never();
      }
    };
    // The executor writes the run's maxAttempts into the policy that it is given, so it gets a copy. It is not given
    // the config's `retries`, whose `enabledInDev` would turn retries and `catchError` off in tests.
    const policy = task.retry ?? this.host.config.retries?.default;
    const executor = new TaskExecutor(
      { ...task, retry: policy && { ...policy }, fns: { ...task.fns, run } },
      TELEMETRY,
    );
    const { result } = await executor.execute(this.#execution, ctx, this.#controller.signal);
    if (!result) throw new Error("A middleware returned without calling next().");
    await this.#streams.finish();
    return result;
  }

  #send(message: FromWorker): void {
    if (!this.hasEnded) this.host.send(message);
  }

  #end(): void {
    this.hasEnded = true;
    clearInterval(this.#heartbeat);
    this.#streams.cutOff();
    // Its `reset` would reject a `once` that the task has left open, where nothing catches that.
    this.#inputs.setRunId("");
    this.#inputs.disconnect();
  }
}
