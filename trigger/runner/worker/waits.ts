import { ApiClient, CompletedWaitpoint, runtime, type TaskRunContext, taskContext } from "@trigger.dev/core/v3";
import { SharedRuntimeManager } from "@trigger.dev/core/v3/workers";
import { metadata } from "./metadata.js";
import { send } from "./send.js";

type Ipc = ConstructorParameters<typeof SharedRuntimeManager>[0];

const open: { id: string; resume(waitpoints: CompletedWaitpoint[]): void }[] = [];
/** What core's manager is waiting for. It allows one wait at a time. */
let awaitedId: string | undefined;

/** The worker's side of the messages `wait` and `resume`. */
export const waits = {
  get isOpen(): boolean {
    return awaitedId !== undefined || open.length > 0;
  },

  /** Stands still until the run, batch or waitpoint is complete. */
  until(id: string): Promise<CompletedWaitpoint[]> {
    return new Promise((resume) => {
      open.push({ id, resume });
      void metadata.flush().then(() => send({ type: "wait", id }));
    });
  },

  resume(id: string, waitpoints: CompletedWaitpoint[]): void {
    const index = open.findIndex((wait) => wait.id === id);
    if (index >= 0)
      open.splice(index, 1)[0]?.resume(waitpoints.map((waitpoint) => CompletedWaitpoint.parse(waitpoint)));
  },
};

/** The manager says when the `onWait` hooks are over and it stands still, but not what for. */
const ipc = {
  async send(_type: string, { suspendable }: { suspendable?: boolean }) {
    if (suspendable && awaitedId) await manager.resolveWaitpoints(await waits.until(awaitedId));
  },
};
const manager = new SharedRuntimeManager(ipc as unknown as Ipc, false);

function noting<Result>(id: string, wait: Promise<Result>): Promise<Result> {
  if (awaitedId) return wait;
  awaitedId = id;
  return wait.finally(() => {
    awaitedId = undefined;
  });
}

/** A task can return without awaiting a wait that it began. That wait must not go on in the worker's next attempt. */
const ifStillIn = <Result>(ctx: TaskRunContext | undefined, proceed: () => Promise<Result>) =>
  ctx === taskContext.ctx && !taskContext.isRunDisabled ? proceed() : new Promise<Result>(() => {});

for (const name of ["waitForDuration", "waitForWaitpointToken"] as const) {
  const call = ApiClient.prototype[name];
  Object.assign(ApiClient.prototype, {
    async [name](...parameters: unknown[]) {
      const { ctx } = taskContext;
      const reply = await Reflect.apply(call, this, parameters);
      return ifStillIn(ctx, async () => reply);
    },
  });
}

runtime.setGlobalRuntimeManager({
  waitForTask: (task) => ifStillIn(task.ctx, () => noting(task.id, manager.waitForTask(task))),
  waitForBatch: (batch) => ifStillIn(batch.ctx, () => noting(batch.id, manager.waitForBatch(batch))),
  waitForWaitpoint: (waitpoint) => noting(waitpoint.waitpointFriendlyId, manager.waitForWaitpoint(waitpoint)),
  disable() {},
});
