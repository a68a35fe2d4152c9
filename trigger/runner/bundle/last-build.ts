// Keeps a project's last build in node_modules/.cache, and uses it again while nothing that went into it has changed.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { deserialize, serialize } from "node:v8";
import { version as esbuildVersion } from "esbuild";

export type Build = {
  /** The files that were written, relative to the bundle's folder. */
  outputs: string[];
  /** The folder of each package that was left out, by its name. */
  externals: Map<string, string>;
  /** The files that were read. */
  inputs: string[];
};

type Kept = { key: string; stamps: Map<string, string>; build: Build; contents: Map<string, Uint8Array> };

/** What esbuild looks for in each folder above a file, to resolve its imports and to compile it. */
const LOOKED_UP = ["package.json", "tsconfig.json", "jsconfig.json", "node_modules"];

/** Some file systems count time in such steps, so a younger file could change again with no trace in its times. */
const SETTLED_AFTER_MS = 2_000;

/** Fills `folder` with the last build, or has `make` do it. `recipe` holds all that `make` depends on, other than files. */
export async function buildUnlessKept(
  configFile: string,
  folder: string,
  recipe: object,
  make: () => Promise<Build>,
): Promise<Build> {
  const root = dirname(configFile);
  const modules = foldersAbove(configFile)
    .map((above) => join(above, "node_modules"))
    .find(fs.existsSync);
  if (!modules) return make();
  const file = join(modules, ".cache/intake", createHash("sha256").update(configFile).digest("hex").slice(0, 32));
  // Source maps name their sources by the way from the bundle to them.
  const key = JSON.stringify([recipe, relative(folder, root), esbuildVersion]);

  const kept = read(file);
  if (kept?.key === key && [...kept.stamps].every(([path, stamp]) => stampOf(path) === stamp)) {
    for (const [name, bytes] of kept.contents) fs.writeFileSync(join(folder, name), bytes);
    return kept.build;
  }

  const settledBy = Date.now() - SETTLED_AFTER_MS;
  const build = await make();
  try {
    fs.mkdirSync(dirname(file), { recursive: true });
    const paths = pathsThatDecide(build, root);
    const stamps = new Map(paths.map((path) => [path, stampOf(path)]));
    const isSettled = paths.every((path) => (statOf(path)?.ctimeMs ?? 0) < settledBy);
    if (!isSettled || paths.some(extendsAnother)) return build;
    const contents = new Map(build.outputs.map((name) => [name, fs.readFileSync(join(folder, name))]));
    write(file, { key, stamps, build, contents });
  } catch {
    // The folder is read-only, or the disk is full. The next start builds again.
  }
  return build;
}

/** The inputs, and each place where a new file could make an import mean something else. */
function pathsThatDecide({ inputs, externals }: Build, root: string): string[] {
  const manifests = [...externals.values()].map((folder) => join(folder, "package.json"));
  // This file stands for the bundler, whose folder changes with any of its files.
  const files = [...inputs, ...manifests, import.meta.filename];
  const folders = [...new Set(files.flatMap(foldersAbove))];
  // A folder above the project, such as the home folder, changes all the time.
  const isAboveProject = (folder: string) => root.startsWith(join(folder, sep));
  return [
    ...new Set([
      ...files,
      ...files.map(dirname),
      ...folders.filter((folder) => !isAboveProject(folder)),
      ...folders.flatMap((folder) => LOOKED_UP.map((name) => join(folder, name))),
    ]),
  ];
}

/** esbuild does not tell which file such a tsconfig led it to, so a change there would go unnoticed. */
function extendsAnother(path: string): boolean {
  const isRead = /^[jt]sconfig.*\.json$/.test(basename(path)) && !path.includes(`${sep}node_modules${sep}`);
  return isRead && fs.existsSync(path) && fs.readFileSync(path, "utf8").includes('"extends"');
}

function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
}

const statOf = (path: string) => fs.statSync(path, { throwIfNoEntry: false });

function stampOf(path: string): string {
  try {
    const stat = statOf(path);
    return stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs}` : "missing";
  } catch {
    return "unreadable";
  }
}

function read(file: string): Kept | undefined {
  try {
    return deserialize(fs.readFileSync(file));
  } catch {
    return undefined;
  }
}

/** Another start may be reading it, and must never see half a file. */
function write(file: string, kept: Kept): void {
  const partial = `${file}.${process.pid}`;
  try {
    fs.writeFileSync(partial, serialize(kept), { flush: true });
    fs.renameSync(partial, file);
  } finally {
    fs.rmSync(partial, { force: true });
  }
}
