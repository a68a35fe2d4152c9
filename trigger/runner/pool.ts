import { cpus } from "node:os";
import type { TaskRunError } from "@trigger.dev/core/v3";
import type { ServerLink } from "../library/process-state.js";
import { Crowding } from "./crowding.js";
import type { Manifest, Pool, WorkerSettings } from "./protocol.js";
import { type Launch, WorkerProcess } from "./worker-process.js";

const MB = 2 ** 20;
/** A worker that has grown by this much since it started is replaced after its attempt. */
const BLOATED = 500 * MB;
/**
 * The one worker that stays warm is replaced once it has grown or worked this much. Libraries rarely give memory back,
 * and so a burst of work leaves the server no larger than it found it.
 */
const WORN = { growth: 150 * MB, attempts: 100 };
const IDLE_MS = 10_000;
const START_WITHIN_MS = 120_000;
const PAUSE_AFTER_FAILED_START_MS = 2_000;

type PoolOptions = {
  cores: number;
  test: WorkerSettings["test"];
  server: ServerLink | undefined;
  onFetch: WorkerProcess["onFetch"];
  onProblem(message: string, error?: unknown): void;
};

/** Worker processes, started on demand and retired when idle, all but one. */
export class WorkerPool implements Pool {
  onChange?: () => void;

  readonly #options: PoolOptions;
  readonly #workers = new Set<WorkerProcess>();
  /** Taken from the end, so that light traffic stays on one worker and the others can retire. */
  #idle: { worker: WorkerProcess; retirement: NodeJS.Timeout }[] = [];
  readonly #crowding: Crowding;
  #launch: Launch;
  #starting = 0;
  #freshRss = 0;
  #pause?: NodeJS.Timeout;
  #stopped = false;

  constructor(launch: Launch, options: PoolOptions) {
    this.#launch = launch;
    this.#options = options;
    // A test's runs mostly wait for each other. And in a container with some of the cores, their idle time is not known.
    const isLimited = !options.test && options.cores === cpus().length;
    this.#crowding = new Crowding(isLimited ? options.cores : Infinity, () => this.onChange?.());
  }

  /** Starts a worker and resolves with what it found in the project, or rejects with why it could not load it. */
  async start(file?: string): Promise<Manifest> {
    const { worker, manifest } = await this.#load(this.#launch, file);
    this.giveBack(worker);
    this.onChange?.();
    return manifest;
  }

  /**
   * Goes over to a new build once a worker has loaded it. Otherwise it rejects, and keeps the old one. Attempts that
   * are under way finish on their own build.
   */
  async switchTo(launch: Launch): Promise<Manifest> {
    const { worker, manifest } = await this.#load(launch);
    this.#launch = launch;
    for (const idle of this.#idle) this.#dismiss(idle.worker);
    this.giveBack(worker);
    return manifest;
  }

  /** Whether any worker still runs this build. */
  uses(entry: string): boolean {
    return [...this.#workers].some(({ launch }) => launch.entry === entry);
  }

  take(file: string | undefined, task: string): WorkerProcess | undefined {
    if (this.#crowding.room() === 0) return undefined;
    const worker = this.#idle.findLast(({ worker }) => worker.isAlive && worker.settings.file === file)?.worker;
    if (!worker) return undefined;
    this.#leaveIdle(worker);
    this.#crowding.began(worker, task);
    return worker;
  }

  giveBack(worker: WorkerProcess): void {
    this.#crowding.ended(worker, worker.waitedMs);
    if (worker.rss - this.#freshRss > BLOATED || worker.launch !== this.#launch) worker.kill();
    if (worker.isAlive) this.#idle.push({ worker, retirement: setTimeout(() => this.#retire(worker), IDLE_MS) });
  }

  /** Starting is all computation, so more than one a core gains nothing. */
  grow(runs: number, file: string | undefined): void {
    if (this.#stopped || this.#pause) return;
    const wanted = Math.min(runs, this.#options.cores, this.#crowding.room()) - this.#starting;
    for (let count = 0; count < wanted; count++) this.start(file).catch((error) => this.#pauseAfter(error));
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#pause);
    this.#crowding.stop();
    for (const { retirement } of this.#idle.splice(0)) clearTimeout(retirement);
    for (const worker of this.#workers) worker.kill({ type: "INTERNAL_ERROR", code: "TASK_EXECUTION_ABORTED" });
    await Promise.all([...this.#workers].map((worker) => worker.death));
  }

  async #load(launch: Launch, file?: string) {
    const { test, server, onFetch } = this.#options;
    const settings = { file, server: server && { hasSameObservers: server.hasSameObservers }, test };
    const worker = Object.assign(new WorkerProcess(launch, settings), { onCommitted: server?.followUp, onFetch });
    this.#workers.add(worker);
    void worker.death.then((cause) => this.#bury(worker, cause));
    this.#starting++;
    const manifest = await untilReady(worker).finally(() => this.#starting--);
    this.#freshRss = worker.rss;
    return { worker, manifest };
  }

  #retire(worker: WorkerProcess): void {
    const isWorn = worker.rss - this.#freshRss > WORN.growth || worker.attempts >= WORN.attempts;
    if (this.#idle.length === 1 && !isWorn) return;
    this.#dismiss(worker);
  }

  #dismiss(worker: WorkerProcess): void {
    this.#leaveIdle(worker);
    worker.kill();
  }

  #leaveIdle(worker: WorkerProcess): boolean {
    const idle = this.#idle.find((idle) => idle.worker === worker);
    clearTimeout(idle?.retirement);
    this.#idle = this.#idle.filter((other) => other !== idle);
    return idle !== undefined;
  }

  #bury(worker: WorkerProcess, cause: TaskRunError): void {
    this.#workers.delete(worker);
    if (this.#leaveIdle(worker)) this.#options.onProblem("An idle worker died.", new Error(describe(cause)));
    // Deferred, so that a failed start has paused the pool by then.
    setImmediate(() => this.#refill(worker.settings.file));
  }

  #refill(file?: string): void {
    if (this.#stopped) return;
    if (this.#workers.size === 0 && this.onChange) this.grow(1, file);
    this.onChange?.();
  }

  #pauseAfter(error: unknown): void {
    if (this.#stopped) return;
    this.#options.onProblem("A worker could not start.", error);
    this.#pause ??= setTimeout(() => {
      this.#pause = undefined;
      this.#refill();
    }, PAUSE_AFTER_FAILED_START_MS);
  }
}

function untilReady(worker: WorkerProcess): Promise<Manifest> {
  const giveUp = (raw: string) => worker.kill({ type: "STRING_ERROR", raw });
  const timer = setTimeout(giveUp, START_WITHIN_MS, `The task files did not load within ${START_WITHIN_MS / 1000} s.`);
  return new Promise<Manifest>((resolve, reject) => {
    worker.onDeath = (cause) => reject(new Error(describe(cause)));
    worker.onMessage = (message) => {
      if (message.type === "ready") resolve(message.manifest);
      if (message.type === "unloadable") giveUp(message.message);
    };
  }).finally(() => clearTimeout(timer));
}

const describe = (cause: TaskRunError) => ("raw" in cause ? cause.raw : cause.message);
