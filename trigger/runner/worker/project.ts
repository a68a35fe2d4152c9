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
import { StandardResourceCatalog } from "@trigger.dev/core/v3/workers";
import { ownObservers } from "../../library/observers/observers.js";
import type { Manifest } from "../protocol.js";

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
  const catalog = new StandardResourceCatalog();
  resourceCatalog.setGlobalResourceCatalog(catalog);

  const configModule = await load("The config", modules.config);
  const config = configModule.default ?? configModule.config;
  if (!config) throw new Error("The config has no default export.");
  registerGlobalHooks(config, configModule.handleError);

  const files = Object.keys(modules.taskFiles);
  for (const path of [modules.init, ...(only ? [only] : files)]) {
    const taskFile = path && modules.taskFiles[path];
    if (!taskFile) continue;
    catalog.setCurrentFileContext(path, path);
    await load(path, taskFile);
  }
  catalog.clearCurrentFileContext();

  const [collision] = catalog.listTaskIdCollisions();
  if (collision) {
    throw new Error(`The task id "${collision.id}" is used more than once, in ${collision.filePaths.join(" and ")}.`);
  }

  const tasks = catalog.listTaskManifests().map((task) => ({
    ...task,
    retry: task.retry ?? config.retries?.default,
    maxDuration: task.maxDuration ?? config.maxDuration,
    ttl: task.ttl ?? config.ttl,
    machine: task.machine ?? { preset: config.machine },
  }));
  // Named limits came with version 4.7.
  const [queues, limits] = [catalog.listQueueManifests(), catalog.listConcurrencyLimitManifests?.() ?? []];
  return { config, manifest: { tasks, queues, limits, files, observers: ownObservers() } };
}

function load<Module>(name: string, importModule: () => Promise<Module>): Promise<Module> {
  return importModule().catch((error) => {
    throw new Error(`${name} threw while loading: ${inspect(error)}`);
  });
}

/** The config's hooks are typed with positional arguments, but Trigger.dev registers them unchanged, as here. */
function registerGlobalHooks(config: TriggerConfig, handleError: AnyOnCatchErrorHookFunction | undefined): void {
  const id = "config";
  const { init, onStart, onSuccess, onFailure } = config;
  if (init) lifecycleHooks.registerGlobalInitHook({ id, fn: init as AnyOnInitHookFunction });
  if (onStart) lifecycleHooks.registerGlobalStartHook({ id, fn: onStart as AnyOnStartHookFunction });
  if (onSuccess) lifecycleHooks.registerGlobalSuccessHook({ id, fn: onSuccess as AnyOnSuccessHookFunction });
  if (onFailure) lifecycleHooks.registerGlobalFailureHook({ id, fn: onFailure as AnyOnFailureHookFunction });
  if (handleError) lifecycleHooks.registerGlobalCatchErrorHook({ id, fn: handleError });
}
