// Workers that execute attempts in the test's own process. To the scheduler they are workers like any others.
import { AsyncResource } from "node:async_hooks";
import { setImmediate } from "node:timers";
import { types } from "node:util";
import { ApiClient, resourceCatalog, type TaskRunError, type TriggerConfig } from "@trigger.dev/core/v3";
import { createItemHooks } from "../../index.js";
import { REAPER_ID } from "../../library/engine/engine.js";
import { OBSERVER_TASK_PREFIX } from "../../library/observers/observer-tasks.js";
import type { ServerFacts, Workers } from "../../runner/local-server.js";
import type { FromWorker, Pool, ToWorker, Worker } from "../../runner/protocol.js";
import { type ExecuteMessage, Execution, type Host } from "../../runner/worker/execution.js";
import { forgetGlobalHooks, manifestOf, registerGlobalHooks } from "../../runner/worker/project.js";
import { never, sdkRegistry } from "../../runner/worker/registry.js";
import { describeCall, isForRunner, untilAborted, urlOf } from "../../runner/worker/test-fetch.js";
import { moveDateFor } from "../../runner/worker/test-time.js";
import type { TestNetwork } from "../network.js";
import { keepFetchOffline, keepHttpOffline } from "./offline.js";
import { type Scope, shared } from "./scope.js";

export type InProcessOptions = {
  tasks: { id: string }[];
  config: Partial<TriggerConfig>;
  skipWaits: boolean;
  network: TestNetwork;
};

/** What the workers of one kit share. */
type Place = Omit<Host, "send"> & {
  secretKey: string;
  network: TestNetwork;
  /** Calls a function as the test's own code, outside every attempt's scope. */
  outside: AsyncResource;
  isStopped: boolean;
};

/** In Jest's sandbox, an error of Node's own is no instance of `Error`, and the SDK would record it as "{}". */
function adoptError(error: unknown): void {
  if (error instanceof Error || !types.isNativeError(error)) return;
  Object.setPrototypeOf(Object.assign(error, { name: error.name }), Error.prototype);
}

/** It serves one attempt. */
class InProcessWorker implements Worker {
  readonly rss = 0;
  onMessage?: Worker["onMessage"];
  onDeath?: Worker["onDeath"];
  #running?: { execution: Execution; scope: Scope };

  constructor(readonly place: Place) {}

  send(message: ToWorker): void {
    if (message.type === "execute") this.#start(message);
    else this.#later((execution) => execution.receive(message));
  }

  kill(cause: TaskRunError): void {
    if (!this.#running?.execution.isAbandoned) this.#within((execution) => execution.abandon());
    this.onDeath?.(cause);
  }

  #start(message: ExecuteMessage): void {
    const { client, secretKey, outside } = this.place;
    // Whatever the application has configured, or a test puts in the environment, the SDK's calls go to the runner.
    const registry = { ...sdkRegistry(), "api-client": { baseURL: client.baseUrl, accessToken: secretKey } };
    const send = (reply: FromWorker) => outside.runInAsyncScope(() => this.onMessage?.(reply));
    const execution = new Execution(message, registry, { ...this.place, send, onThrow: adoptError });
    const scope: Scope = { registry, fetch: (...call) => this.#fetch(execution, scope, ...call) };
    this.#running = { execution, scope };
    this.#later(async () => {
      const result = await execution.run();
      moveDateFor(execution);
      send({ type: "ended", result, rss: 0, waitedMs: 0, isSpent: true });
    });
  }

  /** A message to a process takes a moment, and the scheduler counts on that. */
  #later(act: (execution: Execution) => unknown): void {
    setImmediate(() => this.#running?.execution.isAbandoned || this.#within(act));
  }

  #within(act: (execution: Execution) => unknown): void {
    if (!this.#running) return;
    const { execution, scope } = this.#running;
    shared.scopes.run(scope, act, execution);
    moveDateFor(execution);
  }

  /** An attempt that has been killed sends nothing more, and hears nothing more. */
  async #fetch(execution: Execution, scope: Scope, ...[parameters, entry, next]: Parameters<Scope["fetch"]>) {
    const { client, network, outside } = this.place;
    const isGone = () => execution.isAbandoned || this.place.isStopped;
    if (isGone()) return never<Response>();
    // A mock may call the `fetch` that it replaced, which has a cover too. That is no second request.
    const passingOn: Scope = { registry: scope.registry, fetch: (again, _entry, behind) => behind(...again) };
    const passOn = (...given: typeof parameters) => shared.scopes.run(passingOn, next, ...given);
    try {
      if (isForRunner(parameters, client.baseUrl)) return await shared.realFetch(...parameters);
      if (!network.isWatched || !URL.canParse(urlOf(parameters))) return await passOn(...parameters);
      const call = describeCall(execution, parameters, entry, passOn);
      call.request.signal.throwIfAborted();
      return await untilAborted(call.request, outside.runInAsyncScope(network.carry, network, call));
    } catch (error) {
      throw passingOn.refusal ?? error;
    } finally {
      if (isGone()) await never();
    }
  }
}

const IMPORT_FIRST =
  "The SDK keeps a task's code only if the test kit is imported before the task's file. Put that import first, or " +
  "name it first in `setupFiles`. Also see that the task's file is not itself mocked.";

function expectImported(task: { id: string } | undefined, index: number): string {
  if (typeof task?.id !== "string") throw new TypeError(`tasks[${index}] is not a task. Check its import.`);
  if (!resourceCatalog.taskExists(task.id))
    throw new Error(`The task "${task.id}" was imported before the test kit. ${IMPORT_FIRST}`);
  return task.id;
}

const explainMissingTask = (id: string) =>
  `The test kit has no task "${id}". Import it, and add it to startTestKit({ tasks }). To fake it, also use kit.stub.`;

/** Intake triggers these by itself, so a test need not list them. */
const isIntakes = (id: string) => id === REAPER_ID || id.startsWith(OBSERVER_TASK_PREFIX);

export async function startInProcess(options: InProcessOptions, server: ServerFacts): Promise<Workers> {
  const { config, skipWaits, network } = options;
  const { url, secretKey, onStop } = server;
  const listed = options.tasks.map(expectImported);
  const everything = manifestOf(config, []);
  const manifest = { ...everything, tasks: everything.tasks.filter(({ id }) => listed.includes(id) || isIntakes(id)) };
  registerGlobalHooks(config);
  onStop(forgetGlobalHooks);
  // If Intake was imported before the kit, the SDK has thrown away the global hook that this registers.
  createItemHooks();

  const [client, outside] = [new ApiClient(url, secretKey), new AsyncResource("intake-test-kit")];
  const place: Place = { config, client, test: { skipWaits }, secretKey, network, outside, isStopped: false };
  const busy = new Set<Worker>();
  const pool: Pool = {
    take() {
      const worker = new InProcessWorker(place);
      busy.add(worker);
      return worker;
    },
    giveBack: (worker) => void busy.delete(worker),
    grow() {},
  };

  shared.runnerUrl = url;
  onStop(keepFetchOffline(network));
  onStop(keepHttpOffline(network));
  onStop(() => {
    place.isStopped = true;
    shared.runnerUrl = undefined;
    for (const worker of busy) worker.kill({ type: "INTERNAL_ERROR", code: "TASK_EXECUTION_ABORTED" });
  });
  return { pool, manifest, isolatesFiles: false, explainMissingTask };
}
