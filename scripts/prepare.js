// npm runs this after `npm install` in a clone, before `npm pack`, and when Intake is installed from a git URL.
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import "./build.js";

const { npm_command: command = "", INIT_CWD: startedIn = "." } = process.env;
const isOwnInstall = ["install", "ci"].includes(command) && realpathSync(startedIn) === realpathSync(".");

// Only a project that imports Intake needs the declarations, and they take several times as long as the build.
if (!isOwnInstall) {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--project", "tsconfig.declarations.json"], { stdio: "inherit" });
}
