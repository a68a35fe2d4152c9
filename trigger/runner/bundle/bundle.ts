import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { lutimes, mkdir, mkdtemp, readdir, readFile, realpath, rm, symlink } from "node:fs/promises";
import { createRequire } from "node:module";
import { hostname, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";

/** What the bundler's process leaves in the bundle's folder, under this name. */
export const REPORT_FILE = "intake-build.json";
export type BuildReport = {
  /** The tasks' working directory. */
  cwd: string;
  /** The project's files that went into the bundle, and the folders in which a new file would. */
  sources: string[];
  taskFolders: string[];
  /** Of build extensions that were skipped. */
  warnings: string[];
};

export type Bundle = BuildReport & { entry: string; env: NodeJS.ProcessEnv; remove(): Promise<void> };

/** A process id means something only on its own host, and containers can share a temporary folder. */
const PREFIX = `intake-runner-${hostname()}-`;

/** Systems clear out temporary files that look unused for some days, and a worker may start at any time. */
const TOUCH_EVERY_MS = 3_600_000;

/** Bundles a project's config and tasks with the worker, in a private temporary folder. */
export async function createBundle(configFile: string, env: NodeJS.ProcessEnv, cwd?: string): Promise<Bundle> {
  if (!existsSync(configFile)) throw new Error("There is no such file.");
  await removeAbandoned();
  const top = await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`));
  const removeFolder = () => rm(top, { recursive: true, force: true });
  try {
    const realConfigFile = await realpath(configFile);
    const { folder, links } = await mirrorNodeModules(top, realConfigFile);
    const bundler = createRequire(import.meta.url).resolve("#dist/trigger/runner/bundle/main.js");
    const argv = [bundler, realConfigFile, folder];
    const building = promisify(execFile)(process.execPath, argv, { env, cwd: cwd ?? dirname(realConfigFile) });
    const { stderr } = await building.catch((error) => {
      throw new Error(error.stderr?.trim() || error.message);
    });
    // An extension's or a plugin's own warnings.
    process.stderr.write(stderr);
    const report: BuildReport = JSON.parse(await readFile(join(folder, REPORT_FILE), "utf8"));

    const paths = [...links, ...(await pathsIn(folder))];
    const touch = () => Promise.allSettled(paths.map((path) => lutimes(path, new Date(), new Date())));
    const touching = setInterval(touch, TOUCH_EVERY_MS);
    return {
      ...report,
      env,
      entry: join(folder, "worker.mjs"),
      remove() {
        clearInterval(touching);
        return removeFolder();
      },
    };
  } catch (error) {
    await removeFolder();
    throw error;
  }
}

/** Everything below a folder, but nothing behind a link. */
async function pathsIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const below = entries.filter((entry) => entry.isDirectory()).map(({ name }) => pathsIn(join(folder, name)));
  return [...entries.map(({ name }) => join(folder, name)), ...(await Promise.all(below)).flat()];
}

/**
 * Nests one folder for each node_modules that the project or Intake can see, the nearest innermost.
 * From the innermost, Node then finds an external package exactly where the config file would, hoisted or not.
 */
async function mirrorNodeModules(top: string, configFile: string) {
  const visible = [configFile, import.meta.url].flatMap((from) => createRequire(from).resolve.paths("package") ?? []);
  const targets = [...new Set(visible)].filter((path) => basename(path) === "node_modules" && existsSync(path));
  const links = [];
  let folder = top;
  for (const target of targets.reverse()) {
    const link = join(folder, "node_modules");
    await symlink(target, link);
    links.push(link);
    folder = join(folder, "bundle");
    await mkdir(folder);
  }
  return { folder, links };
}

/** A killed runner leaves its folder behind. Those of other users cannot be removed, and are theirs to clear. */
async function removeAbandoned(): Promise<void> {
  const abandoned = (await readdir(tmpdir())).filter((name) => {
    const pid = name.startsWith(PREFIX) && /^(\d+)-\w{6}$/.exec(name.slice(PREFIX.length))?.[1];
    return pid && isGone(Number(pid));
  });
  await Promise.allSettled(abandoned.map((name) => rm(join(tmpdir(), name), { recursive: true })));
}

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
