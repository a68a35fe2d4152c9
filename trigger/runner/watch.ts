import { once } from "node:events";
import { dirname, relative, sep } from "node:path";
import { watch } from "chokidar";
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
  const watched = () => [...runner.bundle().sources, ...runner.bundle().taskFolders];
  const watcher = watch(watched(), { ignoreInitial: true, ignored: isForeign });
  let timer: NodeJS.Timeout | undefined;
  let reloading = Promise.resolve();
  let isQueued = false;
  let isBroken = false;

  async function reload(): Promise<void> {
    isQueued = false;
    if (watcher.closed) return;
    const error = await runner.reload().catch((error: Error) => error);
    if (watcher.closed) return;
    isBroken = error !== undefined;
    // A build that failed has not said which files it needs, and the missing one may not exist yet.
    watcher.add(isBroken ? root : watched());
    report(error || undefined);
  }

  watcher.on("error", (error) => report(error as Error));
  watcher.on("all", (_event, path) => {
    const { sources, taskFolders } = runner.bundle();
    const mayBeNew = isBroken || taskFolders.some((folder) => path.startsWith(folder + sep));
    if (!sources.includes(path) && !(mayBeNew && SOURCE_FILE.test(path))) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!isQueued) reloading = reloading.then(reload);
      isQueued = true;
    }, QUIET_MS);
  });
  await once(watcher, "ready");

  return async () => {
    clearTimeout(timer);
    await watcher.close();
    await reloading;
  };
}
