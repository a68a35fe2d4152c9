import type { TaskManifest, TaskRunError, TaskRunExecution, TaskRunExecutionResult } from "@trigger.dev/core/v3";
import { type AttemptOptions, startAttempt, type WorkerAttempt } from "./attempt.js";
import { findDeadlocks } from "./deadlock.js";
import { Interruptions } from "./interruptions.js";
import { Limits } from "./limits.js";
import { type Capacity, hasProcess, hasRoom, mostProcesses } from "./machines.js";
import type { Manifest, Pool, WaitRequest, Worker } from "./protocol.js";
import { RunQueue } from "./queue.js";
import { hasEnded, type Run } from "./run.js";
import { isOver, outcomeOf, type Wait } from "./waits.js";

/** Trigger.dev lets a deadlock last, so a task may count on seeing one and cancelling a run. */
const DEADLOCK_GRACE_MS = 20_000;

export type SchedulerOptions = {
  manifest: Manifest;
  pool: Pool;
  capacity: Capacity;
  /** Each task file gets workers of its own, which import no other, as on Trigger.dev. */
  isolatesFiles: boolean;
  onProblem(message: string): void;
};

/** What the scheduler asks of the engine. */
type Lifecycle = {
  taskOf(run: Run): TaskManifest;
  begin(run: Run): TaskRunExecution;
  settle(run: Run, result: TaskRunExecutionResult): void;
  fail(run: Run, error: TaskRunError): void;
  waitFor(request: WaitRequest): Wait;
};

/** Decides which runs execute: it starts the queued ones that have room, and resumes those whose wait is over. */
export class Scheduler {
  readonly queue = new RunQueue();
  readonly limits: Limits;
  readonly attempts = new Map<Run, WorkerAttempt>();
  /** The attempts that stand still. They keep their process and their slots, and leave their worker's place free. */
  readonly waits = new Map<Run, Wait[]>();

  /** For tests. */
  readonly interruptions = new Interruptions();
  /** For tests: by task id, what makes an attempt in place of a worker. */
  readonly stubs = new Map<string, (options: AttemptOptions) => WorkerAttempt>();
  /** For tests: called after anything has happened. */
  onChange?: () => void;

  readonly #options: SchedulerOptions;
  readonly #engine: Lifecycle;
  readonly #deadlocked = new Set<Run>();
  #stopped = false;

  constructor(options: SchedulerOptions, engine: Lifecycle) {
    this.#options = options;
    this.#engine = engine;
    this.limits = new Limits(options.manifest);
    options.pool.onChange = () => this.fill();
  }

  /** Whether nothing more happens until time passes or a call arrives. */
  get isIdle(): boolean {
    return this.attempts.size === this.waits.size && !this.#next();
  }

  enqueue(...runs: Run[]): void {
    for (const run of runs) this.queue.add(run, this.limits.of(run, this.#engine.taskOf(run)));
    // A batch's runs are queued before their parent waits, and a look for each would be wasted.
    if (this.waits.size > 0 && runs.some((run) => run.delayedUntil || run.attempts > 0)) this.#lookForDeadlock();
    this.fill();
  }

  /** For a run that has ended. A cancelled attempt keeps its slots until it has really stopped. */
  remove(run: Run): void {
    this.queue.remove(run);
    this.waits.delete(run);
    const attempt = this.attempts.get(run);
    if (attempt) attempt.cancel();
    else this.queue.release(run);
  }

  /** Resolves once the run's attempt, if it has one, has ended. */
  async kill(run: Run, cause: TaskRunError): Promise<void> {
    this.waits.delete(run);
    this.attempts.get(run)?.kill(cause);
    await this.attempts.get(run)?.result;
  }

  /** Resumes and starts whatever has room. */
  fill(): void {
    if (this.#stopped) return;
    const { pool, capacity, isolatesFiles } = this.#options;
    for (const [run, waits] of this.waits) {
      if (waits.some(isOver) && hasRoom(capacity, this.#executing(), run)) this.#resume(run, waits.filter(isOver));
    }
    for (let next = this.#next(); next; next = this.#next()) {
      const { run } = next;
      const file = isolatesFiles ? this.#engine.taskOf(run).filePath : undefined;
      const executor = this.stubs.get(run.taskId) ?? pool.take(file, run.taskId);
      if (!executor) {
        const places = capacity.workers - this.#executing().length;
        pool.grow(Math.min(this.queue.size, places, mostProcesses(capacity) - this.attempts.size), file);
        break;
      }
      next.take();
      void this.#attempt(run, executor);
    }
    this.onChange?.();
  }

  stop(): void {
    this.#stopped = true;
  }

  #executing(): Run[] {
    return [...this.attempts.keys()].filter((run) => !this.waits.has(run));
  }

  #next() {
    const { capacity } = this.#options;
    const [executing, waiting] = [this.#executing(), [...this.waits.keys()]];
    return this.queue.next((run) => hasRoom(capacity, executing, run) && hasProcess(capacity, executing, waiting, run));
  }

  async #attempt(run: Run, executor: Worker | ((options: AttemptOptions) => WorkerAttempt)): Promise<void> {
    const options: AttemptOptions = {
      execution: this.#engine.begin(run),
      clock: run.clock,
      interruption: this.interruptions.take(run.taskId),
      onWait: (request) => this.#wait(run, request),
      onWaitWithdrawn: (id) => this.#resume(run, this.waits.get(run)?.filter((wait) => wait.id === id) ?? []),
      onLog: (entry) => run.logs.push(entry),
    };
    const isStub = typeof executor === "function";
    const attempt = isStub ? executor(options) : startAttempt(executor, options);
    this.attempts.set(run, attempt);
    const result = await attempt.result;
    this.attempts.delete(run);
    this.waits.delete(run);
    if (this.#stopped) return;

    if (!isStub) this.#options.pool.giveBack(executor);
    if (hasEnded(run)) this.queue.release(run);
    else this.#engine.settle(run, result);
    this.fill();
  }

  #wait(run: Run, request: WaitRequest): void {
    if (hasEnded(run)) return;
    const { capacity, onProblem } = this.#options;
    this.waits.set(run, [...(this.waits.get(run) ?? []), this.#engine.waitFor(request)]);
    this.#lookForDeadlock();
    this.fill();
    if (this.waits.size === mostProcesses(capacity) - 1) {
      onProblem(`${this.waits.size} runs are waiting, each in a process. Others stay queued until one of them ends.`);
    }
  }

  #resume(run: Run, ended: Wait[]): void {
    for (const wait of ended) this.attempts.get(run)?.resume(wait.id, outcomeOf(wait));
    const open = this.waits.get(run)?.filter((wait) => !ended.includes(wait)) ?? [];
    if (open.length > 0) this.waits.set(run, open);
    else this.waits.delete(run);
  }

  #lookForDeadlock(): void {
    const { capacity, onProblem } = this.#options;
    const find = () => findDeadlocks(this.waits, this.queue, capacity);
    const found = [...find()].filter(([run]) => !this.#deadlocked.has(run));
    for (const message of new Set(found.map(([, message]) => message))) onProblem(message);
    for (const [run] of found) {
      this.#deadlocked.add(run);
      run.clock.set(run.clock.now() + DEADLOCK_GRACE_MS, "wait", () => {
        this.#deadlocked.delete(run);
        const message = find().get(run);
        if (message) this.#engine.fail(run, { type: "INTERNAL_ERROR", code: "RECURSIVE_WAIT_DEADLOCK", message });
        this.fill();
      });
    }
  }
}
