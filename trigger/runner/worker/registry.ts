// The SDK keeps all of its state in one global object: the tasks, the hooks, and a manager for each part of a run.
import { lifecycleHooks, resourceCatalog } from "@trigger.dev/core/v3";
import { StandardLifecycleHooksManager, StandardResourceCatalog } from "@trigger.dev/core/v3/workers";
import type { Execution } from "./execution.js";

export const REGISTRY_KEY = Symbol.for("dev.trigger.ts.api");

/** By core's names for its managers. Intake adds the attempt that they belong to. */
export type Registry = Record<string, unknown> & { "intake-execution"?: Execution };

export function sdkRegistry(): Registry {
  const globals: Record<symbol, Registry | undefined> = globalThis;
  globals[REGISTRY_KEY] ??= {};
  return globals[REGISTRY_KEY];
}

/** The attempt that the SDK is working for, if any. */
export const currentExecution = () => sdkRegistry()["intake-execution"];

/** A task gives its code and its hooks to the SDK as it is imported. Before this call, the SDK throws them away. */
export function collectTasks(): void {
  resourceCatalog.setGlobalResourceCatalog(new StandardResourceCatalog());
  lifecycleHooks.setGlobalLifecycleHooksManager(new StandardLifecycleHooksManager());
}

/** What an attempt that has been left behind awaits, so that it goes no further. */
export const never = <Result>() => new Promise<Result>(() => {});
