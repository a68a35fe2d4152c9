import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Refusal } from "./refusal.js";

const require = createRequire(import.meta.url);

export const PACKAGE_ROOT = dirname(require.resolve("#package.json"));
export const VERSION: string = require("#package.json").version;

/** The Trigger.dev project whose tasks the server stands in front of. */
export type Project = {
  configFile: string;
  /** It is Intake's own, so links and files can be saved. */
  hasOwnTasks: boolean;
  /** Its tasks that are not on a schedule. Only the embedded runner can list those of an application. */
  taskIds?: string[];
};

/** The project in `folder` if there is one, and otherwise Intake's own. */
export function findProject(folder: string): Project {
  const own = join(PACKAGE_ROOT, "trigger.config.ts");
  const found = ["ts", "mts", "js", "mjs"]
    .map((extension) => join(folder, `trigger.config.${extension}`))
    .find(existsSync);
  const configFile = found ? realpathSync(found) : own;
  return { configFile, hasOwnTasks: configFile === own };
}

export function expectOwnTasks({ hasOwnTasks }: Project): void {
  if (hasOwnTasks) return;
  throw new Refusal(
    409,
    "no_content_tasks",
    "This server runs your project's own tasks, so it saves no links or files. Start items with startItem().",
  );
}
