import { ApiClient, CompletedWaitpoint, type runtime, type TaskRunContext } from "@trigger.dev/core/v3";
import { SharedRuntimeManager } from "@trigger.dev/core/v3/workers";
import type { FromWorker, WaitRequest } from "../protocol.js";
import { currentExecution, never } from "./registry.js";

type Ipc = ConstructorParameters<typeof SharedRuntimeManager>[0];
type RuntimeManager = Parameters<typeof runtime.setGlobalRuntimeManager>[0];

/** Core's manager starts a timer for a debug line, and never stops it. That would keep a test's process alive. */
function createManager(ipc: Ipc): SharedRuntimeManager {
  const { setInterval } = globalThis;
  Object.assign(globalThis, { setInterval() {} });
  try {
    return new SharedRuntimeManager(ipc, false);
  } finally {
    Object.assign(globalThis, { setInterval });
  }
}

/** One attempt's side of the messages `wait` and `resume`. */
export class Waits implements RuntimeManager {
  readonly #open: { id: string; resume(waitpoints: CompletedWaitpoint[]): void }[] = [];
  #manager?: SharedRuntimeManager;
  /** What core's manager is waiting for. It allows one wait at a time. */
  #awaitedId?: string;
  #followed = 0;

  constructor(
    readonly ctx: TaskRunContext,
    readonly flush: () => Promise<void>,
    readonly send: (message: FromWorker) => void,
  ) {}

  get isOpen(): boolean {
    return this.#awaitedId !== undefined || this.#open.length > 0;
  }

  /** Stands still until the run, batch or waitpoint is complete. */
  until(request: WaitRequest): Promise<CompletedWaitpoint[]> {
    return new Promise((resume) => {
      const wait = { id: request.id, resume };
      this.#open.push(wait);
      void this.flush().then(() => this.#open.includes(wait) && this.send({ type: "wait", ...request }));
    });
  }

  /** Returns whether the wait was still open. */
  resume(id: string, waitpoints: CompletedWaitpoint[]): boolean {
    const index = this.#open.findIndex((wait) => wait.id === id);
    if (index < 0) return false;
    this.#open.splice(index, 1)[0]?.resume(waitpoints.map((waitpoint) => CompletedWaitpoint.parse(waitpoint)));
    return true;
  }

  /** Counts as standing still until a subscription's next `update` is on its way. */
  follow<Update>(follows: WaitRequest["follows"], update: Promise<Update>): Promise<Update> {
    const id = `subscription_${this.#followed++}`;
    void this.until({ id, follows });
    return update.finally(() => this.resume(id, []) && this.send({ type: "withdraw", id }));
  }

  // In a worker process, a wait that an earlier attempt began and did not await can arrive here. It must not go on.
  waitForTask: RuntimeManager["waitForTask"] = (task) =>
    task.ctx === this.ctx ? this.#through(task.id, (manager) => manager.waitForTask(task)) : never();

  waitForBatch: RuntimeManager["waitForBatch"] = (batch) =>
    batch.ctx === this.ctx ? this.#through(batch.id, (manager) => manager.waitForBatch(batch)) : never();

  waitForWaitpoint: RuntimeManager["waitForWaitpoint"] = (waitpoint) =>
    this.#through(waitpoint.waitpointFriendlyId, (manager) => manager.waitForWaitpoint(waitpoint));

  disable(): void {}

  /** The manager says when the `onWait` hooks are over and it stands still, but not what for. So that is noted here. */
  #through<Result>(id: string, wait: (manager: SharedRuntimeManager) => Promise<Result>): Promise<Result> {
    const send = async (_type: string, { suspendable }: { suspendable?: boolean }) => {
      if (!suspendable || !this.#awaitedId) return;
      await this.#manager?.resolveWaitpoints(await this.until({ id: this.#awaitedId }));
    };
    this.#manager ??= createManager({ send } as unknown as Ipc);
    const waiting = wait(this.#manager);
    if (this.#awaitedId) return waiting;
    this.#awaitedId = id;
    return waiting.finally(() => {
      this.#awaitedId = undefined;
    });
  }
}

// A task can return without awaiting a wait that it began. That wait must not go on in the worker's next attempt.
for (const name of ["waitForDuration", "waitForWaitpointToken"] as const) {
  const call = ApiClient.prototype[name];
  Object.assign(ApiClient.prototype, {
    async [name](...parameters: unknown[]) {
      const execution = currentExecution();
      const reply = await Reflect.apply(call, this, parameters);
      return execution?.hasEnded ? never() : reply;
    },
  });
}

// A subscriber would otherwise count as working. It would keep its place among the workers from the very run that it
// follows, and in a test that run's waits would take their real time.
const { subscribeToRun } = ApiClient.prototype;
Object.assign(ApiClient.prototype, {
  subscribeToRun(this: ApiClient, ...[runId, options]: Parameters<typeof subscribeToRun>) {
    const subscription = subscribeToRun.call(this, runId, options);
    const waits = currentExecution()?.waits;
    if (!waits) return subscription;
    const iterate = subscription[Symbol.asyncIterator].bind(subscription);
    subscription[Symbol.asyncIterator] = () => {
      const updates = iterate();
      let seenAt: number | undefined;
      return {
        async next() {
          const coming = updates.next();
          const update = await (seenAt === undefined ? coming : waits.follow({ runId, seenAt }, coming));
          seenAt = update.done ? undefined : update.value.updatedAt.getTime();
          return update;
        },
        return: updates.return?.bind(updates),
      };
    };
    return subscription;
  },
});
