import { isAbsolute, parse, relative } from "node:path";
import type { TriggerConfig } from "@trigger.dev/core/v3";
import { escapePath, glob, isDynamicPattern } from "tinyglobby";

const SOURCE_FILE = "*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}";
const DEFAULT_IGNORED = ["**/*.{test,spec}.{ts,mts,cts,js,mjs,cjs}"];
const ALWAYS_IGNORED = ["**/{node_modules,.git,.trigger,.next}/**"];

/** The files that Trigger.dev's CLI would index, relative to the config's folder. Every run imports `init`. */
export async function findTaskFiles(
  root: string,
  config: TriggerConfig,
): Promise<{ dirs: string[]; files: string[]; init?: string }> {
  const dirs = config.dirs?.map((dir) => fromRoot(root, dir)) ?? (await foldersNamedTrigger(root));
  const files = await glob(
    dirs.map((dir) => (isDynamicPattern(dir) ? `${dir}/${SOURCE_FILE}` : `${escapePath(dir)}/**/${SOURCE_FILE}`)),
    { cwd: root, ignore: [...(config.ignorePatterns ?? DEFAULT_IGNORED), ...ALWAYS_IGNORED] },
  );
  if (files.length === 0) {
    throw new Error(`There are no task files in ${dirs.join(", ") || "a folder named trigger"}. Check "dirs".`);
  }
  const isInit = (file: string) => parse(file).name === "init" && dirs.some((dir) => !relative(dir, parse(file).dir));
  return { dirs, files: files.sort(), init: files.find(isInit) };
}

function fromRoot(root: string, dir: string): string {
  // The CLI forgives these two, which are meant as relative.
  if (dir === "/trigger" || dir === "/src/trigger") return `.${dir}`;
  return isAbsolute(dir) ? relative(root, dir) || "." : dir;
}

async function foldersNamedTrigger(root: string): Promise<string[]> {
  const folders = await glob("**/trigger", {
    cwd: root,
    onlyDirectories: true,
    expandDirectories: false,
    ignore: ["**/{node_modules,dist,out,build}/**", "**/app/api/trigger/**"],
  });
  return folders.map((folder) => folder.replace(/\/$/, ""));
}
