// Lets several attempts run at once in one process. The SDK reads all of its state from one global object, so that
// global becomes a getter, which gives each attempt's code a copy of its own.
import { AsyncLocalStorage } from "node:async_hooks";
import { resourceCatalog } from "@trigger.dev/core/v3";
import { oneAProcess } from "../../library/process-state.js";
import { cover } from "../../runner/worker/cover.js";
import { recordConsole } from "../../runner/worker/logger.js";
import { collectTasks, REGISTRY_KEY, type Registry, sdkRegistry } from "../../runner/worker/registry.js";
import { type FetchArguments, isForRunner } from "../../runner/worker/test-fetch.js";

/** What an attempt's code, and all that it starts, sees in place of the process's own. */
export type Scope = {
  registry: Registry;
  /** `entry` is the function that the task called, and `next` is the `fetch` behind it. */
  fetch(parameters: FetchArguments, entry: typeof routeFetch, next: typeof fetch): Promise<Response>;
  /** Why a request was kept off the network. Node's own error says only "fetch failed". */
  refusal?: Error;
};

export const shared = oneAProcess<{
  scopes: AsyncLocalStorage<Scope>;
  /** `fetch` as it was before a test could mock it. */
  realFetch: typeof fetch;
  /** The address of the runner that the kit has started. */
  runnerUrl?: string;
}>("kit", { scopes: new AsyncLocalStorage(), realFetch: globalThis.fetch });

/** The SDK's calls to the runner pass by any mock, which would know nothing of them. */
function routeFetch(next: typeof fetch, _self: unknown, parameters: FetchArguments): Promise<Response> {
  const scope = shared.scopes.getStore();
  if (scope) return scope.fetch(parameters, routeFetch, next);
  const { runnerUrl, realFetch } = shared;
  return (runnerUrl && isForRunner(parameters, runnerUrl) ? realFetch : next)(...parameters);
}

const coverFetch = () => cover(globalThis, "fetch", { apply: routeFetch });

// All of this must precede the tasks' files: they register as they load, and a client library may keep the `fetch` that
// it first sees. It stays after the kit has stopped, so that an attempt that was left behind reaches nothing real.
collectTasks();
resourceCatalog.setCurrentFileContext("test", "test");
coverFetch();
const ownRegistry = sdkRegistry();
Object.defineProperty(globalThis, REGISTRY_KEY, {
  configurable: true,
  // Older versions of core assign the object that they have just read.
  set() {},
  get() {
    const scope = shared.scopes.getStore();
    // A test can mock these at any time. The SDK comes here before each of its calls, and before any task's code.
    if (scope || shared.runnerUrl) coverFetch();
    if (scope) recordConsole();
    return scope?.registry ?? ownRegistry;
  },
});
