import { EventEmitter } from "node:events";
import type { IOPacket, RunStatus, TaskManifest, TaskRunError, TaskRunExecutionResult } from "@trigger.dev/core/v3";
import { afterFailure, statusOf } from "./after-failure.js";
import { Clock } from "./clock.js";
import { Debounces } from "./debounce.js";
import { durationMs, endOf } from "./duration.js";
import type { Manifest, WaitRequest } from "./protocol.js";
import { refusal } from "./refusal.js";
import { createRun, type Environment, executionOf, hasEnded, keyName, type Run, type Trigger } from "./run.js";
import { Scheduler, type SchedulerOptions } from "./scheduler.js";
import { Store } from "./store.js";
import { type Batch, type Wait, Waitpoints } from "./waits.js";

/** Through a shorter retry wait, Trigger.dev keeps a run EXECUTING, with its concurrency slots and its turn. */
const LONG_WAIT_MS = 30_000;

export type EngineOptions = SchedulerOptions & {
  environment: Environment;
  /** Retries follow at once, and no token times out by itself. */
  skipWaits: boolean;
  onRunEnded(run: Run): void;
  /** With it, a run cannot trigger a task that the manifest lacks, and is told this. */
  explainMissingTask?(taskId: string): string;
};

/** Takes each run from its trigger to its final status, by Trigger.dev's rules. */
export class Engine {
  /** An ended run is kept for long enough that any sweep learns how it ended. */
  readonly runs = new Store<Run>({ most: 5_000, forMs: 15 * 60_000 });
  readonly liveRuns = new Set<Run>();
  readonly batches = new Store<Batch>({ most: 1_000 });
  readonly uploads = new Store<{ id: string; packet?: IOPacket }>({ most: 5_000, forMs: 15 * 60_000 });
  readonly waitpoints = new Waitpoints(() => this.scheduler.fill());
  readonly scheduler: Scheduler;
  /** How many runs there have been. */
  triggered = 0;
  /** Emits "change" when a run is new, or has another status, metadata, tags or chunks. `revision` counts those. */
  readonly changes = new EventEmitter<{ change: [Run] }>().setMaxListeners(0);
  revision = 0;

  readonly #options: EngineOptions;
  /** Every task that there has been. One that a reload removed may still have runs. */
  readonly #everyTask = new Map<string, TaskManifest>();
  readonly #debounces = new Debounces();
  #stopped = false;

  constructor(options: EngineOptions) {
    this.#options = options;
    this.scheduler = new Scheduler(options, {
      taskOf: (run) => this.#taskOf(run),
      begin: (run) => this.#begin(run),
      settle: (run, result) => this.#settle(run, result),
      fail: (run, error) => this.#end(run, statusOf(error), error),
      waitFor: (request) => this.#waitFor(request),
    });
    this.load(options.manifest);
  }

  get tasks(): TaskManifest[] {
    return this.scheduler.limits.manifest.tasks;
  }

  get environment(): Environment {
    return this.#options.environment;
  }

  findTask(id: string): TaskManifest | undefined {
    return this.tasks.find((task) => task.id === id);
  }

  /** Takes on the project's tasks as they now are. Runs that were triggered before their task existed are queued. */
  load(manifest: Manifest): void {
    this.scheduler.limits.manifest = manifest;
    for (const task of manifest.tasks) this.#everyTask.set(task.id, task);
    for (const run of this.liveRuns) {
      if (run.status === "PENDING_VERSION" && this.findTask(run.taskId)) this.delay(run, run.delayedUntil);
    }
    this.applyLimits();
  }

  /** Puts the queued runs under the limits as they now are. */
  applyLimits(): void {
    this.scheduler.enqueue(...[...this.liveRuns].filter((run) => this.scheduler.queue.has(run)));
  }

  /** Tells subscribers that a call has changed the run. */
  announce(run: Run): void {
    this.#noteChange(run);
    this.scheduler.fill();
  }

  /** Throws if a run may not trigger this task. */
  expectChildTask(taskId: string): void {
    const { explainMissingTask } = this.#options;
    if (explainMissingTask && !this.findTask(taskId)) throw refusal(422, explainMissingTask(taskId));
  }

  /** Trigger.dev words its 404 differently from call to call. */
  find(id: string, notFound = "Not found"): Run {
    const run = this.runs.get(id);
    if (!run) throw refusal(404, notFound);
    return run;
  }

  childrenOf(run: Run): Run[] {
    return run.childIds.flatMap((id) => this.runs.get(id) ?? []);
  }

  /** The clock of a run, or a new one for a call that comes from outside any. */
  clockOf(runId: string | undefined): Clock {
    return this.runs.get(runId)?.clock ?? new Clock(this.#options.skipWaits);
  }

  /** Throws a RangeError for an option that cannot be read, and a refusal for what Trigger.dev refuses. */
  trigger(trigger: Trigger): { id: string; isCached: boolean } {
    const { taskId, options } = trigger;
    const payload = this.#inline(trigger.payload);
    const repeated = this.runs.withKey(keyName(taskId, options.idempotencyKey));
    if (repeated) return { id: repeated.id, isCached: true };

    const task = this.findTask(taskId);
    const parent = this.runs.get(options.parentRunId);
    if (parent) this.expectChildTask(taskId);
    if (options.resumeParentOnCompletion) {
      if (!task) throw refusal(422, `Task '${taskId}' not found on locked version 'embedded'.`);
      if (parent && hasEnded(parent)) {
        throw refusal(422, `Cannot trigger ${taskId} as the parent run has a status of ${parent.status}`);
      }
    }
    const run = createRun({ ...trigger, payload }, task, parent, this.clockOf(parent?.id));
    // A bad ttl is refused now, and not when the delay has passed.
    durationMs("ttl", run.ttl);
    const delay = options.debounce?.delay ?? options.delay;
    const delayedUntil = delay === undefined ? undefined : endOf("delay", delay, run.createdAt);
    const merged = this.#debounces.merge(run);
    if (merged) {
      this.delay(merged.earlier, merged.until);
      return { id: merged.earlier.id, isCached: false };
    }

    run.delayedUntil = delayedUntil;
    this.#add(run);
    if (task) this.delay(run, delayedUntil);
    return { id: run.id, isCached: false };
  }

  /** A batch's item that cannot be triggered becomes a failed run, so that every item has a result. */
  triggerInBatch(trigger: Trigger): string {
    try {
      return this.trigger(trigger).id;
    } catch (cause) {
      const { parentRunId, resumeParentOnCompletion } = trigger.options;
      const bare = { ...trigger, options: { parentRunId, resumeParentOnCompletion } };
      const run = createRun(bare, undefined, this.runs.get(parentRunId), this.clockOf(parentRunId));
      const { message } = cause as Error;
      this.#add(run);
      this.#end(run, "SYSTEM_FAILURE", { type: "INTERNAL_ERROR", code: "BATCH_ITEM_COULD_NOT_TRIGGER", message });
      return run.id;
    }
  }

  /** Queues a run that has not been queued yet, at `until` or now. */
  delay(run: Run, until: number | undefined): void {
    run.status = "DELAYED";
    run.delayedUntil = until;
    this.#noteChange(run);
    this.#waitUntil(run, until ?? 0, () => {
      const ttlMs = durationMs("ttl", run.ttl);
      // Once many runs wait, an awaited one goes just ahead of its parent's turn, so that trees finish branch by branch.
      const goesAhead =
        run.options.resumeParentOnCompletion && this.scheduler.waits.size >= this.#options.capacity.workers;
      const parent = goesAhead ? this.runs.get(run.parentId) : undefined;
      run.status = "QUEUED";
      this.#noteChange(run);
      run.turn = (parent ? parent.turn - 1 : Date.now()) - run.priority * 1000;
      if (ttlMs) {
        run.expiresAt = run.clock.now() + ttlMs;
        run.clearAlarm = run.clock.set(run.expiresAt, "ttl", () => this.#expire(run));
      }
      this.scheduler.enqueue(run);
    });
  }

  replay({ taskId, payload, options: { tags, concurrencyKey, metadata } }: Run): { id: string } {
    return { id: this.trigger({ taskId, payload, options: { tags, concurrencyKey, metadata }, isReplay: true }).id };
  }

  /** Cancels a run and its living descendants, but none below a run that has ended. */
  cancel(run: Run): void {
    const doomed = [run];
    for (const next of doomed) {
      if (hasEnded(next)) continue;
      doomed.push(...this.childrenOf(next));
      this.#end(next, "CANCELED", { type: "STRING_ERROR", raw: "Canceled by user" });
    }
    this.scheduler.fill();
  }

  clocks(): Set<Clock> {
    return new Set([...this.runs.all(), ...this.waitpoints.store.all()].map(({ clock }) => clock));
  }

  /** From here on no run starts or ends, whatever becomes of the workers. */
  stop(): void {
    this.#stopped = true;
    this.scheduler.stop();
    for (const clock of this.clocks()) clock.clearAll();
  }

  /** A run holds its packets itself, so an upload is dropped as it is used. */
  #inline(packet: IOPacket): IOPacket {
    const upload = packet.dataType === "application/store" ? this.uploads.get(packet.data) : undefined;
    if (upload) this.uploads.delete(upload);
    return upload?.packet ?? packet;
  }

  #add(run: Run): void {
    this.runs.add(run);
    this.liveRuns.add(run);
    this.runs.get(run.parentId)?.childIds.push(run.id);
    this.triggered++;
    this.#noteChange(run);
  }

  #noteChange(run: Run): void {
    run.updatedAt = Math.max(run.updatedAt + 1, Math.floor(run.clock.now()));
    run.revision = ++this.revision;
    this.changes.emit("change", run);
  }

  #waitUntil(run: Run, time: number, proceed: () => void): void {
    if (this.#stopped) return;
    run.clearAlarm?.();
    if (time > run.clock.now()) {
      run.clearAlarm = run.clock.set(time, "wait", proceed);
      this.scheduler.onChange?.();
    } else proceed();
  }

  #begin(run: Run) {
    run.clearAlarm?.();
    run.expiresAt = undefined;
    run.status = "EXECUTING";
    run.startedAt ??= run.clock.now();
    run.attempts++;
    this.#noteChange(run);
    return executionOf(run, this.#taskOf(run), this.#options.environment);
  }

  #waitFor({ id, follows }: WaitRequest): Wait {
    if (follows) return { id, runs: [this.runs.get(follows.runId) ?? []].flat(), seenAt: follows.seenAt };
    const runs = (this.batches.get(id)?.runIds ?? [id]).flatMap((runId) => this.runs.get(runId) ?? []);
    return { id, runs, waitpoint: this.waitpoints.store.get(id) };
  }

  #settle(run: Run, result: TaskRunExecutionResult): void {
    run.durationMs += Math.round(result.usage?.durationMs ?? 0);
    if (result.ok) {
      run.output = this.#inline({ data: result.output, dataType: result.outputType });
      this.#end(run, "COMPLETED");
      return;
    }
    const next = afterFailure(result, run, this.#taskOf(run));
    if ("status" in next) {
      this.#end(run, next.status, result.error);
      return;
    }
    const isLong = next.retry.delay >= LONG_WAIT_MS;
    if (isLong) {
      // Trigger.dev queues it afresh, without its head start.
      run.status = "QUEUED";
      run.priority = 0;
      this.#noteChange(run);
      this.scheduler.queue.release(run);
    }
    run.machine = next.machine;
    this.#waitUntil(run, this.#options.skipWaits ? 0 : next.retry.timestamp, () => {
      if (isLong) run.turn = Date.now();
      this.scheduler.enqueue(run);
    });
  }

  #expire(run: Run): void {
    const ttl = typeof run.ttl === "number" ? `${run.ttl}s` : run.ttl;
    this.#end(run, "EXPIRED", { type: "STRING_ERROR", raw: `Run expired because the TTL (${ttl}) was reached` });
    this.scheduler.fill();
  }

  #end(run: Run, status: RunStatus, error?: TaskRunError): void {
    run.status = status;
    run.error = error;
    run.finishedAt = run.clock.now();
    run.clearAlarm?.();
    run.clearAlarm = undefined;
    this.#noteChange(run);
    this.liveRuns.delete(run);
    this.scheduler.remove(run);

    if (status !== "COMPLETED" && status !== "CANCELED") this.runs.freeKey(run);
    this.#debounces.forget(run);
    // A living parent may still want its children's results, or trigger them again by their keys.
    const parent = this.runs.get(run.parentId);
    for (const child of this.childrenOf(run).filter(hasEnded)) this.runs.retire(child);
    if (!parent || hasEnded(parent)) this.runs.retire(run);
    this.#options.onRunEnded(run);
  }

  #taskOf(run: Run): TaskManifest {
    const task = this.#everyTask.get(run.taskId);
    if (!task) throw new Error(`Run ${run.id} left PENDING_VERSION without a task.`);
    return task;
  }
}
