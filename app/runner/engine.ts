import type { RunStatus, TaskManifest, TaskRunExecutionResult } from "@trigger.dev/core/v3";
import { setAlarm } from "./alarm.js";
import { type Attempt, startAttempt } from "./attempt.js";
import { delayEnd, durationMs } from "./duration.js";
import { Interruptions } from "./interruptions.js";
import { limitsOf } from "./limits.js";
import { type Capacity, hasRoom } from "./machines.js";
import type { WorkerPool } from "./pool.js";
import type { Manifest } from "./protocol.js";
import { RunQueue } from "./queue.js";
import { createRun, executionOf, type Run, type Trigger } from "./run.js";
import { RunStore } from "./run-store.js";
import { verdictOn } from "./verdict.js";
import type { WorkerProcess } from "./worker-process.js";

/** Through a shorter retry wait, Trigger.dev keeps a run EXECUTING, with its concurrency slots and its turn. */
const LONG_WAIT_MS = 30_000;

type EngineOptions = {
  manifest: Manifest;
  pool: WorkerPool;
  capacity: Capacity;
  skipWaits: boolean;
  onRunEnded(run: Run): void;
};

/** Takes each run from its trigger to its final status, by Trigger.dev's rules. */
export class Engine {
  readonly runs = new RunStore();
  readonly interruptions = new Interruptions();
  readonly #options: EngineOptions;
  readonly #tasks: Map<string, TaskManifest>;
  readonly #queue = new RunQueue();
  readonly #executing = new Map<Run, Attempt>();
  #stopped = false;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.#tasks = new Map(options.manifest.tasks.map((task) => [task.id, task]));
    options.pool.onChange = () => this.#startWhatFits();
  }

  /** Throws a RangeError for an option that cannot be read. */
  trigger(trigger: Trigger): { id: string; isCached: boolean } {
    const repeated = this.runs.repeatedBy(trigger);
    if (repeated) return { id: repeated.id, isCached: true };

    const task = this.#tasks.get(trigger.taskId);
    const run = createRun(trigger, task);
    const ttl = durationMs("ttl", run.ttl);
    run.delayedUntil = delayEnd(run.options.delay);
    this.runs.add(run);
    const parent = this.runs.get(run.options.parentRunId ?? "");
    if (parent) {
      parent.children ??= [];
      parent.children.push(run);
    }

    if (task) {
      run.status = "DELAYED";
      this.#waitUntil(run, run.delayedUntil ?? 0, () => {
        run.status = "QUEUED";
        if (ttl) run.clearAlarm = setAlarm(Date.now() + ttl, () => this.#expire(run));
        this.#enqueue(run, Date.now());
      });
    }
    return { id: run.id, isCached: false };
  }

  replay({ taskId, payload, options: { tags, concurrencyKey, metadata } }: Run): { id: string } {
    return { id: this.trigger({ taskId, payload, options: { tags, concurrencyKey, metadata }, isReplay: true }).id };
  }

  cancel(run: Run): void {
    if (run.finishedAt !== undefined) return;
    this.#executing.get(run)?.cancel();
    run.error = { type: "STRING_ERROR", raw: "Canceled by user" };
    const children = run.children ?? [];
    this.#end(run, "CANCELED");
    for (const child of children) this.cancel(child);
    this.#startWhatFits();
  }

  /** A run whose task is missing will never start, so it does not count. */
  get isBusy(): boolean {
    const mayGoOn = (run: Run) => run.finishedAt === undefined && this.#tasks.has(run.taskId);
    return !this.#stopped && (this.#executing.size > 0 || [...this.runs.all()].some(mayGoOn));
  }

  /** From here on no run starts or ends, whatever becomes of the workers. */
  stop(): void {
    this.#stopped = true;
    for (const run of this.runs.all()) run.clearAlarm?.();
  }

  #waitUntil(run: Run, time: number, proceed: () => void): void {
    if (this.#stopped) return;
    if (this.#options.skipWaits || time <= Date.now()) proceed();
    else run.clearAlarm = setAlarm(time, proceed);
  }

  #enqueue(run: Run, time: number): void {
    this.#queue.add(run, limitsOf(run, this.#taskOf(run), this.#options.manifest), time);
    this.#startWhatFits();
  }

  #startWhatFits(): void {
    const { pool, capacity } = this.#options;
    while (!this.#stopped) {
      const executing = [...this.#executing.keys()];
      const next = this.#queue.next((demand) => hasRoom(capacity, executing, demand));
      if (!next) break;
      const worker = pool.take();
      if (!worker) {
        pool.grow(this.#queue.size);
        break;
      }
      next.take();
      void this.#attempt(next.run, worker);
    }
  }

  async #attempt(run: Run, worker: WorkerProcess): Promise<void> {
    const startedAt = Date.now();
    run.clearAlarm?.();
    run.status = "EXECUTING";
    run.startedAt ??= startedAt;
    run.attempts++;
    const attempt = startAttempt(worker, executionOf(run, this.#taskOf(run)), this.interruptions.take(run.taskId));

    this.#executing.set(run, attempt);
    const result = await attempt.result;
    this.#executing.delete(run);
    if (this.#stopped) return;

    run.durationMs += Date.now() - startedAt;
    this.#options.pool.giveBack(worker);
    if (run.finishedAt === undefined) this.#settle(run, result);
    else this.#queue.release(run);
    this.#startWhatFits();
  }

  #settle(run: Run, result: TaskRunExecutionResult): void {
    if (result.ok) {
      run.output = { data: result.output, dataType: result.outputType };
      this.#end(run, "COMPLETED");
      return;
    }
    const verdict = verdictOn(result, run, this.#taskOf(run));
    if ("status" in verdict) {
      run.error = result.error;
      this.#end(run, verdict.status);
      return;
    }
    const isLong = verdict.retryAt - Date.now() >= LONG_WAIT_MS;
    if (isLong) {
      run.status = "QUEUED";
      this.#queue.release(run);
    }
    run.machine = verdict.machine;
    this.#waitUntil(run, verdict.retryAt, () => this.#enqueue(run, isLong ? Date.now() : run.createdAt));
  }

  #expire(run: Run): void {
    run.error = { type: "STRING_ERROR", raw: `Run expired because the TTL (${run.ttl}) was reached` };
    this.#end(run, "EXPIRED");
  }

  #end(run: Run, status: RunStatus): void {
    run.status = status;
    run.finishedAt = Date.now();
    run.clearAlarm?.();
    run.clearAlarm = run.children = undefined;
    this.#queue.remove(run);
    // A cancelled attempt keeps its slots until it has really stopped.
    if (!this.#executing.has(run)) this.#queue.release(run);
    this.runs.noteEnded(run);
    this.#options.onRunEnded(run);
  }

  #taskOf(run: Run): TaskManifest {
    const task = this.#tasks.get(run.taskId);
    if (!task) throw new Error(`Run ${run.id} left PENDING_VERSION without a task.`);
    return task;
  }
}
