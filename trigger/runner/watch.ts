import { dirname, relative, sep } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import type { Runner } from "./runner.js";

/** An editor saves in several steps, and a formatter or git changes many files at once. */
const QUIET_MS = 100;

/** What an import can name. A log or a database that a task writes beside its code starts no build. */
const SOURCE_FILE = /\.([cm]?[jt]sx?)$/;

/**
 * Reloads the runner's project whenever one of its files changes, and reports each outcome. Returns the function that
 * ends this, once it is watching.
 */
export async function reloadOnChange(
  runner: Runner,
  configFile: string,
  report: (error?: Error) => void,
): Promise<() => Promise<void>> {
  const root = dirname(configFile);
  const isForeign = (path: string) => {
    const names = relative(root, path).split(sep);
    const isHidden = names.some((name) => name === "node_modules" || /^\.[^.]/.test(name));
    return isHidden && !runner.bundle().sources.some((source) => source.startsWith(path));
  };
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  let reloading = Promise.resolve();
  let isQueued = false;
  let isStopped = false;

  function reloadSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!isQueued) reloading = reloading.then(reload);
      isQueued = true;
    }, QUIET_MS);
  }

  /** The last watcher goes on until the new one is ready, so that no change falls between them. */
  async function watchFiles(isBroken: boolean): Promise<void> {
    const { sources, taskFolders } = runner.bundle();
    // A build that failed has not said which files it needs, and the missing one may not exist yet.
    const folders = isBroken ? [root, ...taskFolders] : taskFolders;
    const next = watch([...sources, ...folders], { ignoreInitial: true, ignored: isForeign });
    next.on("error", (error) => report(error as Error));
    next.on("all", (_event, path) => (sources.includes(path) || SOURCE_FILE.test(path)) && reloadSoon());
    await new Promise<void>((ready) => next.on("ready", ready));
    await watcher?.close();
    watcher = next;
  }

  async function reload(): Promise<void> {
    isQueued = false;
    if (isStopped) return;
    const error = await runner.reload().catch((error: Error) => error);
    await watchFiles(error !== undefined);
    if (!isStopped) report(error || undefined);
  }

  await watchFiles(false);
  return async () => {
    isStopped = true;
    await reloading;
    await watcher?.close();
    clearTimeout(timer);
  };
}
