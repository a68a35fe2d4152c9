import { inspect } from "node:util";
import {
  type AnyOnCatchErrorHookFunction,
  type AnyOnFailureHookFunction,
  type AnyOnInitHookFunction,
  type AnyOnStartHookFunction,
  type AnyOnSuccessHookFunction,
  lifecycleHooks,
  resourceCatalog,
  type TriggerConfig,
} from "@trigger.dev/core/v3";
import { ownObservers } from "../../library/observers/observers.js";
import type { Manifest } from "../protocol.js";
import { collectTasks, sdkRegistry } from "./registry.js";

export type ConfigModule = {
  default?: TriggerConfig;
  config?: TriggerConfig;
  handleError?: AnyOnCatchErrorHookFunction;
};

/** The bundle's lazy imports. A task registers itself as its file loads, so the catalog has to be there first. */
export type ProjectModules = {
  config: () => Promise<ConfigModule>;
  init?: string;
  taskFiles: Record<string, () => Promise<unknown>>;
};

/** Imports the config and every task file, or `only` one. Rejects with a message for the project's author. */
export async function loadProject(
  modules: ProjectModules,
  only?: string,
): Promise<{ config: TriggerConfig; manifest: Manifest }> {
  collectTasks();

  const configModule = await load("The config", modules.config);
  const config = configModule.default ?? configModule.config;
  if (!config) throw new Error("The config has no default export.");
  registerGlobalHooks(config, configModule.handleError);

  const files = Object.keys(modules.taskFiles);
  for (const path of [modules.init, ...(only ? [only] : files)]) {
    const taskFile = path && modules.taskFiles[path];
    if (!taskFile) continue;
    resourceCatalog.setCurrentFileContext(path, path);
    await load(path, taskFile);
  }
  resourceCatalog.clearCurrentFileContext();

  const [collision] = resourceCatalog.listTaskIdCollisions();
  if (collision) {
    throw new Error(`The task id "${collision.id}" is used more than once, in ${collision.filePaths.join(" and ")}.`);
  }

  return { config, manifest: manifestOf(config, files) };
}

/** What the SDK has collected, with the config's defaults. */
export function manifestOf(config: Partial<TriggerConfig>, files: string[]): Manifest {
  const tasks = resourceCatalog.listTaskManifests().map((task) => ({
    ...task,
    retry: task.retry ?? config.retries?.default,
    maxDuration: task.maxDuration ?? config.maxDuration,
    ttl: task.ttl ?? config.ttl,
    machine: task.machine ?? { preset: config.machine },
  }));
  // Named limits came with version 4.7.
  const limits = resourceCatalog.listConcurrencyLimitManifests?.() ?? [];
  return { tasks, queues: resourceCatalog.listQueueManifests(), limits, files, observers: ownObservers() };
}

function load<Module>(name: string, importModule: () => Promise<Module>): Promise<Module> {
  return importModule().catch((error) => {
    throw new Error(`${name} threw while loading: ${inspect(error)}`);
  });
}

const HOOKS_ID = "config";

/** For a process that outlives a config. Core keeps each kind of hook in a map, and has no call to remove one. */
export function forgetGlobalHooks(): void {
  for (const [kind, hooks] of Object.entries(Object(sdkRegistry()["lifecycle-hooks"]))) {
    if (kind.startsWith("global") && hooks instanceof Map) hooks.delete(HOOKS_ID);
  }
}

/** The config's hooks are typed with positional arguments, but Trigger.dev registers them unchanged, as here. */
export function registerGlobalHooks(config: Partial<TriggerConfig>, handleError?: AnyOnCatchErrorHookFunction): void {
  const id = HOOKS_ID;
  const { init, onStart, onSuccess, onFailure } = config;
  if (init) lifecycleHooks.registerGlobalInitHook({ id, fn: init as AnyOnInitHookFunction });
  if (onStart) lifecycleHooks.registerGlobalStartHook({ id, fn: onStart as AnyOnStartHookFunction });
  if (onSuccess) lifecycleHooks.registerGlobalSuccessHook({ id, fn: onSuccess as AnyOnSuccessHookFunction });
  if (onFailure) lifecycleHooks.registerGlobalFailureHook({ id, fn: onFailure as AnyOnFailureHookFunction });
  if (handleError) lifecycleHooks.registerGlobalCatchErrorHook({ id, fn: handleError });
}
