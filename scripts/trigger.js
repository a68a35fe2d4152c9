// Runs Trigger.dev's CLI with the variables of .env, which by itself it reads only in part: not TRIGGER_API_URL.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

if (existsSync(".env")) process.loadEnvFile();

if (!process.env.TRIGGER_PROJECT_REF?.startsWith("proj_")) {
  console.error(
    "Set TRIGGER_PROJECT_REF, in the environment or in .env, to the ref of your Trigger.dev project. " +
      "It begins with proj_, and is in the project's settings.",
  );
  process.exit(1);
}

const cli = fileURLToPath(import.meta.resolve("trigger.dev"));
// Ctrl-C reaches the CLI too, which needs a moment to cancel its runs.
process.on("SIGINT", () => {});
// The SDK's version is pinned, so the CLI's offer to update it would only do harm.
const args = [cli, ...process.argv.slice(2), "--skip-update-check"];
process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
